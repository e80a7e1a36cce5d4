//! All that the user has given a number: breakpoints, logpoints, catchpoints, watchpoints, displays and skips. Each keeps what
//! it was asked for, so that sources loaded later get it too.

use std::rc::Rc;

use hotstep_bytecode::{Source, SourceKind};
use hotstep_engine::{Formula, Gate, Inspector, StopFilter, StopPoint, VirtualFrame};
use hotstep_messages::{Breakpoint, BreakpointId, BreakpointKind, Piece, pieces};

use super::places::Target;
use super::skip;
use super::sources::{Sources, script_of};
use super::travel::saved::Trail;
use super::watch::Watch;

pub struct Entry {
    pub shown: Breakpoint,
    /// Its condition, and while the script runs, how many hits are still to be ignored: see [`Breakpoints::settle`].
    pub gate: Rc<Gate>,
    /// A logpoint's text: each expression after the words before it, and the last words.
    pub template: Vec<(String, Option<Rc<Formula>>)>,
    /// `None` once it has ended, and while it waits for its variables.
    pub watch: Option<Watch>,
    pub trail: Option<Trail>,
    /// What the gate's count started from.
    lent: u64,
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
            .map(|Piece { words, expression }| (words.to_owned(), expression.map(Formula::new)))
            .collect();
        let missing = |what| Some(format!("pending: no {what} of that name is loaded yet"));
        shown.note = match target {
            Some(Target::Line { .. }) => missing("file"),
            Some(Target::Function(_)) => missing("function"),
            Some(Target::Pc { .. }) | None => None,
        };
        Entry {
            gate: Rc::new(Gate {
                condition: shown.condition.as_deref().map(Formula::new),
                passes: 0.into(),
            }),
            lent: 0,
            template,
            watch: None,
            trail: None,
            target,
            points: Vec::new(),
            shown,
        }
    }

    pub fn target(&self) -> Option<&Target> {
        self.target.as_ref()
    }

    /// Counts a hit, and says whether it is to be acted on.
    pub fn hit(&mut self) -> bool {
        self.settle();
        self.shown.hits += 1;
        let left = self.shown.ignore.checked_sub(1);
        self.shown.ignore = left.unwrap_or(0);
        self.lend();
        left.is_none()
    }

    /// Lets thunks count the hits that are to be ignored. They cannot tell one copy of a statement from another.
    fn lend(&mut self) {
        let is_one_copy = matches!(self.target, Some(Target::Pc { .. }));
        self.lent = if is_one_copy { 0 } else { self.shown.ignore };
        self.gate.passes.set(self.lent);
    }

    fn settle(&mut self) {
        let counted = std::mem::take(&mut self.lent) - self.gate.passes.take();
        self.shown.hits += counted;
        self.shown.ignore -= counted;
    }

    /// Finds its statements in the sources so far.
    pub fn bind_all(&mut self, sources: &Sources, inspector: &Inspector) -> Result<(), String> {
        let mut outcome = Ok(());
        for source in inspector.sources() {
            outcome = outcome.and(self.bind(sources, inspector, &source));
        }
        if self.shown.positions.is_empty() {
            outcome
        } else {
            Ok(())
        }
    }

    /// A script may evaluate texts of one name for ever.
    fn forget_freed(&mut self, inspector: &Inspector) {
        self.points
            .retain(|it| inspector.has_source(it.function.source));
        (self.shown.positions).retain(|it| inspector.has_source(script_of(it.source)));
    }

    fn bind(
        &mut self,
        sources: &Sources,
        inspector: &Inspector,
        source: &Source,
    ) -> Result<(), String> {
        let Some(target) = &self.target else {
            return Ok(());
        };
        for statement in target.find(sources, inspector, source)? {
            let place = target.place(sources, source, statement.span);
            if self.points.is_empty() {
                self.shown.note = target.note_move(place.source.line_column(place.span.start));
            }
            self.shown.positions.push(place.position());
            self.points.extend(statement.points);
        }
        Ok(())
    }
}

impl Breakpoints {
    /// None yet, with so many numbers used.
    pub fn after(made: u32) -> Breakpoints {
        let entries = Vec::new();
        Breakpoints { entries, made }
    }

    pub fn made(&self) -> u32 {
        self.made
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut()
    }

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

    pub fn bind_new_source(&mut self, sources: &Sources, inspector: &Inspector, source: &Source) {
        for entry in &mut self.entries {
            let before = entry.points.len();
            match entry.bind(sources, inspector, source) {
                Err(why) if before == 0 => entry.shown.note = Some(format!("pending: {why}")),
                Ok(()) if entry.points.len() > before => entry.forget_freed(inspector),
                _ => {}
            }
        }
    }

    /// Brings the hits up to date with what thunks have counted. Whoever shows or changes them calls this first.
    pub fn settle(&mut self) {
        self.entries.iter_mut().for_each(Entry::settle);
    }

    pub fn arm(&mut self, inspector: &Inspector, filter: &mut StopFilter) {
        for entry in &mut self.entries {
            entry.settle();
            entry.lend();
            for &point in &entry.points {
                filter
                    .points
                    .entry(point)
                    .or_default()
                    .push(entry.gate.clone());
            }
            filter
                .vigils
                .extend(entry.watch.iter().map(|it| it.vigil().clone()));
            if let Some(Target::Pc {
                pc,
                code,
                site: None,
                ..
            }) = entry.target
                && inspector.has_code(code)
            {
                filter.pcs.insert(pc);
            }
        }
        for pattern in self.skipped() {
            let mut files = inspector.sources();
            files.retain(|it| it.kind == SourceKind::Script && skip::matches(pattern, &it.name));
            filter.skipped.extend(files.iter().map(|it| it.id));
        }
    }

    /// The patterns of the files that steps pass through.
    pub fn skipped(&self) -> impl Iterator<Item = &str> {
        let skips = self
            .entries
            .iter()
            .filter(|it| it.shown.kind == BreakpointKind::Skip);
        skips.filter_map(|it| it.shown.text.as_deref())
    }

    /// `frame` is at a stop site, or at an instruction that has a trap.
    pub fn at(&mut self, frame: &VirtualFrame) -> impl Iterator<Item = &mut Entry> {
        let point = frame
            .offset()
            .filter(|_| !frame.is_at_instruction())
            .map(|offset| StopPoint {
                function: frame.function(),
                offset,
            });
        self.entries
            .iter_mut()
            .filter(move |entry| match entry.target {
                Some(Target::Pc { pc, code, site, .. }) => {
                    (pc, code, site) == (frame.pc(), frame.code().id, point)
                }
                _ => point.is_some_and(|point| entry.points.contains(&point)),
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
