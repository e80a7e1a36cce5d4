//! One source text, coloured as far as it has been shown.

use std::collections::HashMap;

use crate::highlight::{Class, Open, scan};

/// Where each run of one class ends.
type Runs = Vec<(usize, Class)>;

/// More lines than any screen has. The colours of all are dropped together when there are more.
const KEPT_LINES: usize = 1000;

pub struct Document {
    lines: Vec<String>,
    /// For the first lines, what is open where each starts.
    open: Vec<Open>,
    runs: HashMap<usize, Runs>,
}

impl Document {
    pub fn new(lines: Vec<String>) -> Document {
        Document {
            lines,
            open: vec![Open::Nothing],
            runs: HashMap::new(),
        }
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// Indices count from 0.
    pub fn line(&self, index: usize) -> &str {
        self.lines.get(index).map_or("", String::as_str)
    }

    pub fn coloured(&mut self, index: usize) -> (&str, &[(usize, Class)]) {
        for known in self.open.len() - 1..index {
            self.open
                .push(scan(&self.lines[known], self.open[known], |_, _| {}));
        }
        if self.runs.len() > KEPT_LINES {
            self.runs.clear();
        }
        let line = &self.lines[index];
        let runs = self.runs.entry(index).or_insert_with(|| {
            let mut runs = Runs::new();
            scan(line, self.open[index], |end, class| match runs.last_mut() {
                Some(last) if last.1 == class => last.0 = end,
                _ => runs.push((end, class)),
            });
            runs
        });
        (line, runs)
    }
}
