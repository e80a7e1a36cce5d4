//! The one boundary through which a run learns or does anything outside itself, so that a log can stand in for it.

use crate::{Asker, Outlook, Shortage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// A failure of the system, as plain data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostError {
    /// Such as `ENOENT`.
    pub code: String,
    /// Such as `no such file or directory`.
    pub message: String,
}

/// What a run can ask of the system, beyond the few things that the language itself needs. It is plain data, as is the
/// answer, so that one log serves them all.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// `→ TimeZone`: the local zone, or the one of that name, at an instant in milliseconds since 1970.
    TimeZone {
        name: Option<String>,
        utc: f64,
    },
    /// `→ Number`: the milliseconds since the run started, on a clock that is never set.
    Elapsed,
    /// It may end early.
    Sleep {
        milliseconds: u64,
    },
    /// `→ Module`: the file that `require`, or with `imports` an `import`, finds from a folder.
    Resolve {
        folder: String,
        specifier: String,
        imports: bool,
    },
    File(FileRequest),
    Tell(Fact),
    /// `→ Text`, or `Done` if the environment has no such variable.
    Variable {
        name: String,
    },
    /// `→ List`: the resident bytes, and `heap_bytes`. That depends on when collections ran, so it goes by the log.
    Memory {
        heap_bytes: u64,
    },
    /// `→ Number`: the process's umask, before it becomes `new`.
    CreationMask {
        new: Option<u32>,
    },
    /// `→ Bytes`, fit for secrets.
    RandomBytes {
        count: u32,
    },
    /// `→ List`: the columns and rows, or `Done` if it is no terminal.
    TerminalSize {
        fd: Fd,
    },
    /// `→ Number`: 1 once a read would not block, or 0 if the time ran out or the wait was cut short.
    AwaitInput {
        fd: Fd,
        milliseconds: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// `→ Text`, as node names it.
    Architecture,
    /// `→ List`: the ids of the process and its parent, the real user and group, and the effective ones.
    Ids,
    /// `→ List`: the five fields of `uname`.
    SystemNames,
    /// `→ Number`
    Parallelism,
    /// `→ List`: the microseconds of user and of system time.
    CpuTime,
    /// `→ List`: the names in the environment, without their values.
    VariableNames,
}

/// A script's file descriptor. Beyond the standard three, the numbers are the host's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fd(pub u32);

impl From<Stream> for Fd {
    fn from(stream: Stream) -> Fd {
        match stream {
            Stream::Stdout => Fd(1),
            Stream::Stderr => Fd(2),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Path(String),
    /// A path whose last symbolic link is not followed.
    Link(String),
    Open(Fd),
}

/// Each is `→ Done` unless it says otherwise. Flags and modes are Linux's; no `position` means the file's own.
#[derive(Clone, Debug, PartialEq)]
pub enum FileRequest {
    /// `→ Text`
    CurrentFolder,
    ChangeFolder {
        path: String,
    },
    /// `→ Number`
    Open {
        path: String,
        flags: u32,
        mode: u32,
    },
    Close {
        fd: Fd,
    },
    /// `→ Bytes`
    Read {
        fd: Fd,
        length: u32,
        position: Option<u64>,
    },
    /// `→ Bytes`
    ReadRest {
        fd: Fd,
    },
    /// Never to a standard stream: see [`Host::write`].
    Write {
        fd: Fd,
        bytes: Vec<u8>,
        position: Option<u64>,
    },
    Truncate {
        fd: Fd,
        length: u64,
    },
    Flush {
        fd: Fd,
    },
    /// `→ List`: the numbers of node's `fs.Stats`, in its order.
    Status(Target),
    /// `→ List`: each entry's name, then the type bits of its mode, in the order of the names.
    List {
        path: String,
    },
    /// `→ Text`
    RealPath {
        path: String,
    },
    /// `→ Text`
    ReadLink {
        path: String,
    },
    Access {
        path: String,
        mode: u32,
    },
    MakeFolder {
        path: String,
        mode: u32,
    },
    RemoveFolder {
        path: String,
    },
    Unlink {
        path: String,
    },
    Rename {
        from: String,
        to: String,
    },
    Copy {
        from: String,
        to: String,
        may_replace: bool,
    },
    Link {
        from: String,
        to: String,
    },
    SymbolicLink {
        from: String,
        to: String,
    },
    SetMode {
        target: Target,
        mode: u32,
    },
    SetOwner {
        target: Target,
        user: Option<u32>,
        group: Option<u32>,
    },
    /// In seconds since 1970.
    SetTimes {
        target: Target,
        accessed: f64,
        modified: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// `offset` is the milliseconds by which it is ahead of UTC.
    TimeZone {
        offset: f64,
        abbreviation: String,
    },
    Done,
    Number(f64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Reply>),
    Module {
        path: String,
        format: ModuleFormat,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleFormat {
    CommonJs,
    Es,
    Json,
    /// A native add-on, or WebAssembly.
    Binary,
    /// Neither its name nor its package says.
    Undecided,
}

pub trait Host {
    fn ask(&mut self, request: Request) -> Result<Reply, HostError>;

    /// Milliseconds since 1970, UTC.
    fn now(&mut self) -> f64;

    /// The milliseconds by which local time is ahead of UTC at the instant `utc`, in milliseconds since 1970.
    fn time_zone_offset(&mut self, utc: f64) -> f64;

    fn random_seed(&mut self) -> u64;

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError>;

    /// What `process.argv` holds.
    fn argv(&mut self) -> Vec<String>;

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError>;

    /// Words of the engine's own, such as a trace of deopts. They are no part of the run.
    fn remark(&mut self, text: &str) {
        // A closed standard error must not change the run.
        let _ = self.write(Stream::Stderr, text.as_bytes());
    }

    /// The engine has met a limit that leaves no way to throw, and is about to end the process.
    fn give_up(&mut self, message: &str) {
        self.remark(&format!("hotstep: {message}\n"));
    }

    /// Comes before each of the other calls. Only a host that keeps or follows a log needs it, and those below.
    fn attend(&mut self, _asker: Asker) {}

    fn outlook(&mut self) -> Outlook {
        Outlook::Live
    }

    fn fall_short(&mut self, _shortage: Shortage) {}

    /// The weak references to clear at the end of this job, by their numbers. A live run has `found` them.
    fn lose_targets(&mut self, found: Vec<u64>) -> Vec<u64> {
        found
    }
}
