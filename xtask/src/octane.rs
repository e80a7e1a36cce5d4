//! Octane's 15 benchmarks, each generated as one classic script that does a fixed amount of work.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::engine::Finished;
use crate::{Result, project};

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// Each benchmark's `deterministicIterations`.
    Fixed,
    /// Just enough to reach each benchmark's check.
    Short,
}

pub struct Benchmark {
    pub name: &'static str,
    /// Empty if it is the one file of that name.
    files: &'static [&'static str],
    short_iterations: u32,
    /// Where one iteration repeats its work: some text, and what short work has in its place.
    short_edit: Option<(&'static str, &'static str)>,
    /// For a benchmark that checks nothing: a script that makes it print numbers to compare with node's.
    pub probe: Option<&'static str>,
}

const fn plain(name: &'static str) -> Benchmark {
    Benchmark {
        name,
        files: &[],
        short_iterations: 1,
        short_edit: None,
        probe: None,
    }
}

const BENCHMARKS: &[Benchmark] = &[
    plain("richards"),
    plain("deltablue"),
    plain("crypto"),
    plain("raytrace"),
    plain("earley-boyer"),
    plain("regexp"),
    plain("splay"),
    // It checks its 15th frame.
    Benchmark {
        short_iterations: 15,
        ..plain("navier-stokes")
    },
    plain("pdfjs"),
    plain("mandreel"),
    Benchmark {
        files: &["gbemu-part1", "gbemu-part2"],
        ..plain("gbemu")
    },
    plain("code-load"),
    Benchmark {
        probe: Some(include_str!("../js/box2d-positions.js")),
        ..plain("box2d")
    },
    Benchmark {
        files: &["zlib", "zlib-data"],
        // Its 60 rounds all compress the same data, and the first checks the result.
        short_edit: Some(("{g=60;", "{g=1;")),
        ..plain("zlib")
    },
    Benchmark {
        files: &["typescript", "typescript-input", "typescript-compiler"],
        ..plain("typescript")
    },
];

/// The last line of a script that got through its checks.
const PASSED: &str = "passed";

/// All of them if `names` is empty.
pub fn select(names: &[String]) -> Result<Vec<&'static Benchmark>> {
    if names.is_empty() {
        return Ok(BENCHMARKS.iter().collect());
    }
    let find = |name: &String| {
        BENCHMARKS
            .iter()
            .find(|benchmark| benchmark.name == name)
            .ok_or_else(|| {
                let known: Vec<_> = BENCHMARKS.iter().map(|benchmark| benchmark.name).collect();
                format!(
                    "no benchmark is called `{name}`; there are {}",
                    known.join(", ")
                )
                .into()
            })
    };
    names.iter().map(find).collect()
}

/// What the script printed, if it passed its own checks.
pub fn verdict(run: &Finished) -> Result<&str> {
    let printed = run.output.trim_end().strip_suffix(PASSED);
    Ok(printed
        .filter(|_| run.status.success())
        .ok_or_else(|| run.summary())?)
}

impl Benchmark {
    /// Writes `.cache/octane/NAME.js` or `.cache/octane/short/NAME.js`.
    pub fn script(&self, work: Work) -> Result<PathBuf> {
        let sources = project::programs()?.join("benchmark-octane/lib/octane");
        let (folder, iterations) = match work {
            Work::Fixed => ("octane", "undefined".to_owned()),
            Work::Short => ("octane/short", self.short_iterations.to_string()),
        };
        let files = if self.files.is_empty() {
            &[self.name]
        } else {
            self.files
        };
        project::generate(&format!("{folder}/{}.js", self.name), |script| {
            script.write_all(include_bytes!("../js/octane-prelude.js"))?;
            for file in ["base"].iter().chain(files) {
                let path = sources.join(format!("{file}.js"));
                match self.short_edit.filter(|_| work == Work::Short) {
                    Some((from, to)) => {
                        script.write_all(project::read(&path)?.replace(from, to).as_bytes())?
                    }
                    None => drop(io::copy(&mut File::open(path)?, script)?),
                }
                writeln!(script, "\n;")?;
            }
            script.write_all(self.probe.unwrap_or("").as_bytes())?;
            Ok(writeln!(
                script,
                "runFixedWork({iterations});\nprint('{PASSED}');"
            )?)
        })
    }
}
