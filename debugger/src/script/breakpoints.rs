//! All that the user has given a number: breakpoints, logpoints, catchpoints, watchpoints and displays. Each keeps what
//! it was asked for, so that sources loaded later get it too.

use hotstep_bytecode::Source;
use hotstep_engine::{Inspector, StopFilter, StopPoint, VirtualFrame};
use hotstep_messages::{Breakpoint, BreakpointId, BreakpointKind, Piece, pieces};

use super::describe::position;
use super::expression::Expression;
use super::places::Target;
use super::watch::Watch;

pub struct Entry {
    pub shown: Breakpoint,
    pub condition: Option<Expression>,
    /// A logpoint's text: each expression after the words before it, and the last words.
    pub template: Vec<(String, Option<Expression>)>,
    /// `None` once it has ended.
    pub watch: Option<Watch>,
    target: Option<Target>,
    points: Vec<StopPoint>,
}

#[derive(Default)]
pub struct Breakpoints {
    entries: Vec<Entry>,
    /// The highest number so far, deleted ones included.
    made: u32,
}

impl Entry {
    /// Its `text` must be well-formed.
    pub fn new(mut shown: Breakpoint, target: Option<Target>) -> Entry {
        let text = shown
            .text
            .as_deref()
            .filter(|_| shown.kind == BreakpointKind::Log);
        let template = text
            .into_iter()
            .flat_map(|text| pieces(text).expect("the text was checked"));
        let template = template
            .map(|Piece { words, expression }| (words.to_owned(), expression.map(Expression::new)))
            .collect();
        let missing = |what| Some(format!("pending: no {what} of that name is loaded yet"));
        shown.note = match target {
            Some(Target::Line { .. }) => missing("file"),
            Some(Target::Function(_)) => missing("function"),
            Some(Target::Site { .. }) | None => None,
        };
        Entry {
            condition: shown.condition.as_deref().map(Expression::new),
            template,
            watch: None,
            target,
            points: Vec::new(),
            shown,
        }
    }

    /// Counts a hit, and says whether it is to be acted on.
    pub fn hit(&mut self) -> bool {
        self.shown.hits += 1;
        let left = self.shown.ignore.checked_sub(1);
        self.shown.ignore = left.unwrap_or(0);
        left.is_none()
    }

    /// Finds its statements in the sources so far.
    pub fn bind_all(&mut self, inspector: &Inspector) -> Result<(), String> {
        let mut outcome = Ok(());
        for source in inspector.sources() {
            outcome = outcome.and(self.bind(inspector, &source));
        }
        if self.points.is_empty() {
            outcome
        } else {
            Ok(())
        }
    }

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
    /// With the next number, which [`Breakpoints::keep`] uses up.
    pub fn blank(&self, kind: BreakpointKind) -> Breakpoint {
        Breakpoint {
            id: BreakpointId(self.made + 1),
            kind,
            location: None,
            condition: None,
            text: None,
            positions: Vec::new(),
            hits: 0,
            ignore: 0,
            note: None,
        }
    }

    pub fn keep(&mut self, entry: Entry) -> Breakpoint {
        self.made = self.made.max(entry.shown.id.0);
        let shown = entry.shown.clone();
        self.entries.push(entry);
        shown
    }

    /// There is at most one of each kind.
    pub fn catch(&mut self, kind: BreakpointKind) -> Breakpoint {
        let known = self.of_kind(kind).next().map(|entry| entry.shown.clone());
        known.unwrap_or_else(|| self.keep(Entry::new(self.blank(kind), None)))
    }

    pub fn numbered(&mut self, id: BreakpointId) -> Result<&mut Breakpoint, String> {
        let mut all = self.entries.iter_mut().map(|entry| &mut entry.shown);
        all.find(|it| it.id == id).ok_or_else(|| {
            format!(
                "there is no breakpoint {}; `info breakpoints` lists them",
                id.0
            )
        })
    }

    /// Deletes none unless all exist.
    pub fn delete(&mut self, ids: &[BreakpointId]) -> Result<Vec<BreakpointId>, String> {
        ids.iter().try_for_each(|&id| self.numbered(id).map(drop))?;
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
        filter.all |= self.entries.iter().any(|entry| entry.watch.is_some());
        filter
            .points
            .extend(self.entries.iter().flat_map(|entry| &entry.points));
    }

    pub fn at(&mut self, frame: &VirtualFrame) -> impl Iterator<Item = &mut Entry> {
        let point = frame.offset().map(|offset| StopPoint {
            function: frame.function(),
            offset,
        });
        self.entries.iter_mut().filter(move |entry| {
            point.is_some_and(|point| entry.points.contains(&point))
                && !matches!(entry.target, Some(Target::Site { pc, .. }) if pc != frame.pc())
        })
    }

    pub fn of_kind(&mut self, kind: BreakpointKind) -> impl Iterator<Item = &mut Entry> {
        self.entries
            .iter_mut()
            .filter(move |entry| entry.shown.kind == kind)
    }

    /// Counts a hit for the catchpoint of this kind, and gives its number if it stops the script.
    pub fn hit_catchpoint(&mut self, kind: BreakpointKind) -> Option<BreakpointId> {
        let entry = self.of_kind(kind).next()?;
        entry.hit().then_some(entry.shown.id)
    }
}
