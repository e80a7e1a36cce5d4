//! Answers commands while the script stands still, and after it has ended.

mod survey;
mod time;

use std::cell::RefCell;
use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Span};
use hotstep_engine::{Formula, Inspector, VirtualFrame};
use hotstep_engine::{inspect, inspect_briefly};
use hotstep_messages::{
    Aspect, Breakpoint, BreakpointKind, Command, Content, FileChoice, FrameChoice, Location,
    Member, Motion, Phase, Reply, SourceKey, SourceLine, pieces, shortened,
};

use super::breakpoints::{Breakpoints, Entry};
use super::describe::{self, ShowValue};
use super::evaluate::{Evaluator, Names, check_syntax};
use super::history::History;
use super::link::Link;
use super::objects::Objects;
use super::places::{self, FilePattern, Target};
use super::sources::{Place, Sources};
use super::{machine, stepping, study, triggers};

const LISTED_LINES: u32 = 10;
/// Of a listed line, in characters.
const LONGEST_LINE: usize = 300;

type Answer<T = Reply> = Result<T, String>;

/// The script at a stop.
pub struct Paused<'a, 'vm> {
    pub inspector: &'a mut Inspector<'vm>,
    /// The visible ones. There are none while the event loop waits.
    pub frames: &'a [VirtualFrame],
    pub selected: usize,
    pub phase: Phase,
    /// The first frame is about to run an operation whose guard has failed.
    pub is_at_guard: bool,
    /// The innermost machine frame is about to become baseline frames.
    pub is_deopting: bool,
    /// The innermost machine frame called a stub that saves them all.
    pub has_saved_registers: bool,
    pub objects: Objects,
}

pub struct Dialogue<'a, 'vm> {
    link: &'a Link,
    /// Never borrowed while a value is read, since that can cause a collection, which is an event.
    history: &'a RefCell<History>,
    sources: Rc<Sources>,
    /// Once the script has ended.
    remains: Option<&'a mut Inspector<'vm>>,
    breakpoints: &'a mut Breakpoints,
    /// `None` once the script has ended.
    paused: Option<Paused<'a, 'vm>>,
    /// Where a bare `list` goes on.
    next_listed: Option<(SourceKey, u32)>,
}

impl<'a, 'vm> Dialogue<'a, 'vm> {
    pub fn new(
        link: &'a Link,
        history: &'a RefCell<History>,
        breakpoints: &'a mut Breakpoints,
        paused: Option<Paused<'a, 'vm>>,
    ) -> Self {
        breakpoints.settle();
        Dialogue {
            link,
            history,
            sources: history.borrow().sources.clone(),
            remains: None,
            breakpoints,
            paused,
            next_listed: None,
        }
    }

    pub fn after_end(self, remains: &'a mut Inspector<'vm>) -> Self {
        let remains = Some(remains);
        Dialogue { remains, ..self }
    }

    /// Returns the command that lets the script go on, and the frame that is then selected.
    pub fn until_resumed(mut self) -> (Motion, usize) {
        loop {
            match (self.link.next_command(), &self.paused) {
                (Command::Resume(motion), Some(paused)) => return (motion, paused.selected),
                // A replay stops at its end again.
                (Command::Resume(motion), None)
                    if self.link.log.shared.launch.recording.is_some() =>
                {
                    return (motion, 0);
                }
                (Command::Time(command), _) => {
                    if let Err(error) = self.ask_director(command, false) {
                        self.link.send(&Err(error).into());
                    }
                }
                (command, _) => self.link.send(&self.answer(command).into()),
            }
        }
    }

    fn answer(&mut self, command: Command) -> Answer {
        match command {
            Command::Break {
                location,
                condition,
                log,
            } => self.add_breakpoint(&location, condition, log),
            Command::Catch(kind) => Ok(Reply::Catch(self.breakpoints.catch(kind))),
            Command::Watch(expression) => self.add_watch(expression),
            Command::Display(expression) => {
                check_syntax("that", &expression)?;
                let blank = self.breakpoints.blank(BreakpointKind::Display);
                let displayed = triggers::display(&mut self.evaluator()?, blank.id, &expression);
                let entry = Entry::new(
                    Breakpoint {
                        text: Some(expression),
                        ..blank
                    },
                    None,
                );
                Ok(Reply::Display {
                    breakpoint: self.breakpoints.keep(entry),
                    value: displayed.value,
                })
            }
            Command::Ignore(id, count) => {
                let breakpoint = self.breakpoints.numbered(id)?;
                breakpoint.ignore = count;
                Ok(Reply::Ignore(breakpoint.clone()))
            }
            Command::Delete(ids) => Ok(Reply::Delete {
                deleted: self.breakpoints.delete(&ids)?,
            }),
            Command::Breakpoints => Ok(Reply::Breakpoints {
                breakpoints: self.breakpoints.list(),
            }),
            Command::Resume(_) => Err(ENDED.to_owned()),
            Command::Backtrace(limit) => {
                let sources = self.sources.clone();
                let Paused {
                    inspector,
                    frames: all,
                    ..
                } = self.paused()?;
                let limit = limit.unwrap_or(usize::MAX);
                let awaiters = stepping::awaiters(inspector, all)
                    .into_iter()
                    .take(limit.saturating_sub(all.len()));
                Ok(Reply::Backtrace {
                    frames: all.iter().take(limit).map(|it| sources.frame(it)).collect(),
                    depth: all.len(),
                    awaiters: awaiters.map(|it| sources.awaiter(inspector, &it)).collect(),
                })
            }
            Command::Frame(choice) => self.select(choice, false),
            Command::Glance(choice) => self.select(choice, true),
            Command::Print(expression) => Ok(Reply::Print {
                value: self.evaluator()?.print(&expression, inspect)?,
            }),
            Command::Peek(expression) => self.peek(expression).map(Reply::Peek),
            Command::Open { object, items } => {
                let Paused {
                    inspector, objects, ..
                } = self.paused()?;
                Ok(Reply::Open {
                    members: objects.open(inspector, object, items)?,
                })
            }
            Command::Set { target, expression } => {
                let value = self.edit(&target, &expression)?;
                let frames = self
                    .paused()?
                    .frames
                    .iter()
                    .filter(|frame| frame.awaits_deopt());
                let mut deoptimized: Vec<_> = frames.map(|frame| frame.name().to_owned()).collect();
                deoptimized.dedup();
                Ok(Reply::Set {
                    target,
                    value,
                    deoptimized,
                })
            }
            Command::Registers => {
                let frame = self.frame()?;
                let paused = self.paused()?;
                let beside: Vec<_> = paused
                    .frames
                    .iter()
                    .filter(|it| it.is_beside(frame))
                    .collect();
                let saved = paused.has_saved_registers && is_innermost(paused, frame);
                Ok(machine::registers(paused.inspector, &beside, saved))
            }
            Command::Pc(Some(pc)) => {
                machine::locate(&self.sources, &self.history.borrow().catalog, pc, false)
            }
            Command::Pc(None) => {
                let (frame, paused) = (self.frame()?, self.paused()?);
                let is_return = !(paused.has_saved_registers && is_innermost(paused, frame));
                machine::locate(
                    &self.sources,
                    &self.history.borrow().catalog,
                    frame.pc(),
                    is_return,
                )
            }
            Command::Disasm(around) => {
                let frame = self.frame()?;
                let History {
                    catalog, listings, ..
                } = &mut *self.history.borrow_mut();
                Ok(listings.disassemble(catalog, self.engine(), frame.code(), frame.pc(), around))
            }
            Command::DisasmAt(pc) => self.disassemble(pc),
            Command::Deopts => Ok(Reply::Deopts {
                deopts: self.history.borrow().deopts().to_vec(),
            }),
            Command::List(location) => self.list(location),
            Command::Source(key) => {
                let source = &self.sources.text(key)?;
                let spans =
                    (1..=places::line_count(source)).filter_map(|line| source.line_span(line));
                Ok(Reply::Source {
                    source: key,
                    lines: spans.map(|span| source.slice(span).to_owned()).collect(),
                })
            }
            Command::Skip(pattern) => {
                let shown = Breakpoint {
                    text: Some(pattern),
                    ..self.breakpoints.blank(BreakpointKind::Skip)
                };
                Ok(Reply::Skip(self.breakpoints.keep(Entry::new(shown, None))))
            }
            Command::Study(location, aspect) => self.study(&location, aspect),
            Command::Landing => self.landing(),
            Command::Survey(question) => self.survey(question).map(|found| Reply::Survey { found }),
            Command::Help(_) | Command::Quit | Command::Restart | Command::Time(_) => {
                unreachable!("the front end's side and the director answer these")
            }
        }
    }

    fn paused(&mut self) -> Answer<&mut Paused<'a, 'vm>> {
        self.paused.as_mut().ok_or_else(|| ENDED.to_owned())
    }

    fn inspector(&mut self) -> Answer<&mut Inspector<'vm>> {
        let paused = self.paused.as_mut().map(|it| &mut it.inspector);
        Ok(paused.or(self.remains.as_mut()).ok_or(ENDED)?)
    }

    fn engine(&self) -> Option<&Inspector<'vm>> {
        let paused = self.paused.as_ref().map(|it| &*it.inspector);
        paused.or(self.remains.as_deref())
    }

    /// All the code that holds `pc`. The current instruction is the selected frame's, if that is in it.
    fn disassemble(&self, pc: u64) -> Answer {
        let History {
            catalog, listings, ..
        } = &mut *self.history.borrow_mut();
        let code = machine::code_at(catalog, pc)?;
        code.tier().ok_or_else(|| format!("{pc:#x} is in a stub"))?;
        let frame = self.selected().filter(|frame| frame.code().id == code.id);
        let current = frame.map_or(0, VirtualFrame::pc);
        Ok(listings.disassemble(catalog, self.engine(), code, current, None))
    }

    fn landing(&mut self) -> Answer {
        let sources = self.sources.clone();
        let paused = self.paused()?;
        if !paused.is_deopting {
            return Err("this is no stop at a deopt: `catch deopt` gives one".to_owned());
        }
        let (all, is_at_guard) = (paused.frames, paused.is_at_guard);
        let leaving = all.iter().take_while(|it| is_innermost(paused, it)).count();
        let frames = all[..leaving].iter().enumerate();
        let frames = frames
            .map(|(index, it)| sources.rebuilt(paused.inspector, it, index == 0 && is_at_guard));
        Ok(Reply::Landing {
            frames: frames.collect(),
        })
    }

    /// Of several with one name, the first that has run.
    fn function_at(&mut self, location: &Location) -> Answer<FunctionId> {
        if *location == Location::Here {
            return Ok(self.frame()?.function());
        }
        let (target, sources) = (self.target(location)?, self.sources.clone());
        let (inspector, mut found) = (self.inspector()?, Vec::new());
        for source in inspector.sources() {
            match &target {
                Target::Pc { function, .. } => return Ok(*function),
                Target::Function(name) => {
                    let named = places::functions_named(&sources, inspector, source.id, name);
                    found.extend(named.into_iter().map(|(id, _)| id));
                }
                Target::Line { .. } => {
                    let statements = target.find(&sources, inspector, &source)?;
                    found.extend(statements.iter().map(|it| it.points[0].function));
                }
            }
        }
        let has_run = found.iter().find(|&&id| inspector.tier(id).is_some());
        has_run
            .or(found.first())
            .copied()
            .ok_or_else(|| format!("no function `{location}` is loaded"))
    }

    fn study(&mut self, location: &Location, aspect: Aspect) -> Answer {
        let (id, sources, history) = (
            self.function_at(location)?,
            self.sources.clone(),
            self.history,
        );
        let subject = (id, self.selected().filter(|it| it.function() == id));
        let inspector = self.inspector()?;
        match aspect {
            Aspect::Summary => Ok(Reply::Function(study::summary(
                &sources, history, inspector, id,
            ))),
            Aspect::Bytecode => Ok(Reply::Bytecode(study::bytecode(
                &sources,
                &history.borrow(),
                inspector,
                subject,
            ))),
            Aspect::Ir(pass) => study::graph(
                &sources,
                &history.borrow(),
                inspector,
                subject,
                pass.as_deref(),
            )
            .map(Reply::Ir),
            Aspect::Code => {
                let address = study::latest_code(&history.borrow(), id, None).map(|it| it.address);
                self.disassemble(address.ok_or_else(|| {
                    format!("`{location}` has not been called, so it has no code")
                })?)
            }
        }
    }

    fn selected(&self) -> Option<&'a VirtualFrame> {
        self.paused
            .as_ref()
            .and_then(|paused| paused.frames.get(paused.selected))
    }

    fn frame(&mut self) -> Answer<&'a VirtualFrame> {
        self.paused()?;
        self.selected()
            .ok_or_else(|| "there is no frame: the event loop is waiting".to_owned())
    }

    fn evaluator(&mut self) -> Answer<Evaluator<'_, 'vm>> {
        let (link, names) = (self.link, Names::Frame(self.selected()));
        Ok(Evaluator {
            link,
            inspector: self.paused()?.inspector,
            names,
        })
    }

    fn peek(&mut self, text: String) -> Answer<Member> {
        let mut evaluator = self.evaluator()?;
        let Ok(value) = evaluator.quietly(&Formula::new(&text)) else {
            let content = Content::Value(evaluator.print(&text, inspect)?);
            return Ok(Member {
                name: text,
                is_property: false,
                content,
                object: None,
            });
        };
        let Paused {
            inspector, objects, ..
        } = self.paused()?;
        Ok(objects.member(inspector, text, false, Ok(value)))
    }

    /// Selects a frame, and returns its index.
    fn choose(&mut self, choice: FrameChoice) -> Answer<usize> {
        self.next_listed = None;
        self.frame()?;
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
        Ok(index)
    }

    fn select(&mut self, choice: FrameChoice, is_glance: bool) -> Answer {
        let (index, sources) = (self.choose(choice)?, self.sources.clone());
        let paused = self.paused()?;
        let frame = &paused.frames[index];
        let show: ShowValue = if is_glance { inspect_briefly } else { inspect };
        Ok(Reply::Frame {
            index,
            frame: sources.frame(frame),
            slots: describe::slots(
                paused.inspector,
                frame,
                index == 0 && paused.is_at_guard,
                show,
                is_glance.then_some(&mut paused.objects),
            ),
        })
    }

    /// The selected frame's place; without one, the start of the script.
    fn here(&self) -> Answer<Place> {
        if let Some(frame) = self.selected() {
            return Ok(self.sources.place(frame.source().id, frame.span()));
        }
        let script = self.history.borrow().files().next().ok_or(ENDED)?.id;
        Ok(self.sources.place(script, Span::default()))
    }

    fn target(&self, location: &Location) -> Answer<Target> {
        Ok(match *location {
            Location::Function(ref name) => Target::Function(name.clone()),
            Location::Pc(pc) => machine::target_at(&self.history.borrow().catalog, pc)?,
            Location::Here => {
                let at = self.here()?.position();
                Target::Line {
                    file: FilePattern::Loaded(at.source),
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
                    FileChoice::Current => FilePattern::Loaded(self.here()?.key),
                    FileChoice::Named(ref name) => FilePattern::named(name),
                    FileChoice::Loaded(key) => FilePattern::Loaded(key),
                };
                Target::Line { file, line, column }
            }
        })
    }

    fn add_breakpoint(
        &mut self,
        location: &Location,
        condition: Option<String>,
        log: Option<String>,
    ) -> Answer {
        if let Some(condition) = &condition {
            check_syntax("the condition", condition)?;
        }
        let pieces = log.as_deref().map_or(Ok(Vec::new()), pieces)?;
        for expression in pieces.iter().filter_map(|piece| piece.expression) {
            check_syntax(&format!("`{{{expression}}}`"), expression)?;
        }
        let (kind, reply): (_, fn(Breakpoint) -> Reply) = match log {
            Some(_) => (BreakpointKind::Log, Reply::Log),
            None => (BreakpointKind::Break, Reply::Break),
        };
        let shown = Breakpoint {
            location: Some(location.to_string()),
            condition,
            text: log,
            ..self.breakpoints.blank(kind)
        };
        if let Location::Pc(pc) = *location {
            self.paused()?.inspector.check_pc(pc)?;
        }
        let mut entry = Entry::new(shown, Some(self.target(location)?));
        entry.bind_all(&self.sources.clone(), self.inspector()?)?;
        let kept = self.breakpoints.keep(entry);
        if kind == BreakpointKind::Log {
            self.list_past_hits(&kept);
        }
        Ok(reply(kept))
    }

    /// The source and line that a location names, be there a statement or not.
    fn line_at(&mut self, location: &Location) -> Answer<(SourceKey, u32)> {
        let sources = self.sources.clone();
        let files: Vec<_> = self.history.borrow().files().map(|it| it.id).collect();
        let place = match self.target(location)? {
            Target::Line {
                file: FilePattern::Loaded(key),
                line,
                ..
            } => return Ok((key, line)),
            Target::Line { file, line, .. } => {
                let scripts = files
                    .iter()
                    .map(|&id| sources.generated(id, Span::default()))
                    .map(|it| (it.key, it.source));
                let originals = files.iter().flat_map(|&id| sources.originals(id));
                let mut texts = scripts.chain(originals.map(|(_, key, text)| (key, text)));
                let found = texts.find(|(key, text)| file.matches(*key, text));
                let (key, _) = found.ok_or(format!("the file of {location} is not loaded"))?;
                return Ok((key, line));
            }
            Target::Pc { function, span, .. } => sources.place(function.source, span),
            Target::Function(name) => {
                let inspector = self.inspector()?;
                let mut named = files
                    .iter()
                    .flat_map(|&id| places::functions_named(&sources, inspector, id, &name));
                let (id, span) = named
                    .next()
                    .ok_or(format!("no function named `{name}` is loaded"))?;
                sources.place(id.source, span)
            }
        };
        Ok((place.key, place.line()))
    }

    fn list(&mut self, location: Option<Location>) -> Answer {
        let (id, named, first) = match (location, self.next_listed) {
            (None, Some((id, line))) => (id, line, line),
            (location, _) => {
                let (id, line) = self.line_at(&location.unwrap_or(Location::Here))?;
                (id, line, line.saturating_sub(LISTED_LINES / 2).max(1))
            }
        };
        let source = &self.sources.text(id)?;
        places::line_span(source, named)?;
        let places = self.selected().into_iter().flat_map(|it| {
            [Sources::place, Sources::generated]
                .map(|find| find(&self.sources, it.source().id, it.span()))
        });
        let current = places.filter(|it| it.key == id).map(|it| it.line()).last();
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

fn is_innermost(paused: &Paused, frame: &VirtualFrame) -> bool {
    paused
        .inspector
        .frames()
        .next()
        .is_some_and(|it| it.is_beside(frame))
}
