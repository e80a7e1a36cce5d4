//! The one boundary through which a run learns or does anything outside itself, so that a log can stand in for it.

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
    /// `→ Number`: the milliseconds since the run started, on a clock that is never set.
    Elapsed,
    /// It may end early.
    Sleep { milliseconds: u64 },
    /// `→ Module`: the file that `require`, or with `imports` an `import`, finds from a folder.
    Resolve {
        folder: String,
        specifier: String,
        imports: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Done,
    Number(f64),
    Module { path: String, format: ModuleFormat },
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
}
