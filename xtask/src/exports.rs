//! Opens each export of a real profile in a program that reads that format, and looks for the profile in it.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::engine::Engine;
use crate::profiling::announce;
use crate::{Result, project};

const PACKAGES: &[(&str, &str)] = &[
    ("@paulirish/trace_engine", "0.0.65"),
    ("@firefox-devtools/profiler-cli", "0.10.0"),
];

/// Its functions have markup for names, which must stay text.
const SCRIPT: &str = r#"
// Two loops, of which the first does three quarters of the work.
const { "hot</script><img src=x>": hot } = { "hot</script><img src=x>"(h) { for (let i = 0; i < 3000; i++) h = Math.imul(h ^ i, 77); return h; } };
const { "cold<b>&amp;": cold } = { "cold<b>&amp;"(h) { for (let i = 0; i < 1000; i++) h = Math.imul(h ^ i, 79); return h; } };
function work(h) { return cold(hot(h)); }
for (let n = 0, h = 1; n < 30000; n++) h = work(h);
"#;

/// Runs a program from a Debian package, which must print `expected`.
fn consume(words: &[&str], package: &str, expected: &str) -> Result<String> {
    let output = Command::new("timeout")
        .arg("120")
        .args(words)
        .current_dir(project::cache("exports"))
        .env("PROFILER_CLI_SESSION_DIR", "sessions")
        .stdin(Stdio::null())
        .output()?;
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    const NOT_FOUND: i32 = 127;
    match output.status.code() {
        Some(NOT_FOUND) => Err(format!("it needs {}: apt-get install {package}", words[0]).into()),
        Some(0) if said.contains(expected) => Ok(format!("{} reads it", words[0])),
        _ => Err(format!("{} did not say `{expected}`, but: {said:.2000}", words[0]).into()),
    }
}

/// Adds to the page a script that uses it as a person would, and leaves only its verdict.
fn try_page(page: &Path) -> Result<String> {
    let test = format!(
        "{}<script>{}</script>",
        project::read(page)?,
        include_str!("../js/page-test.js")
    );
    project::generate_text("exports/test.html", &test)?;
    let chromium = "chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --user-data-dir=chromium --window-size=1200,900 --dump-dom test.html";
    consume(
        &chromium.split(' ').collect::<Vec<_>>(),
        "chromium",
        "<body>passed</body>",
    )
}

/// With the code of Chrome's DevTools, and with the Firefox Profiler's.
fn try_in_node(format: &str) -> Result<String> {
    let node = std::env::var("NODE").unwrap_or("node".to_owned());
    let modules = project::packages("exports", PACKAGES)?
        .display()
        .to_string();
    let (file, hot) = (format!("a.{format}"), "hot</script><img src=x>");
    if format != "firefox" {
        let script = project::root().join("xtask/js/devtools.mjs");
        let words = [&node, &*script.to_string_lossy(), &modules, format, &file];
        consume(&words, "nodejs", &format!("{hot} has 3/4"))?;
        return Ok("DevTools reads it".to_owned());
    }
    let script = format!("{modules}/.bin/profiler-cli");
    let ask = |words: &[&str], expected| {
        consume(&[&[&node, &*script], words].concat(), "nodejs", expected)
    };
    ask(&["load", &file], "")?;
    let found = ask(&["thread", "samples"], hot);
    ask(&["stop"], "").and(found)?;
    Ok("the Firefox Profiler reads it".to_owned())
}

pub fn check(hotstep: &Engine) -> Result<bool> {
    let script = project::generate_text("exports/a.js", SCRIPT)?;
    let trace = project::cache("exports/a.hst");
    hotstep
        .doing("profile")
        .run(&[Path::new("-o"), &trace, &script])?;
    let export = |format: &str| -> Result<_> {
        let file = project::cache(&format!("exports/a.{format}"));
        let report = hotstep
            .doing("report")
            .with_options(&["--format", format, "-o"]);
        let run = report.run(&[&file, &trace])?;
        run.status
            .success()
            .then_some(file)
            .ok_or_else(|| run.summary().into())
    };
    let mut passed = announce("html", try_page(&export("html")?));
    let titles = "//*[local-name() = 'title'][starts-with(., 'cold<b>&amp;')]";
    export("svg")?;
    passed &= announce(
        "svg",
        consume(
            &["xmllint", "--xpath", titles, "a.svg"],
            "libxml2-utils",
            "a.js:4",
        ),
    );
    export("pprof")?;
    let pprof = [
        "go",
        "tool",
        "pprof",
        "-symbolize=none",
        "-top",
        "-lines",
        "a.pprof",
    ];
    passed &= announce("pprof", consume(&pprof, "golang-go", "a.js:3"));
    for format in ["cpuprofile", "perfetto", "firefox"] {
        export(format)?;
        passed &= announce(format, try_in_node(format));
    }
    Ok(passed)
}
