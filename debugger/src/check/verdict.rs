//! What a check found, and that in words.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::path::PathBuf;

use hotstep_messages::{Exit, printable};

use super::run::Seen;

pub enum Verdict {
    Same {
        stop_points: u64,
        /// How many of them the second run met in optimized code.
        optimized: u64,
        ends_at_overflow: bool,
    },
    /// With the recording of the inputs.
    Differs(Box<Difference>, io::Result<PathBuf>),
}

/// How the optimized run showed itself to differ, if no stop point says more.
pub enum Parting {
    /// It asked or wrote something else.
    Left(String),
    Status(i32),
    Died(Exit),
    /// Only by its digest.
    Hidden,
}

pub struct Difference {
    /// The last stop point at which the two agree, as the optimized run met it.
    before: Option<Seen>,
    /// The first at which they do not, in the baseline and optimized.
    at: Option<(Seen, Seen)>,
    parting: Parting,
}

fn is_same_place(a: &Seen, b: &Seen) -> bool {
    (a.moment, &a.frame.start.file, a.frame.start.line)
        == (b.moment, &b.frame.start.file, b.frame.start.line)
}

impl Difference {
    pub fn find(baseline: Vec<Seen>, optimized: Vec<Seen>, parting: Parting) -> Difference {
        let (mut before, mut at) = (None, None);
        for (a, b) in baseline.into_iter().zip(optimized) {
            if !is_same_place(&a, &b) || a.variables != b.variables {
                at = Some((a, b));
                break;
            }
            before = Some(b);
        }
        Difference {
            before,
            at,
            parting,
        }
    }

    fn lines(&self) -> Vec<String> {
        let place = |title: &str, it: &Seen| {
            let mut lines = vec![format!("{title} {}, at moment {}", it.frame, it.moment)];
            lines.extend(it.excerpt.lines(it.frame.start.line));
            lines
        };
        let mut lines = Vec::new();
        match (&self.at, &self.parting) {
            (Some((baseline, optimized)), _) if is_same_place(baseline, optimized) => {
                lines.extend(place("The tiers first differ in", optimized));
                let pairs = baseline.variables.iter().zip(&optimized.variables);
                for ((name, expected), (_, found)) in pairs.filter(|(a, b)| a != b) {
                    lines.push(format!(
                        "  {name} is {expected} in the baseline, but {found} when optimized"
                    ));
                }
            }
            (Some((baseline, optimized)), _) => {
                lines.push("The tiers first differ in where they go.".to_owned());
                lines.extend(place("The baseline goes to", baseline));
                lines.extend(place("The optimized run goes to", optimized));
            }
            (None, Parting::Left(how)) => lines.push(format!(
                "The optimized run differs from the baseline's, which is the recording here: {how}."
            )),
            (None, Parting::Status(status)) => {
                lines.push(format!(
                    "The tiers differ: the optimized run exits with {status}."
                ));
            }
            (None, Parting::Died(exit)) => {
                lines.push(format!(
                    "The tiers differ: the optimized run does not reach its end. {exit}"
                ));
            }
            (None, Parting::Hidden) => {
                lines.push(
                    "The tiers differ in a part of a value that is too large to show.".to_owned(),
                );
            }
        }
        lines.extend(
            self.before
                .iter()
                .flat_map(|it| place("They last agree in", it)),
        );
        lines
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        match self {
            &Verdict::Same {
                stop_points,
                optimized,
                ends_at_overflow,
            } => {
                lines.push(format!(
                    "The tiers agree at all {stop_points} stop points, {optimized} of them in optimized code."
                ));
                let cold = "Nothing got hot; `--tier eager` optimizes every function.";
                lines.extend((optimized == 0).then(|| cold.to_owned()));
                let cut = "What follows a stack overflow inside a builtin was not compared: its place depends on the tier.";
                lines.extend(ends_at_overflow.then(|| cut.to_owned()));
            }
            Verdict::Differs(difference, trace) => {
                lines = difference.lines();
                let seen = (difference.before.as_ref()).or(difference.at.as_ref().map(|it| &it.1));
                let goto = seen.map_or(String::new(), |it| format!(" -e 'goto {}'", it.moment));
                lines.push(match trace {
                    Ok(path) => format!("To go there: hotstep replay{goto} {}", path.display()),
                    Err(error) => format!("The inputs could not be saved: {error}"),
                });
            }
        }
        f.write_str(&printable(&lines.join("\n")))
    }
}
