//! The report as text. No line is wider than asked, and nothing from a script reaches it raw.

use super::Report;
use super::terminal::{head, printable, tail, width};

const FUNCTION_ROWS: usize = 15;
const LINE_ROWS: usize = 10;
const NATIVE_ROWS: usize = 5;
const DEOPT_ROWS: usize = 10;
/// Below this the tables would have no room for names.
const MIN_COLUMNS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    /// Aligned right, and never cut.
    Number,
    /// Loses its end if it is too wide.
    Text,
    /// Loses its start.
    Path,
}

struct Page {
    text: String,
    columns: usize,
}

impl Page {
    fn line(&mut self, line: &str) {
        self.text += head(line, self.columns).trim_end();
        self.text.push('\n');
    }

    /// The pieces with a space between them, on as many lines as they need.
    fn wrap<'a>(&mut self, pieces: impl IntoIterator<Item = &'a str>) {
        let mut line = String::new();
        for piece in pieces.into_iter().map(printable) {
            if !line.is_empty() && width(&line) + width(&piece) > self.columns {
                self.line(std::mem::replace(&mut line, "  ".to_owned()).trim_end());
            }
            line = line + &piece + " ";
        }
        self.line(line.trim_end());
    }

    fn paragraph(&mut self, text: &str) {
        self.wrap(text.split(' '));
    }

    /// The first `limit` of `rows`. The widest columns give way until the table fits.
    fn table<const N: usize>(
        &mut self,
        title: &str,
        columns: [(&str, Column); N],
        rows: impl ExactSizeIterator<Item = [String; N]>,
        limit: usize,
    ) {
        match rows.len() {
            0 => return,
            count if count <= limit => self.text += &format!("\n{title}\n"),
            count => self.text += &format!("\n{title} ({limit} of {count})\n"),
        }
        let rows =
            std::iter::once(columns.map(|column| column.0.to_owned())).chain(rows.take(limit));
        let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
        let widest = |index: usize| {
            rows.iter()
                .map(|row| width(&row[index]))
                .fold(0, usize::max)
        };
        let mut widths: [usize; N] = std::array::from_fn(|index| widest(index).min(self.columns));
        while widths.iter().sum::<usize>() + 2 * N > self.columns {
            let flexible = (0..N).filter(|&index| columns[index].1 != Column::Number);
            match flexible.max_by_key(|&index| widths[index]) {
                Some(index) if widths[index] > 1 => widths[index] -= 1,
                _ => break,
            }
        }
        for row in &rows {
            let mut line = String::new();
            for ((cell, (_, column)), room) in row.iter().zip(columns).zip(widths) {
                let cell = if column == Column::Path {
                    tail(cell, room)
                } else {
                    head(cell, room)
                };
                let padding = " ".repeat(room - width(&cell));
                line += &match column {
                    Column::Number => format!("  {padding}{cell}"),
                    Column::Text | Column::Path => format!("  {cell}{padding}"),
                };
            }
            self.line(line.trim_end());
        }
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Report {
    /// The hottest entries of each list, for a terminal that is `columns` wide.
    pub fn to_text(&self, columns: usize) -> String {
        use Column::{Number, Path, Text};
        let mut page = Page {
            text: String::new(),
            columns: columns.max(MIN_COLUMNS),
        };
        self.summarize(&mut page);

        let functions = self.functions.iter().map(|row| {
            let place = match row.line {
                0 if row.name.starts_with('(') => String::new(),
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
        if self.deopts.is_empty() {
            page.text += "\nNo deopts.\n";
        }
        page.text
    }

    fn summarize(&self, page: &mut Page) {
        let Report {
            samples,
            source,
            rate,
            lost,
            isa,
            ..
        } = self;
        page.line(&format!("Profile of {}", self.command.join(" ")));
        page.paragraph(&format!(
            "{samples} samples from {source} at {rate} Hz on {isa}, {lost} lost"
        ));
        for note in &self.notes {
            page.paragraph(&format!("Note: {note}."));
        }
        if !self.complete {
            page.paragraph("The trace is cut short: this is what it holds up to the cut.");
        }
        if let Some(signal) = self.signal {
            page.paragraph(&format!("The run was ended by signal {signal}."));
        }
        if *samples == 0 {
            return page.paragraph("No sample was taken: run longer, or raise --rate.");
        }
        let areas = self
            .areas
            .iter()
            .map(|row| format!("{} {}", <&str>::from(row.name), self.share(row.own)));
        let areas = format!("Time:\n{}", areas.collect::<Vec<_>>().join(",\n"));
        page.wrap(areas.lines());
    }

    fn share(&self, count: u64) -> String {
        format!("{:.1}%", 100.0 * count as f64 / self.samples as f64)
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
