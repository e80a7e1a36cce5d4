//! What a recording would tell someone who is given it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use hotstep_trace::{Answer, Question};

use crate::questions::{LIST, READ, READ_FILE, READ_REST, VARIABLE, VARIABLE_NAMES};
use crate::{Ledger, Recording};

/// It displays as a list. Values and contents are left out, and names are escaped.
pub struct Contents<'r> {
    recording: &'r Recording,
    ledger: Ledger,
    /// Those that were set.
    variables: BTreeSet<String>,
    folders: BTreeSet<String>,
    others: BTreeMap<String, u64>,
}

impl Contents<'_> {
    pub fn of(recording: &Recording) -> Contents<'_> {
        let mut contents = Contents {
            recording,
            ledger: Ledger::default(),
            variables: BTreeSet::new(),
            folders: BTreeSet::new(),
            others: BTreeMap::new(),
        };
        for entry in recording.tape.entries() {
            contents.ledger.follow(&entry);
            let kind = match &entry.question {
                Question::Now | Question::Elapsed => "time",
                Question::ZoneOffset(_) => "time zone",
                Question::Seed => "random seed",
                Question::Output { .. } => "checksum of output",
                Question::Losses => "weak references",
                Question::Shortage { .. } | Question::GaveUp(_) => "stack or memory limit",
                Question::System { verb, names, .. } => match (verb.as_str(), &entry.answer) {
                    (VARIABLE, Answer::Text(_)) => {
                        contents.variables.extend(names.iter().cloned());
                        continue;
                    }
                    (LIST, Answer::List(_)) => {
                        contents.folders.extend(names.iter().cloned());
                        continue;
                    }
                    (READ | READ_REST | READ_FILE, Answer::Bytes(_)) => continue,
                    (VARIABLE, _) => "variable that was not set",
                    (VARIABLE_NAMES, _) => "names of all variables",
                    (verb, _) => verb,
                },
            };
            let count = contents.others.entry(kind.to_owned()).or_default();
            *count = count.saturating_add(entry.count);
        }
        contents
    }
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    rows: impl IntoIterator<Item = (String, Option<u64>)>,
) -> fmt::Result {
    let mut rows = rows.into_iter().peekable();
    let none = if rows.peek().is_none() { " none" } else { "" };
    writeln!(f, "{title}:{none}")?;
    rows.try_for_each(|(name, number)| {
        let name = hotstep_messages::printable(&name).replace('\n', "\\n");
        match number {
            Some(number) => writeln!(f, "  {number:>10}  {name}"),
            None => writeln!(f, "  {name}"),
        }
    })
}

impl fmt::Display for Contents<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |name: &String| (name.clone(), None);
        let (recording, ledger) = (self.recording, &self.ledger);
        section(f, "Command", [(recording.header.argv.join(" "), None)])?;
        let files = ledger.files_read.iter();
        let files = files.map(|(path, &bytes)| (path.display().to_string(), Some(bytes)));
        let input = Some(ledger.input_read).filter(|&bytes| bytes > 0);
        let input = input.map(|bytes| ("(standard input)".to_owned(), Some(bytes)));
        section(f, "Bytes read from files", files.chain(input))?;
        let maps = recording.source_maps.iter();
        let originals = maps.flat_map(|(_, map)| map.iter().flat_map(|it| &it.originals));
        let originals = originals
            .filter_map(|(name, text)| Some((name.clone(), Some(text.as_ref()?.len() as u64))));
        section(f, "Bytes of originals from source maps", originals)?;
        section(
            f,
            "Environment variables, with their values",
            self.variables.iter().map(name),
        )?;
        section(f, "Folders listed", self.folders.iter().map(name))?;
        let edits = recording.edits.iter();
        let edits = edits.map(|it| (format!("{} = {}", it.target, it.expression), None));
        section(f, "Values set in the debugger", edits)?;
        let others = self.others.iter();
        section(
            f,
            "Other inputs",
            others.map(|(kind, &count)| (kind.clone(), Some(count))),
        )
    }
}
