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

pub trait Host {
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
