//! What the panes look up. Whatever is not known yet is noted as wanted, and fetched before the screen is shown.

use std::collections::HashSet;
use std::mem::take;

use hotstep_messages::{Breakpoint, Command, Found, Reply, Session, Survey, TimeCommand};

use super::{Answers, Asker, Model};
use crate::document::{Document, Line};
use crate::nearby;
use crate::place::File;

const TIMELINE: Command = Command::Time(TimeCommand::Timeline);
/// Browsing at one stop adds answers without end. Past this many, all go, and those in use are fetched again.
const KEPT_ANSWERS: usize = 2000;

impl Model {
    /// `None` until it has been fetched, which this sees to.
    pub fn answer(&self, question: Command) -> Option<&Result<Reply, String>> {
        let known = self.answers.iter().find(|(asked, _)| *asked == question);
        let mut wanted = self.wanted.borrow_mut();
        if known.is_none() && !wanted.contains(&question) {
            wanted.push_back(question);
        }
        known.map(|(_, answer)| answer)
    }

    pub fn reply(&self, question: Command) -> Option<&Reply> {
        self.answer(question)?.as_ref().ok()
    }

    pub fn survey(&self, question: Survey) -> Option<&Found> {
        match self.reply(Command::Survey(question))? {
            Reply::Survey { found } => Some(found),
            _ => None,
        }
    }

    /// What the last stop answered, if it was asked.
    pub fn earlier(&self, question: &Command) -> Option<&Reply> {
        let known = self.earlier.iter().find(|(asked, _)| asked == question);
        known?.1.as_ref().ok()
    }

    pub fn forget_wants(&self) {
        self.wanted.borrow_mut().clear();
    }

    /// Whether the drawing so far has lacked anything.
    pub fn has_wants(&self) -> bool {
        !self.wanted.borrow().is_empty()
    }

    pub fn breakpoints(&self) -> &[Breakpoint] {
        match self.reply(Command::Breakpoints) {
            Some(Reply::Breakpoints { breakpoints }) => breakpoints,
            _ => &[],
        }
    }

    pub fn loaded_files(&self) -> Vec<File> {
        let Some(Found::Files(files)) = self.survey(Survey::Files) else {
            return Vec::new();
        };
        let files = files.iter().map(|it| File {
            path: it.file.clone(),
            source: Some(it.source),
        });
        files.collect()
    }

    /// Those that are loaded, then those nearby, each with its path from the project's folder.
    pub fn files(&self) -> Vec<(String, File)> {
        let mut files = self.loaded_files();
        let Some(script) = files.first() else {
            return Vec::new();
        };
        let (root, nearby) = self.nearby.get_or_init(|| {
            let root = nearby::root(&script.path);
            let scripts = self.is_live.then(|| nearby::scripts(root.clone()));
            (root, scripts.unwrap_or_default())
        });
        let loaded: HashSet<_> = files.iter().map(|it| it.path.clone()).collect();
        let others = nearby.iter().filter(|&path| !loaded.contains(path));
        files.extend(others.map(|path| File {
            path: path.clone(),
            source: None,
        }));
        let root = format!("{}/", root.display());
        let short = |file: &File| {
            file.path
                .strip_prefix(&root)
                .unwrap_or(&file.path)
                .to_owned()
        };
        files.into_iter().map(|it| (short(&it), it)).collect()
    }

    pub fn document(&self, file: &File) -> Option<&Document> {
        self.documents.get(file)
    }

    /// As [`Self::answer`].
    pub fn line(&self, file: &File, number: u32) -> Option<&Line> {
        let document = self.document(file);
        let line = document.and_then(|it| it.line(number));
        if line.is_none() && document.is_none_or(|it| number <= it.line_count) {
            self.survey(Survey::Text(file.source?, Document::chunk_of(number)));
        }
        line
    }

    /// Reads a file that the script has not loaded.
    pub fn open(&mut self, file: &File) -> Result<(), String> {
        if file.source.is_none() {
            let bytes = std::fs::read(&file.path)
                .map_err(|error| format!("cannot read {}: {error}", file.path))?;
            let document = Document::whole(&String::from_utf8_lossy(&bytes));
            self.documents.insert(file.clone(), document);
        }
        Ok(())
    }

    /// Fetches more of a text, if the session has nothing else to do.
    pub fn read_ahead(&mut self, session: &mut dyn Session, file: Option<&File>) {
        let missing = file.and_then(|it| Some((it.source?, self.document(it)?.first_missing()?)));
        if let Some((source, line)) = missing.filter(|_| self.in_progress.is_none()) {
            let command = Command::Survey(Survey::Text(source, Document::chunk_of(line)));
            if self.answers.iter().all(|(asked, _)| *asked != command) {
                self.send(session, command, Asker::ReadAhead);
            }
        }
    }

    /// As [`Self::answer`], for when the timeline must not lag.
    pub fn want_timeline(&self) {
        if !self.is_timeline_fresh {
            self.answer(TIMELINE);
        }
    }

    /// Whether the timeline lags, and could be fetched now.
    pub fn owes_timeline(&self) -> bool {
        !self.is_timeline_fresh && self.in_progress.is_none()
    }

    pub fn read_timeline(&mut self, session: &mut dyn Session) {
        self.send(session, TIMELINE, Asker::ReadAhead);
    }

    pub(super) fn forget_answers(&mut self) -> Answers {
        self.forget_wants();
        self.is_timeline_fresh = false;
        take(&mut self.answers)
    }

    pub(super) fn keep(&mut self, command: Command, mut answer: Result<Reply, String>) {
        if self.answers.len() >= KEPT_ANSWERS {
            self.answers.clear();
        }
        self.is_timeline_fresh |= command == TIMELINE;
        match (&command, &mut answer) {
            (_, Ok(Reply::Timeline(timeline))) => self.timeline = Some(take(timeline)),
            (
                _,
                Ok(Reply::Survey {
                    found: Found::Events(events),
                }),
            ) => self.events = take(events).into(),
            (
                Command::Survey(Survey::Text(source, range)),
                Ok(Reply::Survey {
                    found:
                        Found::Text {
                            file,
                            lines,
                            line_count,
                        },
                }),
            ) => {
                let file = File {
                    path: take(file),
                    source: Some(*source),
                };
                let document = self.documents.entry(file).or_default();
                document.add(range.start, *line_count, take(lines));
            }
            _ => {}
        }
        self.answers.push((command, answer));
    }
}
