//! The director's answers to the user's commands.

use std::io;
use std::path::PathBuf;

use hotstep_messages::{
    Bookmark, Destination, Event, Hit, Message, Moment, Phase, Reply, TimeCommand,
};
use hotstep_replay::{Finish, header, save};
use hotstep_trace::Tick;

use super::Director;
use super::protocol::{Errand, Finding, Order, Report, Request};
use crate::process::signals;
use crate::script::SavedPlan;

type Answer<T> = Result<T, String>;

impl Director {
    /// Gives the order for the process that asked, unless another has taken its place.
    pub fn answer(&mut self, request: Request) -> Option<Order> {
        let Request {
            command,
            is_aside,
            number,
            now,
            place,
            mut plan,
            wanted,
        } = request;
        signals::set_command_number(number);
        let reply = match command {
            TimeCommand::Reverse(_) => {
                let place = self.search_back(&wanted, now, &mut plan);
                Err(place.and_then(|place| self.land(place, &mut plan)).err()?)
            }
            TimeCommand::Goto(destination) => {
                let place = self.locate(destination);
                Err(place.and_then(|place| self.land(place, &mut plan)).err()?)
            }
            TimeCommand::Bookmark(name) => Ok(self.bookmark(name, now, place)),
            TimeCommand::Bookmarks => Ok(Reply::Bookmarks {
                bookmarks: self.annals.bookmarks.clone(),
            }),
            TimeCommand::Hits(_) => {
                let last = if is_aside { now } else { self.annals.frontier };
                // A hit at that very statement counts.
                let until = last.max(Moment {
                    phase: Phase::Instruction,
                    ..last
                });
                self.list_hits(&plan, until)
            }
            TimeCommand::Timeline => Ok(Reply::Timeline(self.annals.timeline(now))),
            TimeCommand::Save(path) => self.save(path),
        };
        match reply {
            Ok(_) if is_aside => {}
            Err(why) if is_aside => self.tell(&Message::Event(Event::Notice {
                text: format!("Its past hits are not all listed: {why}"),
            })),
            reply => self.tell(&reply.into()),
        }
        Some(Order::Stay)
    }

    /// `None` is the start.
    fn locate(&mut self, destination: Destination) -> Answer<Option<Finding>> {
        let (annals, recording) = (&self.annals, self.shared.launch.recording.as_deref());
        let so_far = if annals.finish.is_some() {
            ""
        } else {
            " so far"
        };
        let moment = match destination {
            Destination::Start => return Ok(None),
            Destination::End => annals.frontier,
            Destination::Moment(moment) if moment > annals.frontier => {
                return Err(format!(
                    "the run{so_far} ends before that, at {}",
                    annals.frontier
                ));
            }
            Destination::Moment(moment) => moment,
            Destination::Bookmark(name) => {
                let found = annals.bookmarks.iter().find(|it| it.name == name);
                let missing = || {
                    format!("`{name}` is no moment and no bookmark; `info bookmarks` lists those")
                };
                found.ok_or_else(missing)?.moment
            }
            Destination::Hit(number) => {
                *(annals.hits.get(number as usize - 1)).ok_or_else(|| {
                    format!(
                        "there is no hit {number}: `hits` has listed {}",
                        annals.hits.len()
                    )
                })?
            }
            Destination::Deopt(number) => {
                let tick = annals
                    .decisions
                    .tick_of_deopt(number as usize - 1)
                    .map(|it| it.0);
                let count = annals.decisions.deopt_count();
                let missing =
                    format!("there is no deopt {number}: the run has had {count}{so_far}");
                let found = match recording.is_some_and(|it| !it.binds_the_jit())
                    && annals.finish.is_some()
                {
                    true => self.find_deopt(number, None)?,
                    false if tick.is_some() => self.find_deopt(number, tick)?,
                    false => None,
                };
                return found.ok_or(missing).map(Some);
            }
        };
        Ok(Some(moment.into()))
    }

    fn bookmark(&mut self, name: Option<String>, moment: Moment, place: String) -> Reply {
        let bookmarks = &mut self.annals.bookmarks;
        let is_free = |name: &String| bookmarks.iter().all(|it| it.name != *name);
        let name = name.or_else(|| (1..).map(|number| format!("b{number}")).find(is_free));
        let bookmark = Bookmark {
            name: name.expect("some number is free"),
            moment,
            place,
        };
        bookmarks.retain(|it| it.name != bookmark.name);
        let index = bookmarks.partition_point(|it| it.moment <= moment);
        bookmarks.insert(index, bookmark.clone());
        Reply::Bookmark(bookmark)
    }

    fn list_hits(&mut self, plan: &SavedPlan, until: Moment) -> Answer<Reply> {
        self.annals.hits.clear();
        let job = self.job(Errand::Hits { until }, Some(plan), 0);
        let mut runner = self.spawn(None, job)?;
        while let Report::Hit(moment, text) = self.hear(&mut runner)? {
            self.annals.hits.push(moment);
            let hit = self.annals.hits.len() as u64;
            let hit = Some(Hit { hit, moment });
            self.tell(&Message::Event(Event::Log { text, hit }));
        }
        let count = self.annals.hits.len() as u64;
        Ok(Reply::Hits { count })
    }

    fn save(&self, path: Option<String>) -> Answer<Reply> {
        let (launch, annals) = (&self.shared.launch, &self.annals);
        let header = match launch.recording.as_deref() {
            Some(recording) => recording.header.clone(),
            None => header(launch.build, &launch.program, &launch.options),
        };
        let write = || -> io::Result<PathBuf> {
            let (file, path) = match &path {
                Some(path) => (hotstep_trace::create(path.as_ref())?, path.into()),
                None => hotstep_trace::create_new("".as_ref(), launch.program.path().as_ref())?,
            };
            let end = (
                Tick(annals.frontier.tick),
                annals.finish.unwrap_or(Finish::Cut),
            );
            save(file, header, &self.shared.tape, annals.records(), end).map(|()| path)
        };
        let written = write().map_err(|error| {
            format!(
                "cannot write {}: {error}",
                path.as_deref().unwrap_or("a trace in the current folder")
            )
        });
        let path = written?.to_string_lossy().into_owned();
        Ok(Reply::Save { path })
    }
}
