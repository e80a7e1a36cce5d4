//! Reports as text.

use super::browser::Row;
use super::occasion::Topic;
use super::page::{
    Column::{Number, Path, Text},
    Page,
};
use super::{CallRow, Focus, Report, SourceRow, last_part};
use crate::sampling::ALLOCATED_BYTES;
use std::iter::repeat_n;

const FINDINGS: usize = 5;
const FUNCTION_ROWS: usize = 15;
const LINE_ROWS: usize = 10;
const EXPRESSION_ROWS: usize = 5;
const NATIVE_ROWS: usize = 5;
const DEOPT_ROWS: usize = 10;

impl Report {
    /// The hottest entries of each list, for a terminal that is `columns` wide.
    pub fn to_text(&self, columns: usize) -> String {
        self.to_page(columns).text
    }

    pub(super) fn to_page(&self, columns: usize) -> Page {
        let mut page = Page::new(columns);
        self.summarize(&mut page);
        self.list_findings(&mut page);

        let functions = self.functions.iter().map(|row| {
            let place = match row.line {
                0 if row.name.starts_with('(') || self.foreign => String::new(),
                0 => "(builtin)".to_owned(),
                line => format!("{}:{line}", self.short_name(&row.file)),
            };
            [
                self.share(row.own),
                self.share(row.total),
                row.name.clone(),
                place,
            ]
        });
        let columns = [
            ("self", Number),
            ("total", Number),
            ("function", Text),
            ("where", Path),
        ];
        page.table("Hot functions", columns, functions, FUNCTION_ROWS);
        let shown = self.functions.iter().take(FUNCTION_ROWS);
        page.about(shown.map(|row| Topic::Line(row.file.clone(), row.line)));

        let lines = self.lines.iter().map(|row| {
            let place = format!("{}:{}", self.short_name(&row.file), row.line);
            [self.share(row.own), place, row.text.clone()]
        });
        page.table(
            "Hot lines",
            [("self", Number), ("where", Path), ("source", Text)],
            lines,
            LINE_ROWS,
        );
        let shown = self.lines.iter().take(LINE_ROWS);
        page.about(shown.map(|row| Topic::Line(row.file.clone(), row.line)));

        let expressions = self.expressions.iter().map(|row| {
            let place = format!("{}:{}:{}", self.short_name(&row.file), row.line, row.column);
            [self.share(row.own), place, row.text.clone()]
        });
        let columns = [("self", Number), ("where", Path), ("expression", Text)];
        page.table("Hot expressions", columns, expressions, EXPRESSION_ROWS);
        let shown = self.expressions.iter().take(EXPRESSION_ROWS);
        page.about(shown.map(|row| Topic::Line(row.file.clone(), row.line)));

        let natives = self
            .natives
            .iter()
            .map(|row| [self.share(row.own), row.name.clone()]);
        page.table(
            "Stubs and native code",
            [("self", Number), ("name", Path)],
            natives,
            NATIVE_ROWS,
        );

        let deopts = self.deopts.iter().map(|row| {
            let place = format!("{}:{}:{}", self.short_name(&row.file), row.line, row.column);
            [
                row.count.to_string(),
                row.reason.clone(),
                row.function.clone(),
                place,
            ]
        });
        let columns = [
            ("count", Number),
            ("reason", Text),
            ("function", Text),
            ("where", Path),
        ];
        page.table("Deopts", columns, deopts, DEOPT_ROWS);
        let shown = self.deopts.iter().take(DEOPT_ROWS);
        page.about(shown.map(|row| Topic::Deopt((row.file.clone(), row.line, row.column))));
        if self.deopts.is_empty() && !self.foreign {
            page.text += "\nNo deopts.\n";
        }
        page
    }

    /// One function in depth, for a terminal that is `columns` wide.
    pub fn focus_text(&self, focus: &Focus, columns: usize) -> String {
        self.focus_rows(focus, columns)
            .into_iter()
            .map(|(line, _)| line + "\n")
            .collect()
    }

    /// Its lines, those of callers and callees with that function.
    pub(super) fn focus_rows(&self, focus: &Focus, columns: usize) -> Vec<Row> {
        let Page { text, topics, .. } = self.focus_page(focus, columns);
        let link = |index| match topics.get(&index) {
            Some(&Topic::Function(function)) => Some(function),
            _ => None,
        };
        let lines = text.lines().map(String::from);
        lines.zip((0..).map(link)).collect()
    }

    pub(super) fn focus_page(&self, focus: &Focus, columns: usize) -> Page {
        let mut page = Page::new(columns);
        let (own, total) = (self.share(focus.own), self.share(focus.total));
        page.paragraph(&format!(
            "{}: {own} self, {total} total",
            focus.definition.label()
        ));
        for (title, rows) in [("Callers", &focus.callers), ("Callees", &focus.callees)] {
            let row = |row: &CallRow| [self.share(row.total), row.definition.label()];
            let columns = [("total", Number), ("function", Text)];
            page.table(title, columns, rows.iter().map(row), FUNCTION_ROWS);
            let shown = rows.iter().take(FUNCTION_ROWS);
            page.about(shown.map(|row| Topic::Function(row.function)));
        }
        let share = |count| {
            if count == 0 {
                String::new()
            } else {
                self.share(count)
            }
        };
        let lines = focus.source.iter();
        let lines = lines.map(|row| {
            [
                share(row.own),
                share(row.total),
                row.line.to_string(),
                row.text.clone(),
            ]
        });
        let columns = [
            ("self", Number),
            ("total", Number),
            ("line", Number),
            ("source", Text),
        ];
        page.table("Source", columns, lines, usize::MAX);
        let line = |row: &SourceRow| Topic::Line(focus.definition.file.clone(), row.line);
        page.about(focus.source.iter().map(line));
        for code in &focus.code {
            let mut rows = Vec::new();
            for row in &code.instructions {
                rows.extend(row.gap.then(|| ["", "…", "", ""].map(String::from)));
                rows.push([
                    share(row.own),
                    format!("{:x}", row.offset),
                    row.text.clone(),
                    row.comment.clone(),
                ]);
            }
            let title = format!(
                "{} in {}, {} at {:#x}",
                self.share(code.own),
                code.name,
                self.isa,
                code.address
            );
            let columns = [
                ("self", Number),
                ("offset", Number),
                ("instruction", Text),
                ("source", Text),
            ];
            page.table(&title, columns, rows.into_iter(), usize::MAX);
        }
        page
    }

    /// What was sampled and how, in sentences. They are not yet fit for a terminal.
    pub fn summary(&self) -> Vec<String> {
        let Report {
            samples,
            source,
            lost,
            isa,
            ..
        } = self;
        let pace = match self.period {
            Some(period) => format!("(one in {period})"),
            None => format!("at {} Hz", self.rate),
        };
        let mut lines = vec![format!(
            "{samples} samples from {source} {pace} on {isa}, {lost} lost"
        )];
        lines.extend(self.notes.iter().map(|note| format!("Note: {note}.")));
        let counted: Vec<_> = self
            .counters
            .iter()
            .map(|row| format!("{} {}", row.total, row.event))
            .collect();
        if !counted.is_empty() {
            lines.push(format!("Counted: {}", counted.join(", ")));
        }
        if !self.complete {
            lines.push("The trace is cut short: this is what it holds up to the cut.".to_owned());
        }
        lines.extend(
            self.signal
                .map(|signal| format!("The run was ended by signal {signal}.")),
        );
        if *samples == 0 {
            lines.push("No sample was taken: run longer, or raise --rate.".to_owned());
        }
        lines
    }

    fn summarize(&self, page: &mut Page) {
        page.line(&format!("Profile of {}", self.command.join(" ")));
        self.summary().iter().for_each(|line| page.paragraph(line));
        let areas = self
            .areas
            .iter()
            .map(|row| format!("{} {}", row.name.name(), self.share(row.own)));
        let what = if self.period.is_some() {
            "Events"
        } else {
            "Time"
        };
        if self.source == ALLOCATED_BYTES {
            let mebibytes = self.amount(self.samples) / f64::from(1 << 20);
            page.paragraph(&format!("About {mebibytes:.1} MiB were allocated."));
        } else if self.samples > 0 {
            page.wrap(
                format!("{what}:\n{}", areas.collect::<Vec<_>>().join(",\n")).lines(),
                0,
            );
        }
    }

    fn list_findings(&self, page: &mut Page) {
        const INDENT: usize = 5;
        let title = "Findings, by estimated cost";
        page.title(title, self.findings.len(), FINDINGS);
        for (number, finding) in (1..).zip(self.findings.iter().take(FINDINGS)) {
            let before = page.text.lines().count();
            let place = format!(
                "{}:{}:{}",
                self.short_name(&finding.file),
                finding.line,
                finding.column
            );
            page.line(&format!(
                "  {number}. about {}: {} at {place}",
                self.share(finding.cost),
                finding.kind.name()
            ));
            if !finding.text.is_empty() {
                page.line(&format!("{:INDENT$}| {}", "", finding.text));
            }
            page.wrap(finding.cause.split(' '), INDENT);
            for detail in &finding.details {
                page.wrap(detail.split(' '), INDENT + 2);
            }
            page.wrap(
                ["Change:"].into_iter().chain(finding.advice.split(' ')),
                INDENT,
            );
            let place = (finding.file.clone(), finding.line, finding.column);
            let count = page.text.lines().count() - before;
            page.about(repeat_n(Topic::Finding(finding.kind, place), count));
        }
    }

    /// A count of samples as a percentage of all.
    pub fn share(&self, count: u64) -> String {
        format!("{:.1}%", 100.0 * count as f64 / self.samples.max(1) as f64)
    }

    /// A file's name without its folders, unless another file in the report has that name too.
    fn short_name<'a>(&self, file: &'a str) -> &'a str {
        let functions = self.functions.iter().map(|row| &row.file);
        let mut files = functions.chain(self.deopts.iter().map(|row| &row.file));
        match files.any(|other| other != file && last_part(other) == last_part(file)) {
            true => file,
            false => last_part(file),
        }
    }
}
