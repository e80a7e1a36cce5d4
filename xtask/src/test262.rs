//! Runs the cases of a test262 checkout through the binary, one process for each case and mode.
//!
//! Modules, asynchronous cases and syntax that the engine calls "not supported yet" are skipped.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::engine::Engine;
use crate::{Result, project};

const TIME_LIMIT_SECONDS: u32 = 30;

pub struct Suite {
    root: PathBuf,
    cases: Vec<PathBuf>,
    with_features: bool,
}

enum Outcome {
    Passed,
    Skipped,
    Unsupported,
    Failed(String),
}

/// The YAML in a case's `/*--- ---*/` comment.
struct Metadata<'a>(&'a str);

impl<'a> Metadata<'a> {
    fn of(source: &'a str) -> Metadata<'a> {
        let comment = source
            .split_once("/*---")
            .and_then(|(_, rest)| rest.split_once("---*/"));
        Metadata(comment.map_or("", |(yaml, _)| yaml))
    }

    /// The words under a top-level key, whether they are written inline or indented below it.
    fn words(&self, key: &str) -> Vec<&'a str> {
        let mut lines = self.0.split(['\n', '\r']);
        let inline = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        let below = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '-']));
        let words = inline
            .into_iter()
            .chain(below)
            .flat_map(|line| line.split([' ', ',', '[', ']']));
        words.filter(|word| !["", "-"].contains(word)).collect()
    }

    /// The name of the error that the case must throw.
    fn negative(&self) -> Option<&'a str> {
        self.words("negative")
            .into_iter()
            .skip_while(|&word| word != "type:")
            .nth(1)
    }
}

fn collect_cases(folder: &Path, cases: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(folder)
        .map_err(|error| format!("cannot list {}: {error}", folder.display()))?;
    for entry in entries {
        let path = entry?.path();
        let name = path.to_string_lossy();
        if path.is_dir() {
            collect_cases(&path, cases)?;
        } else if name.ends_with(".js") && !name.contains("_FIXTURE") {
            cases.push(path);
        }
    }
    Ok(())
}

impl Suite {
    pub fn open(root: &Path, filter: Option<&str>, with_features: bool) -> Result<Suite> {
        if !root.join("harness/assert.js").is_file() {
            return Err(format!(
                "{} is not a test262 checkout: it has no harness/assert.js",
                root.display()
            )
            .into());
        }
        let mut suite = Suite {
            root: root.to_owned(),
            cases: Vec::new(),
            with_features,
        };
        let mut cases = Vec::new();
        collect_cases(&root.join("test"), &mut cases)?;
        cases.retain(|case| suite.name(case).contains(filter.unwrap_or("")));
        if cases.is_empty() {
            return Err(format!("no case in {} matches", root.display()).into());
        }
        cases.sort();
        suite.cases = cases;
        Ok(suite)
    }

    fn name(&self, case: &Path) -> String {
        case.strip_prefix(&self.root)
            .unwrap_or(case)
            .display()
            .to_string()
    }

    /// Prints each failure and the totals, and says whether nothing failed.
    pub fn run(&self, engine: &Engine) -> Result<bool> {
        let host =
            project::generate_text("test262/host.cjs", include_str!("../js/test262-host.cjs"))?;
        let engine = engine
            .with_time_limit(TIME_LIMIT_SECONDS)
            .with_options(&[host]);
        let [next, passed, failed, skipped, unsupported] = [0; 5].map(AtomicUsize::new);
        let work = || {
            while let Some(case) = self.cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                let counter = match self
                    .run_case(&engine, case)
                    .unwrap_or_else(|error| Outcome::Failed(error.to_string()))
                {
                    Outcome::Passed => &passed,
                    Outcome::Skipped => &skipped,
                    Outcome::Unsupported => &unsupported,
                    Outcome::Failed(why) => {
                        println!("FAIL {}: {why}", self.name(case));
                        &failed
                    }
                };
                counter.fetch_add(1, Ordering::Relaxed);
            }
        };
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(work);
            }
        });
        let [passed, failed, skipped, unsupported] =
            [passed, failed, skipped, unsupported].map(AtomicUsize::into_inner);
        println!(
            "{passed} passed, {failed} failed; skipped {skipped} for their features or flags, {unsupported} for their syntax"
        );
        Ok(failed == 0)
    }

    fn run_case(&self, engine: &Engine, case: &Path) -> Result<Outcome> {
        let source = project::read(case)?;
        let metadata = Metadata::of(&source);
        let flags = metadata.words("flags");
        let has = |flag| flags.contains(&flag);
        if has("module")
            || has("async")
            || !(self.with_features || metadata.words("features").is_empty())
        {
            return Ok(Outcome::Skipped);
        }
        let prelude: &[&str] = if has("raw") {
            &[]
        } else {
            &["assert.js", "sta.js"]
        };
        let includes = [prelude, &metadata.words("includes")].concat();
        let modes = [
            ("sloppy", !has("onlyStrict")),
            ("strict", !has("noStrict") && !has("raw")),
        ];
        for (mode, _) in modes.into_iter().filter(|&(_, wanted)| wanted) {
            let mut arguments: Vec<OsString> = vec![
                mode.into(),
                metadata.negative().unwrap_or("nothing").into(),
                case.into(),
            ];
            arguments.extend(
                includes
                    .iter()
                    .map(|file| self.root.join("harness").join(file).into()),
            );
            let run = engine.run(&arguments)?;
            if run.output.contains("not supported yet") {
                return Ok(Outcome::Unsupported);
            }
            if !run.status.success() || run.output.lines().last() != Some("passed") {
                return Ok(Outcome::Failed(format!("{mode}: {}", run.summary())));
            }
        }
        Ok(Outcome::Passed)
    }
}

#[cfg(test)]
mod tests {
    use super::Metadata;

    #[test]
    fn metadata_comes_in_both_styles_of_list() {
        let metadata = Metadata::of(
            "/*---\ninfo: |\n  features: [no]\nflags: [onlyStrict, raw]\nincludes:\n  - a.js\n  - b.js\n\
             negative:\n  phase: parse\n  type: SyntaxError\n---*/\nfeatures: 1",
        );
        assert_eq!(metadata.words("flags"), ["onlyStrict", "raw"]);
        assert_eq!(metadata.words("includes"), ["a.js", "b.js"]);
        assert!(metadata.words("features").is_empty());
        assert_eq!(metadata.negative(), Some("SyntaxError"));
    }
}
