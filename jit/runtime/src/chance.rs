//! What befalls a run by chance, and so must pass through its [`Host`] for a replay to repeat it: the answers to its
//! questions, a stack or a heap that runs short, and weak references that are cleared.
//!
//! How much stack a call takes depends on the ISA and the build. So a replay gets far more stack and heap than the
//! recording had, and fails exactly the checks that the host names.

use crate::{Host, HostError, JsResult, Reply, Request, Stream, Vm};

/// A check for stack or memory that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub clock: u64,
    /// Its number among the checks of the library, which has no clock. `None` is the entry of a script's function.
    pub check: Option<u64>,
}

/// What the host knows of the run's future.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outlook {
    /// Nothing: it is happening for the first time.
    #[default]
    Live,
    /// The run is being repeated, and must halt if the clock passes `horizon` before the host hears from it again.
    Replay {
        horizon: u64,
        shortage: Option<Shortage>,
    },
    /// The log has no answer to the last question, so the run must not go on.
    Halt,
}

/// On whose behalf the host is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Asker {
    pub clock: u64,
    /// A debugger is evaluating something, which is no part of the run.
    pub is_tool: bool,
}

pub(crate) struct Chance {
    outlook: Outlook,
    /// The number of the check at which `VmState::checks_left` reaches zero.
    last_check: u64,
    is_looking: bool,
}

impl Default for Chance {
    fn default() -> Chance {
        Chance {
            outlook: Outlook::Live,
            last_check: u64::MAX,
            is_looking: false,
        }
    }
}

/// One use of the host.
pub struct HostCall<'vm>(&'vm mut Vm);

impl HostCall<'_> {
    #[inline]
    pub(crate) fn call<T>(self, work: impl FnOnce(&mut dyn Host) -> T) -> T {
        let vm = self.0;
        let (clock, is_tool) = (vm.state.clock.get(), vm.chance.is_looking);
        vm.host.attend(Asker { clock, is_tool });
        let answer = work(&mut *vm.host);
        vm.consult_host();
        answer
    }

    pub fn ask(self, request: Request) -> Result<Reply, HostError> {
        self.call(|host| host.ask(request))
    }

    pub fn now(self) -> f64 {
        self.call(|host| host.now())
    }

    pub fn time_zone_offset(self, utc: f64) -> f64 {
        self.call(|host| host.time_zone_offset(utc))
    }

    pub fn random_seed(self) -> u64 {
        self.call(|host| host.random_seed())
    }

    pub fn read_file(self, path: &str) -> Result<Vec<u8>, HostError> {
        self.call(|host| host.read_file(path))
    }

    pub fn argv(self) -> Vec<String> {
        self.call(|host| host.argv())
    }

    pub fn write(self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        self.call(|host| host.write(stream, bytes))
    }

    pub fn remark(self, text: &str) {
        self.0.host.remark(text);
    }

    pub fn give_up(self, message: &str) {
        self.call(|host| host.give_up(message));
    }
}

impl Vm {
    #[inline]
    pub fn host(&mut self) -> HostCall<'_> {
        HostCall(self)
    }

    /// A tool's evaluations are always live.
    #[inline]
    pub fn outlook(&self) -> Outlook {
        match self.chance.is_looking {
            true => Outlook::Live,
            false => self.chance.outlook,
        }
    }

    /// Learns the outlook anew. Each use of the host does; a tool must, if it has changed the host behind our back.
    #[inline]
    pub fn consult_host(&mut self) {
        let outlook = self.host.outlook();
        if outlook != self.chance.outlook {
            self.chance.outlook = outlook;
            self.set_checks(self.checks());
            self.executor().outlook_changed(self, outlook);
        }
    }

    fn checks(&self) -> u64 {
        let left = self.state.checks_left.get();
        self.chance.last_check.wrapping_sub(left)
    }

    fn set_checks(&mut self, checks: u64) {
        let named = match self.outlook() {
            Outlook::Replay { shortage, .. } => shortage.and_then(|it| it.check),
            Outlook::Live | Outlook::Halt => None,
        };
        self.chance.last_check = named.filter(|&it| it > checks).unwrap_or(u64::MAX);
        self.state.checks_left.set(self.chance.last_check - checks);
    }

    /// Runs a tool's `work`, whose checks and questions are no part of the run.
    #[inline]
    pub fn looking<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let (checks, was_looking) = (self.checks(), self.chance.is_looking);
        self.chance.is_looking = true;
        self.set_checks(checks);
        let result = work(self);
        self.chance.is_looking = was_looking;
        self.set_checks(checks);
        result
    }

    /// For Rust code that recurses as deeply as a script's data is nested.
    #[inline]
    pub fn check_stack(&mut self) -> JsResult<()> {
        let marker = 0_u8;
        match self.fails_check((&raw const marker as usize) < self.native_stack_limit) {
            true => Err(self.stack_overflow()),
            false => Ok(()),
        }
    }

    /// Counts a check of the library's, and says whether it fails: because the machine `is_short`, or was when recorded.
    #[inline]
    pub fn fails_check(&mut self, is_short: bool) -> bool {
        let left = self.state.checks_left.get().wrapping_sub(1);
        self.state.checks_left.set(left);
        (is_short || left == 0) && self.fails_counted_check(is_short)
    }

    /// As [`Vm::fails_check`], once it is counted.
    #[cold]
    pub fn fails_counted_check(&mut self, is_short: bool) -> bool {
        let (clock, checks) = (self.state.clock.get(), self.checks());
        let shortage = Shortage {
            clock,
            check: Some(checks),
        };
        // Another build may count differently, and then the clock does not agree.
        let fails = is_short
            || matches!(self.outlook(), Outlook::Replay { shortage: next, .. } if next == Some(shortage));
        self.set_checks(checks);
        if fails {
            self.host().call(|host| host.fall_short(shortage));
        }
        fails
    }

    /// As [`Vm::fails_check`], for the entry of a script's function. It also takes a shortage that another build has
    /// missed, by counting differently or by inlining the function.
    pub fn fails_entry(&mut self, is_short: bool) -> bool {
        let clock = self.state.clock.get();
        let fails = is_short
            || matches!(self.outlook(), Outlook::Replay { shortage: Some(next), .. } if next.clock <= clock);
        if fails {
            self.host()
                .call(|host| host.fall_short(Shortage { clock, check: None }));
        }
        fails
    }
}
