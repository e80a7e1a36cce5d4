//! The world of a replay, which reaches nothing outside.
//!
//! It is asked by a debugger's expressions, and by a run that `set` has led away from its recording. The nth time that
//! a question is put, it gets the nth answer that the recording has for it. Clocks go on when those run out.

use std::collections::VecDeque;
use std::time::{Instant, SystemTime};

use hotstep_engine::{HostError, Reply, Request};
use hotstep_trace::{Answer, Question};
use rustc_hash::FxHashMap;

use crate::questions::{self, ANY_BYTES, Form, READ, READ_FILE, READ_REST, WRITE};
use crate::tape::{Cursor, Position, Tape};

pub struct Sealed {
    /// The answers that are left for each question, with their counts. The last stays, with a count of zero.
    answers: FxHashMap<Question, VecDeque<(Answer, u64)>>,
    /// The latest of [`Question::Now`] and of [`Question::Elapsed`], and when each was given.
    clocks: [(f64, Instant); 2],
}

/// What is written does not matter, since it goes nowhere.
fn key(mut question: Question) -> Question {
    if let Question::System { verb, numbers, .. } = &mut question
        && verb == WRITE
    {
        numbers.truncate(1);
    }
    question
}

fn clock_index(question: &Question) -> Option<usize> {
    [Question::Now, Question::Elapsed]
        .iter()
        .position(|it| it == question)
}

impl Sealed {
    /// For a run that has had the inputs on `past`, up to `position`.
    pub fn new(recorded: &Tape, past: &Tape, position: Position) -> Sealed {
        let mut sealed = Sealed {
            answers: FxHashMap::default(),
            clocks: [(0.0, Instant::now()); 2],
        };
        // A run that never reads the date may as well be taking place now.
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let first = recorded.entries().find(|it| it.question == Question::Now);
        sealed.clocks[0].0 = match first.map(|it| it.answer) {
            Some(Answer::Number(time)) => time,
            _ => since_1970.as_millis() as f64,
        };
        for entry in recorded.entries() {
            if !matches!(entry.question, Question::Output { .. }) {
                let answers = sealed.answers.entry(key(entry.question)).or_default();
                answers.push_back((entry.answer, entry.count));
            }
        }
        let mut cursor = Cursor::new(past.clone(), Position::default());
        while let Some(entry) = cursor.peek().filter(|_| cursor.position < position) {
            let question = key(entry.question.clone());
            if let (Some(index), Answer::Number(time)) = (clock_index(&question), cursor.advance())
            {
                sealed.clocks[index].0 = time;
            }
            sealed.next(&question);
        }
        sealed
    }

    /// Also says whether the answer has not been given before.
    fn next(&mut self, question: &Question) -> Option<(Answer, bool)> {
        let answers = self.answers.get_mut(question)?;
        if answers.len() > 1 && answers[0].1 == 0 {
            answers.pop_front();
        }
        let (answer, left) = answers.front_mut()?;
        let is_new = *left > 0;
        *left -= u64::from(is_new);
        Some((answer.clone(), is_new))
    }

    fn time(&mut self, question: Question) -> f64 {
        let recorded = self.next(&question);
        let (latest, at) = &mut self.clocks[clock_index(&question).expect("it is a clock")];
        let passed = std::mem::replace(at, Instant::now()).elapsed();
        *latest = match recorded {
            Some((Answer::Number(time), true)) => latest.max(time),
            _ => *latest + passed.as_secs_f64() * 1000.0,
        };
        *latest
    }

    fn answer(&mut self, (question, form): (Question, Form)) -> Result<Reply, HostError> {
        let is_stream =
            matches!(&question, Question::System { verb, .. } if verb == READ || verb == READ_REST);
        match self.next(&key(question)) {
            Some((_, false)) if is_stream => Ok(Reply::Bytes(Vec::new())),
            Some((answer, _))
                if form.admits(&answer) || matches!(answer, Answer::Failed { .. }) =>
            {
                questions::reply(answer)
            }
            _ if matches!(form, Form::TextOrDone | Form::ListOrDone) => Ok(Reply::Done),
            _ => Err(HostError {
                code: "EPERM".to_owned(),
                message: "not in the recording, and a replay reaches nothing else".to_owned(),
            }),
        }
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply, HostError> {
        match *request {
            Request::Elapsed => Ok(Reply::Number(self.time(Question::Elapsed))),
            Request::Sleep { milliseconds } => {
                for (latest, _) in &mut self.clocks {
                    *latest += milliseconds as f64;
                }
                Ok(Reply::Done)
            }
            // A read then finds what the recording has, or the end.
            Request::AwaitInput { .. } => Ok(Reply::Number(1.0)),
            _ => self.answer(questions::question(request)),
        }
    }

    pub fn now(&mut self) -> f64 {
        self.time(Question::Now).floor()
    }

    /// That of the nearest instant that the recording asked about, or else UTC's.
    pub fn time_zone_offset(&self, utc: f64) -> f64 {
        let known = self
            .answers
            .iter()
            .filter_map(|it| match (it.0, it.1.front()?) {
                (&Question::ZoneOffset(at), &(Answer::Number(offset), _)) => {
                    Some(((f64::from_bits(at) - utc).abs(), offset))
                }
                _ => None,
            });
        let nearest = known.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        nearest.map_or(0.0, |(_, offset)| offset)
    }

    pub fn random_seed(&mut self) -> u64 {
        match self.next(&Question::Seed) {
            Some((Answer::Integers(seed), _)) if !seed.is_empty() => seed[0],
            _ => self.clocks[0].0.to_bits(),
        }
    }

    pub fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        match self.answer((questions::system(READ_FILE, &[path], &[]), ANY_BYTES))? {
            Reply::Bytes(bytes) => Ok(bytes),
            other => unreachable!("{other:?} does not have the form of a file"),
        }
    }
}
