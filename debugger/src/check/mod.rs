//! `check`: is a script wrong only when it is optimized?
//!
//! It runs in the baseline, with its real inputs and effects, and then with the optimizer on a log of those. The two
//! runs' digests show between which stop points they part, and two more runs describe the stop points there.

mod run;
mod verdict;

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use hotstep_engine::{Options, Program, Tiering};
use hotstep_messages::Exit;
use hotstep_replay::{Finish, Tape, header, save, with_spare_heap};
use hotstep_trace::Tick;

use self::run::{Ending, News, STRIDE, Seen, Task};
pub use self::verdict::Verdict;
use self::verdict::{Difference, Parting};
use crate::process::{self, signals};
use crate::wire::Inbox;

/// Gives each piece of news to `take`, and then how the process ended, unless `take` had heard enough.
fn follow(task: &Task, mut take: impl FnMut(News) -> ControlFlow<()>) -> io::Result<Option<Exit>> {
    let (news, pipe) = io::pipe()?;
    let child = process::fork(|| {
        signals::die_of_control_c();
        eprintln!(
            "hotstep: cannot start the engine: {}",
            run::run(task.clone(), pipe)
        );
        process::exit(1);
    })?;
    let mut inbox = Inbox::default();
    while inbox.fill(&news) {
        if std::iter::from_fn(|| inbox.take())
            .try_for_each(&mut take)
            .is_break()
        {
            return Ok(None);
        }
    }
    Ok(Some(child.wait()))
}

/// A run's ending; or else how its process ended, unless it was stopped for a digest that differs.
type Outcome = Result<Ending, Option<Exit>>;

/// The digests of a run, as far as they are those `expected`.
fn digests(
    task: &Task,
    expected: Option<&[u64]>,
    mut progress: impl FnMut(usize, Option<usize>),
) -> io::Result<(Vec<u64>, Outcome)> {
    let (mut all, mut ending) = (Vec::new(), None);
    let exit = follow(task, |news| {
        match news {
            News::Digest(digest)
                if expected.is_none_or(|it| it.get(all.len()) == Some(&digest)) =>
            {
                all.push(digest);
                progress(all.len(), expected.map(<[u64]>::len));
            }
            News::Ended(it) => ending = Some(it),
            News::Digest(_) | News::Seen(_) => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    })?;
    Ok((all, ending.ok_or(exit)))
}

/// The stop points of one stride, and the last before it.
fn describe(task: &Task, stride: u64) -> io::Result<Vec<Seen>> {
    let task = Task {
        described: Some((stride * STRIDE).saturating_sub(1)..(stride + 1) * STRIDE),
        ..task.clone()
    };
    let mut all = Vec::new();
    follow(&task, |news| {
        if let News::Seen(seen) = news {
            all.push(*seen);
        }
        ControlFlow::Continue(())
    })?;
    Ok(all)
}

/// How much of a run is compared.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The callers' frames too, and the first values in each object.
    pub is_deep: bool,
    /// Only so many calls and loop iterations.
    pub ticks: Option<u64>,
}

/// The process must have no other thread. If the runs differ, their inputs are saved to `output` or to a new trace.
///
/// `progress` is told how many parts of a run are done, and in the optimized run of how many.
pub fn check(
    program: &Program,
    options: Options,
    extent: Extent,
    output: Option<PathBuf>,
    mut progress: impl FnMut(usize, Option<usize>),
) -> io::Result<Verdict> {
    signals::install();
    signals::die_of_control_c();
    let optimized = Options {
        observable: true,
        ..options
    };
    let first = Task {
        program: program.clone(),
        options: Options {
            tiering: Tiering::Baseline,
            deopt_every: None,
            ..optimized
        },
        tape: Tape::new()?,
        is_first: true,
        is_deep: extent.is_deep,
        horizon: extent.ticks.unwrap_or(u64::MAX),
        described: None,
    };
    let (mut expected, ending) = digests(&first, None, &mut progress)?;
    let mut ending = ending.map_err(|exit| {
        let exit = exit.expect("every digest was taken");
        io::Error::other(format!("the baseline's run did not reach its end. {exit}"))
    })?;
    let (end, finish) = (
        Tick(ending.tick),
        Finish::Exited(*ending.outcome.as_ref().unwrap_or(&0)),
    );

    // An inlined builtin makes no check of the stack, so the tiers count those differently.
    let overflow = first.tape.first_counted_shortage().map(|tick| tick.0);
    let replay = |options| Task {
        options: with_spare_heap(options),
        is_first: false,
        horizon: overflow.unwrap_or(first.horizon),
        ..first.clone()
    };
    let (baseline, second) = (replay(first.options), replay(optimized));
    if overflow.is_some()
        && let (digests, Ok(cut)) = digests(&baseline, None, &mut progress)?
    {
        (expected, ending) = (digests, cut);
    }
    let (agreed, parting) = match digests(&second, Some(&expected), progress)? {
        (_, Ok(it)) if (it.digest, &it.outcome) == (ending.digest, &ending.outcome) => {
            return Ok(Verdict::Same {
                stop_points: it.stop_points,
                optimized: it.optimized_stop_points,
                ends_at_overflow: overflow.is_some(),
            });
        }
        (
            agreed,
            Ok(Ending {
                outcome: Err(how), ..
            }),
        ) => (agreed, Parting::Left(how)),
        (agreed, Ok(Ending { outcome, .. })) if outcome != ending.outcome => {
            (agreed, Parting::Status(outcome.unwrap_or_default()))
        }
        (agreed, Err(Some(exit))) => (agreed, Parting::Died(exit)),
        (agreed, _) => (agreed, Parting::Hidden),
    };
    let stride = agreed.len() as u64;
    let difference = Difference::find(
        describe(&baseline, stride)?,
        describe(&second, stride)?,
        parting,
    );
    let created = match output {
        Some(path) => hotstep_trace::create(&path).map(|file| (file, path)),
        None => hotstep_trace::create_new("".as_ref(), program.path().as_ref()),
    };
    // A recording of no build holds no decisions to compare with.
    let trace = created.and_then(|(file, path)| {
        save(
            file,
            header("", program, &optimized),
            &first.tape,
            [],
            (end, finish),
        )
        .map(|()| path)
    });
    Ok(Verdict::Differs(Box::new(difference), trace))
}
