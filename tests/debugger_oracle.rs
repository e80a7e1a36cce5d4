//! The baseline as an oracle: stepping through optimized code meets the same stops, at the same moments, with the same
//! frames and the same value in every variable.
//!
//! Each program in `stepped/` defines `work`, which is called until it is hot, and then stepped through twice.

mod common;
mod session;

use std::path::Path;

use common::{Finished, Script, hotstep, project_file};
use session::{Session, list, place, text};

#[derive(Default)]
struct Walk {
    stops: Vec<Vec<String>>,
    optimized_stops: usize,
    output: String,
}

fn walk(options: &[&str], script: &Path) -> Walk {
    let (mut session, mut walk) = (Session::start(options, script), Walk::default());
    let mut stop = session.ask("continue");
    while stop["event"] == "stopped" {
        if stop["reason"] == "deopt" {
            // These two stops are the only ones that the baseline does not have.
            let before = session.ask("backtrace");
            assert_eq!(session.ask("step")["frame"]["tier"], "baseline");
            assert_eq!(session.ask("backtrace")["depth"], before["depth"]);
        } else {
            let mut seen = vec![format!(
                "{} at {}",
                text(&stop["reason"]),
                text(&stop["moment"])
            )];
            for (index, frame) in list(&session.ask("backtrace")["frames"]).iter().enumerate() {
                seen.push(place(frame));
                seen.extend(session.variables(index));
            }
            walk.stops.push(seen);
            walk.optimized_stops += usize::from(stop["frame"]["tier"] == "optimized");
        }
        stop = session.ask("step");
    }
    assert_eq!(stop["code"], 0, "{stop} after {}", session.output);
    Walk {
        output: std::mem::take(&mut session.output),
        ..walk
    }
}

fn check(program: &str) {
    let driver = "
        function drive(rounds) {
          let result = 0;
          for (let round = 0; round < rounds; round++) {
            if (round === rounds - 2) debugger;
            result += work(round);
          }
          return result;
        }
        console.log(drive(20000));";
    let script = Script::new(format!("{program}{driver}"));
    let baseline = walk(&["--tier", "baseline"], &script.path());
    for options in [
        &["--tier", "auto"][..],
        &["--tier", "eager"],
        &["--tier", "eager", "--deopt-every", "99991"],
    ] {
        let optimized = walk(options, &script.path());
        for (actual, expected) in optimized.stops.iter().zip(&baseline.stops) {
            assert_eq!(actual, expected, "with {options:?}");
        }
        assert_eq!(
            (optimized.stops.len(), &optimized.output),
            (baseline.stops.len(), &baseline.output)
        );
        assert!(
            optimized.optimized_stops > 0,
            "nothing was optimized with {options:?}"
        );
    }
}

macro_rules! programs {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("stepped/", stringify!($name), ".js")));
        }
    )*};
}

programs!(
    arguments,
    async_functions,
    classes,
    closures,
    dynamic_scopes,
    exceptions,
    generators,
    loops,
    objects,
    patterns,
    recursion
);

/// A few seeds, through `check`, which also compares what is inside objects. `cargo xtask oracle` takes more.
#[test]
fn generated_programs() {
    let seeds = if cfg!(target_arch = "aarch64") {
        1..2
    } else {
        1..4
    };
    for seed in seeds {
        let mut generator = hotstep();
        generator.arg("run").arg(project_file("xtask/js/fuzz.cjs"));
        let generated = Finished::of(generator.args([&seed.to_string(), "1", "show"]));
        let script = Script::new(generated.succeeded().stdout);
        let verdict = script
            .finish(&["check", "--deep", "--ticks", "4000", "--tier", "eager"])
            .succeeded()
            .stderr;
        assert!(
            verdict.starts_with("The tiers agree") && !verdict.contains(", 0 of"),
            "{verdict}"
        );
    }
}
