//! What the user has done to the screen: focus, scrolling, the overlay and the command line.

use ratatui::layout::Size;

use crate::log::Log;
use crate::prompt::Prompt;
use crate::theme;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Source,
    Code,
    Console,
    Frame,
    Stack,
    Events,
}

impl Pane {
    pub const ALL: [Pane; 6] = [
        Pane::Source,
        Pane::Code,
        Pane::Console,
        Pane::Frame,
        Pane::Stack,
        Pane::Events,
    ];
}

/// Moves are made without looking at the content. Drawing, which knows it, brings them back within bounds.
#[derive(Clone, Copy, Default)]
pub struct Scroll {
    /// Rows below where the pane rests: the frame's line, the pc, the end of a log, or else the top.
    pub down: isize,
    pub right: usize,
    /// The room that the pane had when it was last drawn.
    pub size: Size,
}

impl Scroll {
    /// The row, of `count`, that is [`Self::down`] from `rest`.
    pub fn row(&mut self, rest: usize, count: usize) -> usize {
        let row = rest
            .saturating_add_signed(self.down)
            .min(count.saturating_sub(1));
        self.down = row as isize - rest as isize;
        row
    }

    /// The first row to show of `count`, which is `rest` until the user scrolls.
    pub fn top(&mut self, rest: usize, count: usize) -> usize {
        let last_top = count.saturating_sub(self.size.height.into());
        self.row(rest.min(last_top), last_top + 1)
    }
}

/// Text that covers the panes until a key closes it.
pub struct Overlay {
    pub title: &'static str,
    pub text: Log,
    pub scroll: Scroll,
}

impl Overlay {
    pub fn new(title: &'static str, lines: &str) -> Overlay {
        let mut text = Log::default();
        text.push(lines, theme::PLAIN);
        let scroll = Scroll {
            down: isize::MIN,
            ..Scroll::default()
        };
        Overlay {
            title,
            text,
            scroll,
        }
    }
}

#[derive(Default)]
pub struct View {
    pub focus: Pane,
    /// The focused pane has the whole screen.
    pub zoomed: bool,
    pub overlay: Option<Overlay>,
    pub prompt: Prompt,
    /// The first line of the source pane, from 0. It moves only to keep the cursor in sight.
    pub source_top: usize,
    /// The source pane must bring the frame's span into sight.
    pub must_follow: bool,
    scrolls: [Scroll; Pane::ALL.len()],
}

impl View {
    pub fn scroll(&mut self, pane: Pane) -> &mut Scroll {
        &mut self.scrolls[pane as usize]
    }

    pub fn cycle_focus(&mut self, by: isize) {
        let index = (self.focus as isize + by).rem_euclid(Pane::ALL.len() as isize);
        self.focus = Pane::ALL[index as usize];
    }

    /// Turns the panes that show a frame back to where that frame is.
    pub fn follow(&mut self) {
        for pane in [Pane::Source, Pane::Code, Pane::Frame, Pane::Stack] {
            self.scroll(pane).down = 0;
        }
        self.must_follow = true;
    }

    /// Shows an answer, over the panes if the console is too small for it.
    pub fn show_answer(&mut self, text: &str) {
        let console = self.scroll(Pane::Console);
        console.down = 0;
        if text.lines().count() > console.size.height.max(1).into() {
            self.overlay = Some(Overlay::new("Answer", text));
        }
    }
}
