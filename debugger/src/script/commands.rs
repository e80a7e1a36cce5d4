//! Answers commands while the script stands still, and after it has ended.

use std::cell::RefCell;

use hotstep_bytecode::{Source, SourceId};
use hotstep_engine::{Inspector, VirtualFrame};
use hotstep_engine::{inspect, inspect_briefly};
use hotstep_messages::{
    Command, FileChoice, FrameChoice, Location, Motion, Reply, SourceKey, SourceLine, shortened,
};

use super::breakpoints::Breakpoints;
use super::describe::{self, ShowValue};
use super::evaluate::Evaluator;
use super::history::History;
use super::link::Link;
use super::places::{self, FilePattern, Target};

const LISTED_LINES: u32 = 10;
/// Of a listed line, in characters.
const LONGEST_LINE: usize = 300;

type Answer<T = Reply> = Result<T, String>;

/// The script at a stop.
pub struct Paused<'a, 'vm> {
    pub inspector: &'a mut Inspector<'vm>,
    /// The visible ones. There is at least one.
    pub frames: &'a [VirtualFrame],
    pub selected: usize,
    /// The first frame is about to run an operation whose guard has failed.
    pub is_at_guard: bool,
}

pub struct Dialogue<'a, 'vm> {
    link: &'a Link,
    /// Never borrowed while a value is read, since that can cause a collection, which is an event.
    history: &'a RefCell<History>,
    breakpoints: &'a mut Breakpoints,
    /// `None` once the script has ended.
    paused: Option<Paused<'a, 'vm>>,
    /// Where a bare `list` goes on.
    next_listed: Option<(SourceId, u32)>,
}

impl<'a, 'vm> Dialogue<'a, 'vm> {
    pub fn new(
        link: &'a Link,
        history: &'a RefCell<History>,
        breakpoints: &'a mut Breakpoints,
        paused: Option<Paused<'a, 'vm>>,
    ) -> Self {
        Dialogue {
            link,
            history,
            breakpoints,
            paused,
            next_listed: None,
        }
    }

    /// Returns the command that lets the script go on, and the frame that is then selected.
    pub fn until_resumed(mut self) -> (Motion, usize) {
        loop {
            match (self.link.next_command(), &self.paused) {
                (Command::Resume(motion), Some(paused)) => return (motion, paused.selected),
                (command, _) => self.link.send(&self.answer(command).into()),
            }
        }
    }

    fn answer(&mut self, command: Command) -> Answer {
        match command {
            Command::Break {
                location,
                condition,
            } => self.add_breakpoint(&location, condition),
            Command::CatchDeopt => {
                self.paused()?;
                Ok(Reply::Catch(self.breakpoints.catch_deopts()))
            }
            Command::Delete(ids) => Ok(Reply::Delete {
                deleted: self.breakpoints.delete(&ids)?,
            }),
            Command::Breakpoints => Ok(Reply::Breakpoints {
                breakpoints: self.breakpoints.list(),
            }),
            Command::Resume(_) => Err(ENDED.to_owned()),
            Command::Backtrace(limit) => {
                let all = self.paused()?.frames;
                let frames = all
                    .iter()
                    .take(limit.unwrap_or(usize::MAX))
                    .map(describe::frame)
                    .collect();
                Ok(Reply::Backtrace {
                    frames,
                    depth: all.len(),
                })
            }
            Command::Frame(choice) => self.select(choice, inspect),
            Command::Glance => self.select(FrameChoice::Selected, inspect_briefly),
            Command::Print(expression) => Ok(Reply::Print {
                value: self.evaluator()?.print(&expression)?,
            }),
            Command::Disasm(around) => {
                let frame = self.selected().ok_or(ENDED)?;
                let History {
                    catalog, listings, ..
                } = &mut *self.history.borrow_mut();
                Ok(listings.disassemble(catalog, frame, around))
            }
            Command::Deopts => Ok(Reply::Deopts {
                deopts: self.history.borrow().deopts().to_vec(),
            }),
            Command::List(location) => self.list(location),
            Command::Source(key) => {
                let history = self.history.borrow();
                let source = loaded(&history, SourceId(key.0))?;
                let spans =
                    (1..=places::line_count(source)).filter_map(|line| source.line_span(line));
                Ok(Reply::Source {
                    source: key,
                    lines: spans.map(|span| source.slice(span).to_owned()).collect(),
                })
            }
            Command::Help(_) | Command::Quit => unreachable!("the front end's side answers these"),
        }
    }

    fn paused(&mut self) -> Answer<&mut Paused<'a, 'vm>> {
        self.paused.as_mut().ok_or_else(|| ENDED.to_owned())
    }

    fn selected(&self) -> Option<&'a VirtualFrame> {
        self.paused
            .as_ref()
            .map(|paused| &paused.frames[paused.selected])
    }

    fn evaluator(&mut self) -> Answer<Evaluator<'_, 'vm>> {
        let (link, frame) = (self.link, self.selected().ok_or(ENDED)?);
        Ok(Evaluator {
            link,
            inspector: self.paused()?.inspector,
            frame,
        })
    }

    fn select(&mut self, choice: FrameChoice, show: ShowValue) -> Answer {
        self.next_listed = None;
        let paused = self.paused()?;
        let outermost = paused.frames.len() - 1;
        let index = match (choice, paused.selected) {
            (FrameChoice::Selected, selected) => selected,
            (FrameChoice::Index(index), _) if index <= outermost => index,
            (FrameChoice::Index(index), _) => {
                return Err(format!(
                    "there is no frame {index}: the outermost is {outermost}"
                ));
            }
            (FrameChoice::Up(1..), selected) if selected == outermost => {
                return Err("this is the outermost frame".to_owned());
            }
            (FrameChoice::Down(1..), 0) => return Err("this is the innermost frame".to_owned()),
            (FrameChoice::Up(by), selected) => selected.saturating_add(by).min(outermost),
            (FrameChoice::Down(by), selected) => selected.saturating_sub(by),
        };
        paused.selected = index;
        let frame = &paused.frames[index];
        Ok(Reply::Frame {
            index,
            frame: describe::frame(frame),
            slots: describe::slots(
                paused.inspector,
                frame,
                index == 0 && paused.is_at_guard,
                show,
            ),
        })
    }

    /// The selected frame's place; after the end, the start of the script.
    fn here(&self) -> Answer<(SourceId, u32)> {
        match self.selected() {
            Some(frame) => Ok((frame.source().id, frame.span().start)),
            None => Ok((self.history.borrow().files().next().ok_or(ENDED)?.id, 0)),
        }
    }

    fn target(&self, location: &Location) -> Answer<Target> {
        Ok(match *location {
            Location::Function(ref name) => Target::Function(name.clone()),
            Location::Here => {
                let (id, offset) = self.here()?;
                let at = loaded(&self.history.borrow(), id)?.line_column(offset);
                Target::Line {
                    file: FilePattern::Loaded(id),
                    line: at.line,
                    column: Some(at.column),
                }
            }
            Location::Line {
                ref file,
                line,
                column,
            } => {
                let file = match *file {
                    FileChoice::Current => FilePattern::Loaded(self.here()?.0),
                    FileChoice::Named(ref name) => FilePattern::named(name),
                    FileChoice::Loaded(SourceKey(id)) => FilePattern::Loaded(SourceId(id)),
                };
                Target::Line { file, line, column }
            }
        })
    }

    fn add_breakpoint(&mut self, location: &Location, condition: Option<String>) -> Answer {
        if let Some(condition) = &condition {
            let checked = self.evaluator()?.check_syntax(condition);
            checked.map_err(|why| {
                format!(
                    "the condition is no expression: {}",
                    why.trim_start_matches("uncaught ")
                )
            })?;
        }
        let target = self.target(location)?;
        let inspector = &self.paused.as_ref().ok_or(ENDED)?.inspector;
        self.breakpoints
            .add(inspector, target, location.to_string(), condition)
            .map(Reply::Break)
    }

    /// The source and line that a location names, be there a statement or not.
    fn line_at(&self, location: &Location) -> Answer<(SourceId, u32)> {
        let history = self.history.borrow();
        match self.target(location)? {
            Target::Line {
                file: FilePattern::Loaded(id),
                line,
                ..
            } => Ok((id, line)),
            Target::Line { file, line, .. } => {
                let source = history.files().find(|source| file.matches(source));
                Ok((
                    source
                        .ok_or(format!("the file of {location} is not loaded"))?
                        .id,
                    line,
                ))
            }
            Target::Function(name) => {
                let inspector = &self.paused.as_ref().ok_or(ENDED)?.inspector;
                let found = history.files().find_map(|source| {
                    let (_, span) = places::functions_named(inspector, source.id, &name).next()?;
                    Some((source.id, source.line_of(span.start)))
                });
                found.ok_or(format!("no function named `{name}` is loaded"))
            }
        }
    }

    fn list(&mut self, location: Option<Location>) -> Answer {
        let history = self.history.borrow();
        let (id, named, first) = match (location, self.next_listed) {
            (None, Some((id, line))) => (id, line, line),
            (location, _) => {
                let (id, line) = self.line_at(&location.unwrap_or(Location::Here))?;
                (id, line, line.saturating_sub(LISTED_LINES / 2).max(1))
            }
        };
        let source = loaded(&history, id)?;
        places::line_span(source, named)?;
        let frame = self.selected().filter(|frame| frame.source().id == id);
        let current = frame.map(|frame| source.line_of(frame.span().start));
        let lines = (first..first + LISTED_LINES).map_while(|line| {
            let text = shortened(
                source.slice(places::line_span(source, line).ok()?),
                LONGEST_LINE,
            );
            Some(SourceLine {
                line,
                text,
                current: Some(line) == current,
            })
        });
        self.next_listed = Some((id, first + LISTED_LINES));
        Ok(Reply::List {
            file: source.name.clone(),
            lines: lines.collect(),
        })
    }
}

const ENDED: &str = "the script has ended";

fn loaded(history: &History, id: SourceId) -> Answer<&Source> {
    history
        .catalog
        .source(id)
        .ok_or_else(|| format!("no source has the number {}", id.0))
}
