//! The pages of `report --tui`, as rows of text that fit a terminal. It draws nothing itself.

use super::occasion::{Occasion, Topic};
use super::profile::part_of;
use super::terminal::{head, width};
use super::{Area, Focus, Profile, Tree};

/// Branches of the call tree with under a thousandth of the samples are left out.
const LEAST_SHARE: u64 = 1000;
/// Beyond this depth the call tree indents no further.
const DEEPEST_INDENT: usize = 30;
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const LABEL_WIDTH: usize = 12;

/// Some text, and the function that it is about.
pub type Row = (String, Option<usize>);

pub struct Browser {
    profile: Profile,
    tree: Tree,
}

fn plain(text: &str) -> Vec<Row> {
    text.lines().map(|line| (line.to_owned(), None)).collect()
}

impl Browser {
    pub const PAGES: [&str; 6] = [
        "Report",
        "Hot list",
        "Call tree",
        "Flame graph",
        "Function",
        "Timeline",
    ];
    /// The page that shows the chosen function.
    pub const FUNCTION_PAGE: usize = 4;

    pub fn new(profile: Profile) -> Browser {
        let (tree, _) = profile.tree.without_lines();
        Browser { profile, tree }
    }

    /// One of [`Browser::PAGES`]. The flame graph zooms to the chosen function.
    pub fn page(&self, page: usize, chosen: Option<usize>, columns: usize) -> Vec<Row> {
        let rows = match page {
            0 => plain(&self.profile.report.to_text(columns)),
            1 => self.hot_list(),
            2 => self.call_tree(),
            3 => self.flame_graph(chosen, columns),
            Browser::FUNCTION_PAGE => self.function(chosen, columns),
            _ => self.timeline(columns),
        };
        rows.into_iter()
            .map(|(text, link)| (head(&text, columns), link))
            .collect()
    }

    /// When what a row of [`Browser::page`] shows happened, if it shows such a thing.
    pub fn occasion(
        &self,
        page: usize,
        chosen: Option<usize>,
        columns: usize,
        row: usize,
    ) -> Option<Occasion> {
        let (report, rows) = (&self.profile.report, self.page(page, chosen, columns));
        let topic = match page {
            0 => report.to_page(columns).topics.remove(&row)?,
            1..Browser::FUNCTION_PAGE => Topic::Function(rows.get(row)?.1?),
            Browser::FUNCTION_PAGE => {
                let focus = self.focus(chosen)?;
                let topic = report.focus_page(&focus, columns).topics.remove(&row);
                topic.unwrap_or(Topic::Function(focus.function))
            }
            // The timeline ends with a row for each moment.
            _ => Topic::Moment(
                self.profile
                    .moments
                    .len()
                    .checked_sub(rows.get(row..)?.len().max(1))?,
            ),
        };
        self.profile.occasion(&topic)
    }

    fn rows(&self, rows: impl Iterator<Item = (usize, u64, u64, usize)>) -> Vec<Row> {
        let Profile {
            report, functions, ..
        } = &self.profile;
        let rows = rows.map(|(function, own, total, indent)| {
            let (own, total, label) = (
                report.share(own),
                report.share(total),
                functions[function].label(),
            );
            (
                format!("{own:>6} {total:>6}  {:indent$}{label}", ""),
                Some(function),
            )
        });
        plain("  self  total  function")
            .into_iter()
            .chain(rows)
            .collect()
    }

    fn hot_list(&self) -> Vec<Row> {
        self.rows(
            self.tree
                .hot_list()
                .into_iter()
                .map(|(function, own, total)| (function, own, total, 0)),
        )
    }

    fn call_tree(&self) -> Vec<Row> {
        let nodes = self.tree.nodes[1..].iter();
        let nodes = nodes.filter(|node| node.total * LEAST_SHARE >= self.profile.report.samples);
        self.rows(nodes.map(|it| {
            (
                it.frame.function,
                it.own,
                it.total,
                (it.depth - 1).min(DEEPEST_INDENT),
            )
        }))
    }

    /// Callees hang below their callers. A row links to its widest frame.
    fn flame_graph(&self, chosen: Option<usize>, columns: usize) -> Vec<Row> {
        let (nodes, starts) = (&self.tree.nodes, self.tree.starts());
        let of_chosen = (0..nodes.len())
            .rev()
            .filter(|&index| Some(nodes[index].frame.function) == chosen);
        let top = of_chosen
            .max_by_key(|&index| nodes[index].total)
            .unwrap_or(0);
        let column = |samples: u64| {
            ((samples - starts[top]) * columns as u64 / nodes[top].total.max(1)) as usize
        };
        let inside = (top..nodes.len())
            .take_while(|&index| index == top || nodes[index].depth > nodes[top].depth);
        let mut rows = Vec::<(Row, u64)>::new();
        for (node, start) in inside.map(|index| (&nodes[index], starts[index])) {
            let (left, right) = (column(start), column(start + node.total));
            if left < right {
                let ((text, link), widest) =
                    super::tally::entry(&mut rows, node.depth - nodes[top].depth);
                let name = &self.profile.functions[node.frame.function].name;
                let frame = format!("{name} {}", self.profile.report.share(node.total));
                let frame = head(&frame, right - left - 1);
                *text += &" ".repeat(left - width(text));
                *text += &format!("├{frame}{}", "─".repeat(right - left - 1 - width(&frame)));
                if node.total > *widest && node.depth > 0 {
                    (*link, *widest) = (Some(node.frame.function), node.total);
                }
            }
        }
        rows.into_iter().map(|(row, _)| row).collect()
    }

    fn focus(&self, chosen: Option<usize>) -> Option<Focus> {
        let chosen = chosen.or_else(|| self.tree.hot_list().first().map(|row| row.0));
        let found = self.profile.focus(|function| Some(function) == chosen);
        found.into_iter().next()
    }

    fn function(&self, chosen: Option<usize>, columns: usize) -> Vec<Row> {
        let rows = |focus| self.profile.report.focus_rows(&focus, columns);
        self.focus(chosen).map_or(Vec::new(), rows)
    }

    fn timeline(&self, columns: usize) -> Vec<Row> {
        let profile = &self.profile;
        let (count, duration) = (columns.saturating_sub(LABEL_WIDTH), profile.duration());
        let (parts, millis) = (profile.timeline(count), |micros| micros as f64 / 1000.0);
        let tallest = parts.iter().flatten().copied().fold(1, u64::max);
        let mut lines = vec![format!(
            "{:LABEL_WIDTH$}0 to {:.1} ms",
            "",
            millis(duration.0)
        )];
        for area in Area::ALL
            .into_iter()
            .filter(|&area| parts.iter().any(|part| part[area as usize] > 0))
        {
            let bars = parts
                .iter()
                .map(|part| BARS[(part[area as usize] * 8).div_ceil(tallest) as usize]);
            lines.push(format!(
                "{:LABEL_WIDTH$}{}",
                area.name(),
                bars.collect::<String>()
            ));
        }
        lines.push(String::new());
        let mut marks = std::collections::BTreeMap::new();
        for moment in &profile.moments {
            let row = marks.entry(moment.kind).or_insert_with(|| vec![' '; count]);
            if let Some(mark) = row.get_mut(part_of(moment.time, duration, count)) {
                *mark = '│';
            }
        }
        lines.extend(
            marks
                .iter()
                .map(|(kind, row)| format!("{kind:LABEL_WIDTH$}{}", String::from_iter(row))),
        );
        lines.push(String::new());
        let moments = profile.moments.iter();
        lines.extend(moments.map(|it| {
            format!(
                "{:8.1} ms  {:LABEL_WIDTH$}{}",
                millis(it.time.0),
                it.kind,
                it.text
            )
        }));
        lines.into_iter().map(|line| (line, None)).collect()
    }
}
