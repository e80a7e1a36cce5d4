//! What the user has done to the screen: focus, cursors, open variables, the overlay and the command line.

use std::collections::HashSet;

use hotstep_messages::{Aspect, Command, Location, Message, Reply, address};
use ratatui::layout::Rect;

use crate::list::List;
use crate::model::{Change, Model};
use crate::panes::source::SourceView;
use crate::panes::timeline::TimelineView;
use crate::place::{Place, Point};
use crate::prompt::Prompt;
use crate::text::wrap;

/// How many of a frame's slots are fetched at a time.
pub const SLOTS_PER_PAGE: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Source,
    Code,
    Ir,
    Function,
    Output,
    Variables,
    Registers,
    Stack,
    Breakpoints,
    Events,
    Hits,
    Timeline,
}

impl Pane {
    pub const ALL: [Pane; 12] = [
        Pane::Source,
        Pane::Code,
        Pane::Ir,
        Pane::Function,
        Pane::Output,
        Pane::Variables,
        Pane::Registers,
        Pane::Stack,
        Pane::Breakpoints,
        Pane::Events,
        Pane::Hits,
        Pane::Timeline,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Pane::Source => "Source",
            Pane::Code => "Code",
            Pane::Ir => "IR",
            Pane::Function => "JIT",
            Pane::Output => "Output",
            Pane::Variables => "Frame",
            Pane::Registers => "Registers",
            Pane::Stack => "Stack",
            Pane::Breakpoints => "Breakpoints",
            Pane::Events => "JIT events",
            Pane::Hits => "Hits",
            Pane::Timeline => "Timeline",
        }
    }

    /// Its name while another pane has its place.
    pub fn tab(self) -> &'static str {
        match self {
            Pane::Registers => "Regs",
            Pane::Breakpoints => "Breaks",
            _ => self.name(),
        }
    }

    pub fn key(self) -> char {
        char::from(b"1234567890Ht"[self as usize])
    }

    /// Whether it grows at its end, which it shows unless it has the keys.
    pub fn is_log(self) -> bool {
        matches!(self, Pane::Output | Pane::Events)
    }
}

/// What the machine code is shown around.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Anchor {
    #[default]
    Pc,
    /// The instructions of what the source's cursor is on.
    Cursor,
    Address(u64),
}

/// What covers the panes until a key closes it.
pub enum Cover {
    Help,
    Answer(String),
    /// The optimized frame of a deopt, beside the baseline frames that it becomes.
    Landing,
}

/// What a part of the screen does when it is clicked.
#[derive(Clone, Copy)]
pub enum Target {
    Tab(Pane),
    Body(Pane),
    Overlay,
    Key(char),
}

#[derive(Default)]
pub struct View {
    pub focus: Pane,
    /// The focused pane has the whole screen.
    pub zoomed: bool,
    /// Panes that have had the focus, the latest last. Of those that share a place, the latest is shown.
    pub raised: Vec<Pane>,
    pub cover: Option<Cover>,
    /// The rows of the cover, or of a picker.
    pub overlay: List,
    pub prompt: Prompt,
    pub source: SourceView,
    pub timeline: TimelineView,
    pub anchor: Anchor,
    /// The function that the IR and JIT panes are about; without one, the selected frame's.
    pub studied: Option<Location>,
    /// What the IR pane lists; without a choice, the graph of an optimized frame and the bytecode of any other.
    pub stage: Option<Aspect>,
    pub opened: HashSet<Vec<String>>,
    pub more_slots: usize,
    pub sought: String,
    /// Why the last key did nothing.
    pub complaint: Option<String>,
    /// As last drawn. A later one lies over an earlier.
    pub targets: Vec<(Rect, Target)>,
    lists: [List; Pane::ALL.len()],
}

/// Whether the screen answers a command by turning a pane to it.
pub fn has_pane(reply: &Reply) -> bool {
    matches!(
        reply,
        Reply::List { .. }
            | Reply::Disasm { .. }
            | Reply::Bytecode(_)
            | Reply::Ir(_)
            | Reply::Function(_)
            | Reply::Landing { .. }
            | Reply::Timeline(_)
    )
}

impl View {
    pub fn list(&self, pane: Pane) -> &List {
        &self.lists[pane as usize]
    }

    pub fn list_mut(&mut self, pane: Pane) -> &mut List {
        &mut self.lists[pane as usize]
    }

    fn raise(&mut self, pane: Pane) {
        self.raised.retain(|&it| it != pane);
        self.raised.push(pane);
    }

    pub fn focus_on(&mut self, pane: Pane) {
        if self.focus.is_log() && self.focus != pane {
            self.list_mut(self.focus).rewind();
        }
        self.raise(pane);
        self.focus = pane;
    }

    /// Moves among the panes that are in sight; among all, if only one is.
    pub fn cycle_focus(&mut self, by: isize) {
        let is_shown = |&pane: &Pane| self.is_shown(pane);
        let shown: Vec<_> = Pane::ALL.into_iter().filter(is_shown).collect();
        let panes = if shown.len() > 1 {
            &shown[..]
        } else {
            &Pane::ALL
        };
        let index = panes.iter().position(|&it| it == self.focus).unwrap_or(0);
        self.focus_on(panes[(index as isize + by).rem_euclid(panes.len() as isize) as usize]);
    }

    pub fn cover_with(&mut self, cover: Cover) {
        (self.cover, self.overlay) = (Some(cover), List::default());
    }

    pub fn dismiss(&mut self) {
        self.prompt.close();
        self.cover = None;
    }

    /// Turns the panes that show a frame back to where that frame is.
    pub fn follow(&mut self, model: &Model) {
        self.timeline.rewind();
        for pane in [Pane::Code, Pane::Ir, Pane::Stack, Pane::Hits] {
            self.list_mut(pane).rewind();
        }
        (self.anchor, self.studied) = (Anchor::Pc, None);
        if let Some(frame) = model.frame() {
            self.source.show(&frame.into());
        }
    }

    /// Turns the panes that show code to what the source's cursor is on.
    pub fn follow_cursor(&mut self) {
        for pane in [Pane::Code, Pane::Ir] {
            self.list_mut(pane).rewind();
        }
        (self.anchor, self.studied) = (Anchor::Cursor, self.source.location());
    }

    pub fn go_to(&mut self, place: &Place) {
        self.source.show(place);
        self.focus_on(Pane::Source);
        self.follow_cursor();
    }

    pub fn show_code_at(&mut self, address: u64) {
        self.anchor = Anchor::Address(address);
        self.list_mut(Pane::Code).rewind();
        self.focus_on(Pane::Code);
    }

    pub fn react(&mut self, change: Change, model: &Model) {
        match change {
            Change::Unseen | Change::Data => {}
            Change::FirstHit => {
                *self.list_mut(Pane::Hits) = List::default();
                self.focus_on(Pane::Hits);
            }
            Change::Moved => {
                self.cover.take_if(|it| matches!(it, Cover::Answer(_)));
                self.follow(model);
            }
            Change::Failed(why) => self.complaint = Some(why),
            Change::Answered(answer) => self.show_answer(answer.0, answer.1),
        }
    }

    /// Before the first drawing nothing does, as the commands given at the start are not waited for.
    fn overflows_output(&self, text: &str) -> bool {
        let room = self.list(Pane::Output).area;
        let rows = text.lines().map(|line| wrap(line, room.width.into()).len());
        let is_hidden = !self.is_shown(Pane::Output);
        !self.targets.is_empty() && (is_hidden || rows.sum::<usize>() > room.height.into())
    }

    fn is_shown(&self, pane: Pane) -> bool {
        let mut targets = self.targets.iter();
        targets.any(|(_, it)| matches!(it, Target::Body(shown) if *shown == pane))
    }

    fn show_answer(&mut self, command: Command, reply: Reply) {
        match (command, reply) {
            (_, Reply::Landing { .. }) => self.cover_with(Cover::Landing),
            (_, Reply::Timeline(_)) => self.focus_on(Pane::Timeline),
            (_, Reply::Hits { .. } | Reply::Delete { .. }) => {}
            (_, Reply::Disasm { lines, .. }) => {
                let current = lines.iter().filter(|it| it.current);
                let first = current
                    .chain(&lines)
                    .find_map(|it| address(it.address.as_ref()?).ok());
                first.inspect(|&first| self.show_code_at(first));
            }
            (Command::Study(location, aspect), _) => {
                let pane = if aspect == Aspect::Summary {
                    Pane::Function
                } else {
                    Pane::Ir
                };
                self.studied = Some(location);
                self.stage = Some(aspect)
                    .filter(|_| pane == Pane::Ir)
                    .or(self.stage.take());
                self.list_mut(pane).rewind();
                self.focus_on(pane);
            }
            (command, Reply::List { file, lines }) => {
                let line = match command {
                    Command::List(Some(Location::Line { line, .. })) => Some(line),
                    _ => lines.get(lines.len() / 2).map(|it| it.line),
                };
                self.source.seek(file, Point::start_of(line.unwrap_or(1)));
                self.focus_on(Pane::Source);
            }
            (_, reply) => {
                // An answer that does not fit the output's pane covers the others.
                let text = Message::Reply(reply).text();
                if self.overflows_output(&text) {
                    self.cover_with(Cover::Answer(text));
                }
            }
        }
    }
}
