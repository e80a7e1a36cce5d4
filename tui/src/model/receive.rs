//! Takes in the session's messages, and says what each changes for the view.

use hotstep_messages::{
    Command, Event, Found, Message, Motion, Reply, Stop, StopReason, Stream, Survey,
};

use super::{Asker, Change, Model, State, edits_breakpoints};
use crate::theme;

const KEPT_EVENTS: usize = 5000;
const KEPT_HITS: usize = 100_000;

impl Model {
    pub fn receive(&mut self, message: Message) -> Change {
        let asked = self.in_progress.take_if(|_| message.ends_command());
        if matches!(
            (&asked, &message),
            (
                Some((Command::Time(_), ..)),
                Message::Event(Event::Stopped(_))
            )
        ) {
            // The events that were heard on the way here belong to another time.
            self.queue
                .push_front((Ok(Command::Survey(Survey::Events)), Asker::Pane));
        }
        let answer = match message {
            Message::Event(event) => return self.note(event),
            Message::Reply(reply) => Ok(reply),
            Message::Error { error } => Err(error),
        };
        let (command, asker, _) = asked.expect("an answer is to a command");
        if matches!(asker, Asker::Pane | Asker::ReadAhead) {
            let is_unseen = asker == Asker::ReadAhead
                && matches!(command, Command::Survey(_))
                && !self.has_wants();
            self.keep(command, answer);
            return if is_unseen {
                Change::Unseen
            } else {
                Change::Data
            };
        }
        self.forget_answers();
        match answer {
            Ok(reply) => self.learn(command, reply, asker),
            Err(error) if asker == Asker::Prompt => {
                self.complain(&error);
                Change::Data
            }
            Err(error) => Change::Failed(error),
        }
    }

    fn note(&mut self, event: Event) -> Change {
        match event {
            Event::Output {
                stream: Stream::Stdout,
                text,
            } => self.console.append(&text, theme::PLAIN),
            Event::Output {
                stream: Stream::Stderr,
                text,
            } => self.console.append(&text, theme::ERROR),
            Event::Log {
                text,
                hit: Some(hit),
            } => {
                self.hits.truncate((hit.hit as usize).saturating_sub(1));
                self.hits
                    .extend((self.hits.len() < KEPT_HITS).then_some((hit, text)));
                self.hit_count = hit.hit;
                if hit.hit == 1 {
                    return Change::FirstHit;
                }
            }
            Event::Log { text, .. } | Event::Notice { text } => {
                self.console.push(&text, theme::NOTICE)
            }
            Event::Jit(event) => {
                self.events.push_back(event);
                self.events
                    .drain(..self.events.len().saturating_sub(KEPT_EVENTS));
            }
            Event::Stopped(stop) => return self.arrive(stop),
            Event::Exited(exit) => {
                self.console.push(&exit.to_string(), theme::NOTICE);
                self.state = State::Ended(exit);
                self.end_motion();
            }
        }
        Change::Data
    }

    fn end_motion(&mut self) {
        (self.earlier, self.is_pausing) = (self.forget_answers(), false);
        if let Some(id) = self.temporary.take() {
            self.queue
                .push_front((Ok(Command::Delete(vec![id])), Asker::Temporary));
        }
    }

    fn arrive(&mut self, mut stop: Box<Stop>) -> Change {
        if self.is_pausing && stop.reason == StopReason::Interrupt {
            self.is_pausing = false;
            let edits = self
                .queue
                .iter()
                .take_while(|(it, _)| it.as_ref().is_ok_and(edits_breakpoints));
            self.queue.insert(
                edits.count(),
                (Ok(Command::Resume(Motion::Proceed)), Asker::Key),
            );
            return Change::Data;
        }
        if stop.reason == StopReason::Entry {
            // After a restart, the files may have changed, and their keys too.
            self.documents.clear();
            self.is_live = true;
            self.events.clear();
        }
        if stop.breakpoint.is_some() && stop.breakpoint == self.temporary {
            (stop.reason, stop.breakpoint) = (StopReason::Step, None);
        }
        self.end_motion();
        let before = std::mem::replace(&mut self.selection, stop.frame.clone().map(|it| (0, it)));
        if before.map(|(_, it)| it.function).as_ref() != stop.frame.as_ref().map(|it| &it.function)
        {
            self.earlier.clear();
        }
        self.state = State::Stopped(stop);
        Change::Moved
    }

    fn learn(&mut self, command: Command, reply: Reply, asker: Asker) -> Change {
        match reply {
            Reply::Quit => self.has_quit = true,
            Reply::Frame { index, frame, .. }
            | Reply::Survey {
                found: Found::Select(index, frame),
            } => {
                self.selection = Some((index, frame));
                self.earlier.clear();
                return Change::Moved;
            }
            Reply::Break(set) if asker == Asker::Temporary => {
                self.temporary = Some(set.id);
                self.queue
                    .push_front((Ok(Command::Resume(Motion::Continue)), Asker::Key));
            }
            _ if asker == Asker::Temporary => {}
            reply => {
                match reply {
                    // In the new future, the key of an `eval` may stand for another text.
                    Reply::Set { .. } => {
                        self.documents.retain(|file, _| file.path.starts_with('/'))
                    }
                    Reply::Hits { count: 0 } => (self.hits, self.hit_count) = (Vec::new(), 0),
                    _ => {}
                }
                if !crate::view::has_pane(&reply) {
                    self.console
                        .push(&Message::Reply(reply.clone()).text(), theme::NOTICE);
                }
                if asker == Asker::Prompt {
                    return Change::Answered(Box::new((command, reply)));
                }
            }
        }
        Change::Data
    }
}
