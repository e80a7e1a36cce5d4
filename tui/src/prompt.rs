//! The command line: editing, history, and completion of command names.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

#[derive(Default)]
pub struct Prompt {
    /// Present while the command line has the keys.
    pub input: Option<Input>,
    history: Vec<String>,
    /// The entry of the history that is shown; its length for a new line.
    recalled: usize,
}

impl Prompt {
    pub fn open(&mut self, start: &str) {
        self.input = Some(Input::new(start.to_owned()));
        self.recalled = self.history.len();
    }

    /// Returns the line when it is entered.
    pub fn press(&mut self, key: KeyEvent) -> Option<String> {
        let input = self.input.as_mut()?;
        match key.code {
            KeyCode::Enter => {
                let line = input.value().trim().to_owned();
                self.input = None;
                if !line.is_empty() && self.history.last() != Some(&line) {
                    self.history.push(line.clone());
                }
                return Some(line);
            }
            KeyCode::Esc => self.input = None,
            KeyCode::Up => self.recall(self.recalled.saturating_sub(1)),
            KeyCode::Down => self.recall(self.history.len().min(self.recalled + 1)),
            KeyCode::Tab => {
                if let [name] = hotstep_messages::complete(input.value())[..] {
                    *input = Input::new(format!("{name} "));
                }
            }
            _ => {
                input.handle_event(&Event::Key(key));
            }
        }
        None
    }

    fn recall(&mut self, index: usize) {
        self.input = Some(Input::new(
            self.history.get(index).cloned().unwrap_or_default(),
        ));
        self.recalled = index;
    }
}
