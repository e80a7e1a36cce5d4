//! How generators, async functions and modules suspend. The front end compiles it from ordinary operations, so neither
//! tier knows of it.
//!
//! A coroutine keeps a *saved frame*: a cell that it reads and writes with `GetField` and `SetField`. To suspend, it
//! copies its slots there and returns. To resume it, the runtime calls the same closure with the saved frame as
//! `new.target`; it copies its slots back, and reaches the place where it left through a `Switch` at its start and one
//! at the header of each loop around that place, so control flow stays reducible.
//!
//! These privates are called like any function:
//!
//! | private | does |
//! |---|---|
//! | `$newFrame(callee, fields)` | Makes a saved frame with that many fields, those below included. |
//! | `$newGenerator(frame)` | Makes the generator, async or not, that the first call returns once its parameters are bound. |
//! | `$await(frame, value)` | Arranges the resumption, and gives what to return. It may throw. |
//! | `$resolve(frame, value)`, `$reject(frame, error)` | Settle an async function's promise, and give it, to be returned. |
//! | `$asyncFromSync(iterator, next)` | CreateAsyncFromSyncIterator. |
//!
//! An async function catches all that its parameters and body throw. Generators of both kinds just return or throw; an
//! async one does its own awaiting, of what it yields, returns, and is told to return. A module's first call binds its
//! functions, suspends, and returns the saved frame; from then on it is an async function if it has a top-level `await`.

/// The fields of a saved frame.
pub mod field {
    /// The runtime's: the closure, and the generator or the promise.
    pub const CALLEE: u32 = 0;
    pub const OWNER: u32 = 1;
    /// Set on resumption: a [`super::Resumption`] as an int32, and the value that comes with it.
    pub const RESUMPTION: u32 = 2;
    pub const SENT: u32 = 3;
    /// A [`super::Suspension`] as an int32. The runtime sets it to `Finished` before each resumption.
    pub const SUSPENSION: u32 = 4;
    /// From here on, the fields are the front end's.
    pub const FIRST_FREE: u32 = 5;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumption {
    Next = 0,
    Throw = 1,
    Return = 2,
}

/// What it means that a coroutine returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspension {
    Finished = 0,
    Yield = 1,
    /// In `yield*` of a generator that is not async: the value is the inner iterator's result object, to pass on as it is.
    Delegate = 2,
    Await = 3,
}
