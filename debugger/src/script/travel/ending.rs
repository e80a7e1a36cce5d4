//! The end of a run, or of what is known of it. The user can still go back from there.

use hotstep_engine::Inspector;
use hotstep_messages::{Event, Exit, Phase, StopReason};
use hotstep_replay::{Halt, Played};
use hotstep_trace::Tick;

use crate::process;
use crate::script::commands::Dialogue;
use crate::script::foresight::Fate;
use crate::script::moments::moment_at;
use crate::script::stepping::visible_frames;
use crate::script::stops::Debugger;
use crate::script::triggers::Cause;

impl Debugger {
    /// For a script that has run to its end.
    pub(in crate::script) fn end(&self, inspector: &mut Inspector, status: i32) -> ! {
        self.link.end_trial(Fate::Handled);
        let (log, tick) = (&self.link.log, Tick(inspector.clock()));
        self.heed(log.judge(tick, None));
        if let Some(halt) = log.journal.check_end(tick) {
            self.halt(inspector, halt);
        }
        let recording = log.shared.launch.recording.as_deref();
        let played = recording.filter(|_| log.is_bound_to_recording());
        let played = played.map_or(Played { status, note: None }, |it| {
            Played::ended(it, tick, status)
        });
        self.linger(inspector, Some(status), played)
    }

    /// For a replay that cannot go on.
    pub(in crate::script) fn halt(&self, inspector: &mut Inspector, halt: Halt) -> ! {
        self.link.end_trial(Fate::Unknown);
        let played = match self.link.log.shared.launch.recording.as_deref() {
            Some(recording) => Played::halted(recording, Tick(inspector.clock()), halt),
            None => Played {
                status: 1,
                note: Some(halt.to_string()),
            },
        };
        self.linger(inspector, None, played)
    }

    /// `status` is the script's, if it has ended by itself.
    fn linger(&self, inspector: &mut Inspector, status: Option<i32>, played: Played) -> ! {
        // The system keeps only the low byte of a status.
        let (note, code) = (played.note, played.status & 0xff);
        let Some(mut plan) = self.plan() else {
            // It has come to this inside an expression of the user's.
            eprintln!("hotstep: {}", note.unwrap_or_default());
            process::exit(1);
        };
        self.embark(&mut plan, inspector);
        let (log, now) = (&self.link.log, moment_at(inspector, Phase::End));
        let mut cause = Cause {
            note,
            code: Some(code),
            ..StopReason::End.into()
        };
        let is_visited = self.has_arrived(&mut plan, inspector, Phase::End);
        self.intercept(&mut plan, inspector, now, &mut cause);
        if status.is_some() {
            log.journal.flush();
            log.tell(|news| (news.reached, news.status) = (Some(now), status));
        }
        let is_live = log.shared.launch.recording.is_none();
        loop {
            match status {
                None if visible_frames(inspector).next().is_some() => {
                    self.stop(&mut plan, inspector, cause.clone(), Phase::End);
                    continue;
                }
                Some(_) if is_live && !is_visited => {
                    self.link
                        .announce(Event::Exited(Exit { code, signal: None }));
                }
                _ => self.announce_stop(None, inspector, cause.clone(), now, Vec::new()),
            }
            let dialogue = Dialogue::new(&self.link, &self.history, &mut plan.breakpoints, None);
            dialogue.after_end(inspector).until_resumed();
        }
    }
}
