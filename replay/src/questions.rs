//! The engine's requests and replies in a trace's words. This is the only place where the two sets of types meet.
//!
//! The verbs, and the order of their names and numbers, are part of the file format.

use hotstep_engine::{Fact, Fd, FileRequest, HostError, ModuleFormat, Reply, Request, Target};
use hotstep_trace::{Answer, Item, Question};

pub const READ_FILE: &str = "read file";
pub const OPEN: &str = "open";
pub const CLOSE: &str = "close";
pub const READ: &str = "read";
pub const READ_REST: &str = "read rest";
pub const WRITE: &str = "write";
pub const CHANGE_FOLDER: &str = "change folder";
pub const UMASK: &str = "umask";
pub const VARIABLE: &str = "variable";
pub const VARIABLE_NAMES: &str = "variable names";
pub const LIST: &str = "list";
/// Stands for a number that was left out, such as a position in a file.
pub const NONE: u64 = u64::MAX;

const FORMATS: [(ModuleFormat, &str); 5] = [
    (ModuleFormat::CommonJs, "commonjs"),
    (ModuleFormat::Es, "module"),
    (ModuleFormat::Json, "json"),
    (ModuleFormat::Binary, "binary"),
    (ModuleFormat::Undecided, "undecided"),
];

pub fn system(verb: &str, names: &[&str], numbers: &[u64]) -> Question {
    Question::System {
        verb: verb.to_owned(),
        names: names.iter().map(|&name| name.to_owned()).collect(),
        numbers: numbers.to_vec(),
    }
}

/// The kinds of [`Answer`] that the engine can take for a question, besides a failure.
#[derive(Clone, Copy)]
pub enum Form {
    Done,
    Number,
    Text,
    /// At least and at most so many.
    Bytes(u64, u64),
    /// So many numbers.
    Numbers(usize),
    List,
    Module,
    TimeZone,
    Integers,
    TextOrDone,
    ListOrDone,
}

pub const ANY_BYTES: Form = Form::Bytes(0, u64::MAX);

impl Form {
    /// A trace may be a stranger's, so this is checked before the engine sees an answer.
    pub fn admits(self, answer: &Answer) -> bool {
        match (self, answer) {
            (Form::Bytes(least, most), Answer::Bytes(bytes)) => {
                (least..=most).contains(&(bytes.len() as u64))
            }
            (Form::Numbers(count), Answer::List(items)) => {
                items.len() == count && items.iter().all(|it| matches!(it, Item::Number(_)))
            }
            (Form::Number, Answer::Number(number)) => number.is_finite(),
            (Form::Integers, Answer::Integers(numbers)) => numbers.is_sorted(),
            (Form::Done | Form::TextOrDone | Form::ListOrDone, Answer::Done)
            | (Form::Text | Form::TextOrDone, Answer::Text(_))
            | (Form::List | Form::ListOrDone, Answer::List(_))
            | (Form::Module, Answer::Module { .. })
            | (Form::TimeZone, Answer::TimeZone { .. }) => true,
            _ => false,
        }
    }
}

fn optional(number: Option<impl Into<u64>>) -> u64 {
    number.map_or(NONE, Into::into)
}

pub fn question(request: &Request) -> (Question, Form) {
    let plain = |verb, numbers: &[u64], form| (system(verb, &[], numbers), form);
    match request {
        Request::Elapsed => (Question::Elapsed, Form::Number),
        Request::TimeZone { name, utc } => {
            let name: Vec<_> = name.as_deref().into_iter().collect();
            (system("time zone", &name, &[utc.to_bits()]), Form::TimeZone)
        }
        &Request::Sleep { milliseconds } => plain("sleep", &[milliseconds], Form::Done),
        Request::Resolve {
            folder,
            specifier,
            imports,
        } => (
            system("resolve", &[specifier, folder], &[u64::from(*imports)]),
            Form::Module,
        ),
        Request::File(request) => file_question(request),
        Request::Tell(Fact::Architecture) => plain("architecture", &[], Form::Text),
        Request::Tell(Fact::Ids) => plain("ids", &[], Form::Numbers(6)),
        Request::Tell(Fact::SystemNames) => plain("uname", &[], Form::List),
        Request::Tell(Fact::Parallelism) => plain("parallelism", &[], Form::Number),
        Request::Tell(Fact::CpuTime) => plain("cpu time", &[], Form::Numbers(2)),
        Request::Tell(Fact::VariableNames) => plain(VARIABLE_NAMES, &[], Form::List),
        Request::Variable { name } => (system(VARIABLE, &[name], &[]), Form::TextOrDone),
        // The size of the heap is part of the answer: a replay's is another.
        Request::Memory { .. } => plain("memory", &[], Form::Numbers(2)),
        &Request::CreationMask { new } => plain(UMASK, &[optional(new)], Form::Number),
        &Request::RandomBytes { count } => {
            let count = count.into();
            plain("random bytes", &[count], Form::Bytes(count, count))
        }
        Request::TerminalSize { fd } => plain("terminal size", &[fd.0.into()], Form::ListOrDone),
        &Request::AwaitInput { fd, milliseconds } => {
            plain("await input", &[fd.0.into(), milliseconds], Form::Number)
        }
    }
}

fn file_question(request: &FileRequest) -> (Question, Form) {
    use FileRequest::*;
    let on = |verb, path: &str, numbers: &[u64], form| (system(verb, &[path], numbers), form);
    let pair = |verb, from: &str, to: &str, numbers: &[u64]| {
        (system(verb, &[from, to], numbers), Form::Done)
    };
    let through = |verb, &Fd(fd): &Fd, numbers: &[u64], form| {
        (system(verb, &[], &[&[fd.into()], numbers].concat()), form)
    };
    let at = |verb, target: &Target, numbers: &[u64], form| match target {
        Target::Path(path) => on(verb, path, &[&[0], numbers].concat(), form),
        Target::Link(path) => on(verb, path, &[&[1], numbers].concat(), form),
        Target::Open(fd) => through(verb, fd, numbers, form),
    };
    match request {
        CurrentFolder => (system("current folder", &[], &[]), Form::Text),
        ChangeFolder { path } => on(CHANGE_FOLDER, path, &[], Form::Done),
        Open { path, flags, mode } => {
            on(OPEN, path, &[(*flags).into(), (*mode).into()], Form::Number)
        }
        Close { fd } => through(CLOSE, fd, &[], Form::Done),
        Read {
            fd,
            length,
            position,
        } => {
            let length = (*length).into();
            let numbers = [optional(*position), length];
            through(READ, fd, &numbers, Form::Bytes(0, length))
        }
        ReadRest { fd } => through(READ_REST, fd, &[], ANY_BYTES),
        Write {
            fd,
            bytes,
            position,
        } => {
            let checksum = crc32fast::hash(bytes).into();
            let numbers = [optional(*position), bytes.len() as u64, checksum];
            through(WRITE, fd, &numbers, Form::Done)
        }
        Truncate { fd, length } => through("truncate", fd, &[*length], Form::Done),
        Flush { fd } => through("flush", fd, &[], Form::Done),
        Status(target) => at("status", target, &[], Form::List),
        List { path } => on(LIST, path, &[], Form::List),
        RealPath { path } => on("real path", path, &[], Form::Text),
        ReadLink { path } => on("read link", path, &[], Form::Text),
        Access { path, mode } => on("access", path, &[(*mode).into()], Form::Done),
        MakeFolder { path, mode } => on("make folder", path, &[(*mode).into()], Form::Done),
        RemoveFolder { path } => on("remove folder", path, &[], Form::Done),
        Unlink { path } => on("unlink", path, &[], Form::Done),
        Rename { from, to } => pair("rename", from, to, &[]),
        Copy {
            from,
            to,
            may_replace,
        } => pair("copy", from, to, &[u64::from(*may_replace)]),
        Link { from, to } => pair("link", from, to, &[]),
        SymbolicLink { from, to } => pair("symbolic link", from, to, &[]),
        SetMode { target, mode } => at("set mode", target, &[(*mode).into()], Form::Done),
        SetOwner {
            target,
            user,
            group,
        } => {
            let numbers = [optional(*user), optional(*group)];
            at("set owner", target, &numbers, Form::Done)
        }
        SetTimes {
            target,
            accessed,
            modified,
        } => {
            let numbers = [accessed.to_bits(), modified.to_bits()];
            at("set times", target, &numbers, Form::Done)
        }
    }
}

pub fn answer(reply: Result<Reply, HostError>) -> Answer {
    let item = |item| match item {
        Reply::Number(number) => Item::Number(number),
        Reply::Text(text) => Item::Text(text),
        other => unreachable!("{other:?} is in no list"),
    };
    match reply {
        Err(HostError { code, message }) => Answer::Failed { code, message },
        Ok(Reply::Done) => Answer::Done,
        Ok(Reply::Number(number)) => Answer::Number(number),
        Ok(Reply::Text(text)) => Answer::Text(text),
        Ok(Reply::Bytes(bytes)) => Answer::Bytes(bytes),
        Ok(Reply::List(items)) => Answer::List(items.into_iter().map(item).collect()),
        Ok(Reply::Module { path, format }) => {
            let (_, name) = FORMATS
                .iter()
                .find(|it| it.0 == format)
                .expect("all are listed");
            let format = (*name).to_owned();
            Answer::Module { path, format }
        }
        Ok(Reply::TimeZone {
            offset,
            abbreviation,
        }) => Answer::TimeZone {
            offset,
            abbreviation,
        },
    }
}

pub fn reply(answer: Answer) -> Result<Reply, HostError> {
    let item = |item| match item {
        Item::Number(number) => Reply::Number(number),
        Item::Text(text) => Reply::Text(text),
    };
    Ok(match answer {
        Answer::Failed { code, message } => return Err(HostError { code, message }),
        Answer::Done | Answer::Integers(_) => Reply::Done,
        Answer::Number(number) => Reply::Number(number),
        Answer::Text(text) => Reply::Text(text),
        Answer::Bytes(bytes) => Reply::Bytes(bytes),
        Answer::List(items) => Reply::List(items.into_iter().map(item).collect()),
        Answer::Module { path, format } => {
            let known = FORMATS.iter().find(|it| it.1 == format);
            let format = known.map_or(ModuleFormat::Undecided, |it| it.0);
            Reply::Module { path, format }
        }
        Answer::TimeZone {
            offset,
            abbreviation,
        } => Reply::TimeZone {
            offset,
            abbreviation,
        },
    })
}

/// As in `the script reads the time`.
pub fn describe(question: &Question) -> String {
    match question {
        Question::Now => "reads the date".to_owned(),
        Question::Elapsed => "reads the time".to_owned(),
        Question::ZoneOffset(utc) => format!("asks for the time zone at {}", f64::from_bits(*utc)),
        Question::Seed => "seeds Math.random".to_owned(),
        Question::Output {
            is_error,
            length,
            checksum,
        } => {
            let stream = if *is_error { "error" } else { "output" };
            format!("writes {length} bytes to standard {stream} (checksum {checksum:08x})")
        }
        Question::Losses => "ends a job".to_owned(),
        Question::Shortage { .. } => "runs out of stack or memory".to_owned(),
        Question::GaveUp(message) => format!("ends with {message:?}"),
        Question::System {
            verb,
            names,
            numbers,
        } => {
            let names = names.iter().map(|name| format!(" {name:?}"));
            let numbers = numbers.iter().filter(|&&it| it != NONE);
            let words: String = names.chain(numbers.map(|it| format!(" {it}"))).collect();
            format!("asks `{}{words}`", verb.escape_debug())
        }
    }
}
