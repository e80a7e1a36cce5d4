//! Runs the cases of a test262 checkout through the binary, one process for each case and mode.
//!
//! The cases that are known to fail are listed, with reasons, in `xtask/test262-known-failures.txt`. A run fails if any
//! other case does, or if one of those passes.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::engine::Engine;
use crate::{Result, project};

const TIME_LIMIT_SECONDS: u32 = 30;

pub struct Suite {
    root: PathBuf,
    cases: Vec<PathBuf>,
    /// The engine is `check`, and a case passes if the tiers agree on it.
    pub is_compared: bool,
}

#[derive(Default)]
struct Totals {
    passed: AtomicUsize,
    known: AtomicUsize,
    surprises: AtomicUsize,
    called: AtomicUsize,
    optimized: AtomicUsize,
}

fn known_failures() -> HashSet<&'static str> {
    let lines = include_str!("../test262-known-failures.txt").lines();
    lines.filter(|line| line.starts_with("test/")).collect()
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
    /// With every `sample`th of the cases whose path contains `filter`.
    pub fn open(root: &Path, filter: Option<&str>, sample: usize) -> Result<Suite> {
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
            is_compared: false,
        };
        let mut cases = Vec::new();
        collect_cases(&root.join("test"), &mut cases)?;
        cases.retain(|case| suite.name(case).contains(filter.unwrap_or("")));
        if cases.is_empty() {
            return Err(format!("no case in {} matches", root.display()).into());
        }
        cases.sort();
        suite.cases = cases.into_iter().step_by(sample).collect();
        Ok(suite)
    }

    fn name(&self, case: &Path) -> String {
        case.strip_prefix(&self.root)
            .unwrap_or(case)
            .display()
            .to_string()
    }

    /// Prints each surprise and the totals, and says whether there was none.
    pub fn run(&self, engine: &Engine) -> Result<bool> {
        let host =
            project::generate_text("test262/host.cjs", include_str!("../js/test262-host.cjs"))?;
        let engine = engine
            .with_time_limit(TIME_LIMIT_SECONDS)
            .with_options(&Vec::from_iter(
                (!self.is_compared).then_some("--tier-stats"),
            ))
            .with_options(&[host]);
        let (next, totals, known, mirrored) = (
            AtomicUsize::new(0),
            Totals::default(),
            known_failures(),
            Mutex::default(),
        );
        let work = || {
            while let Some(case) = self.cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                let name = self.name(case);
                let counter = match (
                    self.run_case(&engine, case, &totals, &mirrored),
                    known.contains(&*name) && !self.is_compared,
                ) {
                    (Ok(()), false) => &totals.passed,
                    (Err(_), true) => &totals.known,
                    (outcome, _) => {
                        match outcome {
                            Ok(()) => {
                                println!("PASS {name}: take it off the list of known failures")
                            }
                            Err(why) => println!("FAIL {name}: {why}"),
                        }
                        &totals.surprises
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
        let [passed, known, surprises, called, optimized] = [
            totals.passed,
            totals.known,
            totals.surprises,
            totals.called,
            totals.optimized,
        ]
        .map(AtomicUsize::into_inner);
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        println!(
            "{:.2}% of {} cases pass; {known} are known to fail",
            percent(passed, self.cases.len()),
            self.cases.len()
        );
        if !self.is_compared {
            println!(
                "{:.2}% of {called} called functions ran optimized",
                percent(optimized, called)
            );
        }
        println!("test262: {passed} passed, {surprises} failed, {known} skipped");
        Ok(surprises == 0)
    }

    /// Only a `package.json` can tell node that `.js` files are modules, so cases that import run in a copy of their folder.
    fn mirror(&self, case: &Path, mirrored: &Mutex<HashSet<PathBuf>>) -> Result<PathBuf> {
        let copy_of = |file: &Path| format!("test262/modules/{}", self.name(file));
        let (folder, mut mirrored) = (
            case.parent().expect("a case is in a folder"),
            mirrored.lock().expect("no thread panics"),
        );
        if mirrored.insert(folder.to_owned()) {
            project::generate_text("test262/modules/package.json", r#"{ "type": "module" }"#)?;
            for entry in fs::read_dir(folder)? {
                let file = entry?.path();
                if file.is_file() {
                    project::generate(&copy_of(&file), |copy| {
                        Ok(copy.write_all(&fs::read(&file)?)?)
                    })?;
                }
            }
        }
        Ok(project::cache(&copy_of(case)))
    }

    fn run_case(
        &self,
        engine: &Engine,
        case: &Path,
        totals: &Totals,
        mirrored: &Mutex<HashSet<PathBuf>>,
    ) -> Result<()> {
        let source = project::read(case)?;
        let metadata = Metadata::of(&source);
        let flags = metadata.words("flags");
        let has = |flag| flags.contains(&flag);
        let mut includes = if has("raw") {
            vec![]
        } else {
            vec!["assert.js", "sta.js"]
        };
        includes.extend(
            has("async")
                .then_some("doneprintHandle.js")
                .into_iter()
                .chain(metadata.words("includes")),
        );
        let imports = has("module") || metadata.words("features").contains(&"dynamic-import");
        let case = if imports {
            self.mirror(case, mirrored)?
        } else {
            case.to_owned()
        };
        let modes = [
            ("module", has("module")),
            ("sloppy", !has("module") && !has("onlyStrict")),
            ("strict", !has("module") && !has("noStrict") && !has("raw")),
        ];
        for (mode, _) in modes.into_iter().filter(|&(_, wanted)| wanted) {
            let timing = if has("async") { "async" } else { "sync" };
            let mut arguments: Vec<OsString> = vec![
                mode.into(),
                timing.into(),
                metadata.negative().unwrap_or("nothing").into(),
                (&case).into(),
            ];
            arguments.extend(
                includes
                    .iter()
                    .map(|file| self.root.join("harness").join(file).into()),
            );
            let run = engine.run(&arguments)?;
            let stats = run
                .output
                .lines()
                .filter_map(|line| line.strip_prefix("[tiers] "))
                .flat_map(|line| line.split(' '));
            for (count, total) in stats
                .filter_map(|word| word.parse().ok())
                .zip([&totals.called, &totals.optimized])
            {
                total.fetch_add(count, Ordering::Relaxed);
            }
            if !run.status.success()
                || !self.is_compared
                    && !run
                        .output
                        .lines()
                        .filter(|line| !line.starts_with("[tiers] "))
                        .eq(["passed"])
            {
                return Err(format!("{mode}: {}", run.summary()).into());
            }
        }
        Ok(())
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
