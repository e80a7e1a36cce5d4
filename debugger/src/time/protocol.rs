//! What the director and the copies of the script's process say to each other.

use hotstep_bytecode::{BytecodeOffset, FunctionId};
use hotstep_messages::{BreakpointId, Moment, TimeCommand};
use hotstep_trace::{Decision, Edit, MapData, Progress};
use serde::{Deserialize, Serialize};

use crate::process::family::Pid;
use crate::script::{Cause, Probe, SavedPlan, Sighting};

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// For a checkpoint: fork, and do this in the copy. The copy's channel comes with it.
    Spawn(Box<Job>),
    /// For a checkpoint: wait for that copy.
    Reap(Pid),
    /// For a checkpoint: collect garbage, and compress what it has to itself.
    Shed,
    /// The user's command is answered, and the process that took it is still the one that the user sees.
    Stay,
    /// It no longer is: hand in the script's files, and end.
    Leave,
    /// Go on: as the process that the user sees, or live, after any [`Order::File`].
    Go,
    /// The script's descriptor of that number comes with it.
    File(u32),
    /// Go on live, with the files opened anew: those of another future will not do.
    Reopen,
    /// Whether an edit was in the past, and so has begun a new future.
    Edited(bool),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Spawned(Result<Pid, String>),
    Reaped(Option<i32>),
    /// Its channel comes with it.
    Checkpoint(Waiting),
    /// The process has itself become one.
    Prepared(Waiting),
    News(News),
    Request(Box<Request>),
    /// The tape has run out, and the run goes on live.
    TakingOver,
    /// The run is about to be edited, after so many earlier edits and decisions.
    Editing {
        edit: Edit,
        edits: usize,
        decisions: usize,
    },
    /// The inputs no longer fit in memory, so there is no way back.
    Forgetting,
    File(u32),
    Hit(Moment, String),
    Found(Box<Found>),
    /// For each watchpoint that has an anchor, one that is as early as can be.
    Anchors(Vec<(BreakpointId, Anchor)>),
    /// A probe says this to the process that forked it.
    Sighted(Sighting),
    /// It is at the place to land, or has done what it was told.
    Arrived,
    /// The errand has passed the point that it was for.
    Overshot,
    Failed(String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Waiting {
    pub pid: Pid,
    /// Every moment of a later tick is still to come.
    pub tick: u64,
    /// About how much memory its predecessor now has to itself.
    pub copied_bytes: u64,
}

/// What a process has learned by running.
#[derive(Default, Serialize, Deserialize)]
pub struct News {
    /// With the number of those before them.
    pub decisions: (usize, Vec<Decision>),
    /// The end of a stretch, and how many collections it had.
    pub stretch: Option<(Progress, u64)>,
    pub source_maps: Vec<(String, Result<MapData, String>)>,
    pub reached: Option<Moment>,
    pub status: Option<i32>,
}

/// A command of the user's that the process cannot answer by itself.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub command: TimeCommand,
    /// It is that of a `log`, whose past hits are wanted before its reply.
    pub is_aside: bool,
    /// The number of the command, for interrupts.
    pub number: usize,
    pub now: Moment,
    /// The function and its place, in words.
    pub place: String,
    pub plan: SavedPlan,
    /// What a reverse command looks for.
    pub wanted: Wanted,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub errand: Errand,
    /// The errand's work begins after this tick. Until then the script runs at full speed.
    pub after: u64,
    pub plan: Option<SavedPlan>,
    pub command_number: usize,
    pub edits: Vec<Edit>,
    /// A recording's run has been edited in this session, so the recording no longer says what comes.
    pub has_branched: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Errand {
    /// Stop at the first statement, as a session does when it begins.
    Begin,
    /// Become a checkpoint at `from` or later, but before `before`.
    Prepare {
        from: u64,
        before: u64,
    },
    /// Find the last place to stop before `until`, which is no later than the user's `present`.
    Scan {
        wanted: Wanted,
        until: Moment,
        present: Moment,
    },
    /// Find where the variables of the watchpoints can first be seen.
    Scout,
    /// Find out when the object of a watchpoint is made.
    Probe(Probe),
    /// Report the hits of the plan's breakpoint before `until`.
    Hits {
        until: Moment,
    },
    Land(Finding),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Wanted {
    /// Only what would end `continue`. The next three want that too.
    Stops,
    Step,
    /// A stop point of these activations, each known by the calls that lead to it, innermost first.
    Within {
        calls: Vec<(FunctionId, Option<BytecodeOffset>)>,
        meets_guards: bool,
    },
    /// A stop point of the coroutine that is in that frame at the scan's end, when these functions are on the stack.
    Coroutine {
        frame: usize,
        functions: Vec<FunctionId>,
    },
    Statement,
    /// The deopt with this number.
    Deopt(u64),
}

/// A place to stop. A landing stops at the first moment that is not earlier.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub moment: Moment,
    /// That of the innermost frame, if it is known: no other need be armed.
    pub function: Option<FunctionId>,
    /// How many deopts there have been, at least. Two can share a moment.
    pub deopts: u64,
    /// Without one it is what the engine is doing there.
    pub cause: Option<Cause>,
}

impl From<Moment> for Finding {
    fn from(moment: Moment) -> Finding {
        Finding {
            moment,
            function: None,
            deopts: 0,
            cause: None,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Found {
    pub stop: Option<Finding>,
    /// Where a watchpoint was last seen to have changed.
    pub change: Option<Finding>,
}

/// A moment at which the names of a watchpoint mean its variables, in one frame.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Anchor {
    pub moment: Moment,
    pub frame: usize,
    /// They did not exist before.
    pub is_birth: bool,
}
