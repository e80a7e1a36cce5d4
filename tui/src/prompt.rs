//! The last row while it takes text: a command, something to find, or what a picker's rows must match.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use crate::complete::Completions;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Command,
    Search,
    File,
    Function,
}

impl Purpose {
    pub fn label(self) -> &'static str {
        match self {
            Purpose::Command => ":",
            Purpose::Search => "/",
            Purpose::File => "file: ",
            Purpose::Function => "function: ",
        }
    }

    pub fn is_picker(self) -> bool {
        matches!(self, Purpose::File | Purpose::Function)
    }
}

#[derive(Default)]
pub enum Menu {
    #[default]
    Closed,
    /// Tab has been pressed, and the words are on their way.
    Wanted,
    /// With the word that stands in the line, if one does.
    Open(Completions, Option<usize>),
}

#[derive(Default)]
pub struct Prompt {
    /// Present while it has the keys.
    pub input: Option<Input>,
    pub purpose: Purpose,
    pub menu: Menu,
    history: Vec<(Purpose, String)>,
    /// The entry of the history that is shown, and what was typed before it was recalled.
    recalled: Option<(usize, String)>,
}

impl Prompt {
    pub fn open(&mut self, purpose: Purpose, start: &str) {
        self.close();
        (self.purpose, self.input) = (purpose, Some(Input::new(start.to_owned())));
    }

    pub fn close(&mut self) {
        (self.input, self.menu, self.recalled) = (None, Menu::Closed, None);
    }

    /// What has been typed, if it is open for that purpose.
    pub fn text_for(&self, purpose: Purpose) -> Option<&str> {
        let input = self.input.as_ref().filter(|_| self.purpose == purpose);
        input.map(Input::value)
    }

    pub fn is_picking(&self) -> bool {
        self.input.is_some() && self.purpose.is_picker()
    }

    pub fn before_cursor(&self) -> String {
        let chars = self
            .input
            .iter()
            .flat_map(|it| it.value().chars().take(it.cursor()));
        chars.collect()
    }

    /// Returns the line when it is entered.
    pub fn press(&mut self, key: KeyEvent) -> Option<String> {
        let (menu, recalled) = (std::mem::take(&mut self.menu), self.recalled.take());
        let input = self.input.as_mut()?;
        match (key.code, menu) {
            (KeyCode::Enter, _) => {
                let entry = (self.purpose, input.value().to_owned());
                self.close();
                self.history.retain(|it| *it != entry);
                self.history
                    .extend((!entry.1.trim().is_empty()).then(|| entry.clone()));
                return Some(entry.1);
            }
            (KeyCode::Tab | KeyCode::BackTab, Menu::Open(found, chosen)) => {
                let count = found.words.len();
                let chosen = match key.code {
                    KeyCode::Tab => chosen.map_or(0, |it| (it + 1) % count),
                    _ => (chosen.unwrap_or(0) + count - 1) % count,
                };
                self.replace_from(found.start, &found.words[chosen]);
                self.menu = Menu::Open(found, Some(chosen));
            }
            (KeyCode::Tab, _) if self.purpose == Purpose::Command => self.menu = Menu::Wanted,
            (KeyCode::Esc, Menu::Open(..)) | (KeyCode::Tab, _) => {}
            (KeyCode::Esc, _) => self.close(),
            (KeyCode::Backspace, _) if input.value().is_empty() => self.close(),
            (KeyCode::Up | KeyCode::Down, _) => self.recall(recalled, key.code == KeyCode::Up),
            _ => _ = input.handle_event(&Event::Key(key)),
        }
        None
    }

    /// Inserts text, on one line.
    pub fn paste(&mut self, text: &str) {
        let line = text
            .trim_end_matches(['\r', '\n'])
            .replace(['\r', '\n'], " ");
        self.replace_from(self.before_cursor().len(), &line);
    }

    /// Takes the words that Tab asked for, and goes on as far as they agree.
    pub fn offer(&mut self, found: Completions) {
        self.menu = Menu::Closed;
        let Some(first) = found.words.first() else {
            return;
        };
        let mut shared = first.clone();
        while !found.words.iter().all(|word| word.starts_with(&shared)) {
            shared.pop();
        }
        self.replace_from(found.start, &shared);
        if found.words.len() > 1 {
            self.menu = Menu::Open(found, None);
        }
    }

    /// Replaces what lies between a byte and the cursor.
    fn replace_from(&mut self, start: usize, text: &str) {
        let before = self.before_cursor();
        if let Some(input) = &mut self.input {
            let head = format!("{}{text}", &before[..start]);
            *input = Input::new(format!("{head}{}", &input.value()[before.len()..]));
            input.handle(InputRequest::SetCursor(head.chars().count()));
        }
    }

    /// Goes to the nearest entry that starts with what was typed.
    fn recall(&mut self, recalled: Option<(usize, String)>, is_older: bool) {
        let (from, typed) = recalled.unwrap_or_else(|| (self.history.len(), self.before_cursor()));
        let fits = |&index: &usize| {
            let (purpose, line) = &self.history[index];
            *purpose == self.purpose && line.starts_with(&typed)
        };
        let index = match is_older {
            true => (0..from).rfind(fits).unwrap_or(from),
            false => (from + 1..self.history.len())
                .find(fits)
                .unwrap_or(self.history.len()),
        };
        let line = self.history.get(index).map_or(&typed, |(_, line)| line);
        self.input = Some(Input::new(line.clone()));
        self.recalled = Some((index, typed));
    }
}
