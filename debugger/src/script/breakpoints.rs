//! The user's breakpoints and catchpoints. Each keeps what it was asked for, so that sources loaded later get it too.

use hotstep_bytecode::Source;
use hotstep_engine::{Inspector, StopFilter, StopPoint};
use hotstep_messages::{Breakpoint, BreakpointId};

use super::describe::position;
use super::places::Target;

struct Entry {
    shown: Breakpoint,
    /// `None` for `catch deopt`.
    target: Option<Target>,
    points: Vec<StopPoint>,
}

#[derive(Default)]
pub struct Breakpoints {
    entries: Vec<Entry>,
    /// How many have been made, deleted ones included.
    made: u32,
}

impl Entry {
    fn bind(&mut self, inspector: &Inspector, source: &Source) -> Result<(), String> {
        let Some(target) = &self.target else {
            return Ok(());
        };
        for statement in target.find(inspector, source)? {
            if self.points.is_empty() {
                self.shown.note = target.note_move(source.line_column(statement.start));
            }
            self.shown.positions.push(position(source, statement.start));
            self.points.extend(statement.points);
        }
        Ok(())
    }
}

impl Breakpoints {
    fn entry(&self, target: Option<Target>) -> Entry {
        let id = BreakpointId(self.made + 1);
        let shown = Breakpoint {
            id,
            location: None,
            condition: None,
            positions: Vec::new(),
            hits: 0,
            note: None,
        };
        Entry {
            shown,
            target,
            points: Vec::new(),
        }
    }

    fn keep(&mut self, entry: Entry) -> Breakpoint {
        self.made += 1;
        let shown = entry.shown.clone();
        self.entries.push(entry);
        shown
    }

    pub fn add(
        &mut self,
        inspector: &Inspector,
        target: Target,
        location: String,
        condition: Option<String>,
    ) -> Result<Breakpoint, String> {
        let missing = match target {
            Target::Line { .. } => "pending: no file of that name is loaded yet",
            Target::Function(_) => "pending: no function of that name is loaded yet",
        };
        let mut entry = self.entry(Some(target));
        entry.shown = Breakpoint {
            location: Some(location),
            condition,
            note: Some(missing.to_owned()),
            ..entry.shown
        };
        let mut outcome = Ok(());
        for source in inspector.sources() {
            outcome = outcome.and(entry.bind(inspector, &source));
        }
        if entry.points.is_empty() {
            outcome?;
        }
        Ok(self.keep(entry))
    }

    pub fn catch_deopts(&mut self) -> Breakpoint {
        match self.entries.iter().find(|entry| entry.target.is_none()) {
            Some(entry) => entry.shown.clone(),
            None => self.keep(self.entry(None)),
        }
    }

    /// Deletes none unless all exist.
    pub fn delete(&mut self, ids: &[BreakpointId]) -> Result<Vec<BreakpointId>, String> {
        if let Some(unknown) = ids
            .iter()
            .find(|&&id| self.entries.iter().all(|entry| entry.shown.id != id))
        {
            return Err(format!(
                "there is no breakpoint {}; `info breakpoints` lists them",
                unknown.0
            ));
        }
        let deleted = self
            .entries
            .extract_if(.., |entry| ids.is_empty() || ids.contains(&entry.shown.id));
        Ok(deleted.map(|entry| entry.shown.id).collect())
    }

    pub fn list(&self) -> Vec<Breakpoint> {
        self.entries
            .iter()
            .map(|entry| entry.shown.clone())
            .collect()
    }

    pub fn bind_new_source(&mut self, inspector: &Inspector, source: &Source) {
        for entry in &mut self.entries {
            if let Err(why) = entry.bind(inspector, source)
                && entry.points.is_empty()
            {
                entry.shown.note = Some(format!("pending: {why}"));
            }
        }
    }

    pub fn arm(&self, filter: &mut StopFilter) {
        filter
            .points
            .extend(self.entries.iter().flat_map(|entry| &entry.points));
    }

    pub fn at(&mut self, point: StopPoint) -> impl Iterator<Item = &mut Breakpoint> {
        let here = self
            .entries
            .iter_mut()
            .filter(move |entry| entry.points.contains(&point));
        here.map(|entry| &mut entry.shown)
    }

    pub fn deopt_catcher(&mut self) -> Option<&mut Breakpoint> {
        self.entries
            .iter_mut()
            .find(|entry| entry.target.is_none())
            .map(|entry| &mut entry.shown)
    }
}
