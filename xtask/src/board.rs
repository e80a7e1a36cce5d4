//! The profiler under a real ARM kernel: with a PMU, and with none. Its traces are then read on this machine.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use crate::engine::Engine;
use crate::guest::Guest;
use crate::profiling::{announce, report, samples_in};
use crate::{Result, project};

/// `heavy` does three quarters of the work. Its share may miss that by so many points.
const TOLERANCE: f64 = 5.0;

const JOB: &str = r#"
cat > hot.js <<'END'
function heavy(h) { for (var i = 0; i < 300; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function light(h) { for (var i = 0; i < 100; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function work(h) { return light(heavy(h)); }
for (var n = 0, h = 1; n < 200000; n++) h = work(h);
END
hotstep doctor
for user in root user; do
  su $user -c "hotstep profile -o $user.hst hot.js" 2> log || cat log
  echo "@report $user $(hotstep report --format json $user.hst)"
  echo "@trace $user $(xxd -p $user.hst | tr -d '\n')"
done
"#;

fn printed<'a>(console: &'a str, what: &str, user: &str) -> Result<&'a str> {
    let prefix = format!("@{what} {user} ");
    let line = console.lines().find_map(|line| line.strip_prefix(&prefix));
    Ok(line.ok_or_else(|| format!("there is no {what}"))?)
}

fn judge(host: &Engine, console: &str, user: &str, source: &str) -> Result<String> {
    let there: Value = serde_json::from_str(printed(console, "report", user)?)?;
    let own = |name: &str| samples_in(&there, "functions", |it| it == name);
    let share = 100.0 * own("heavy") / (own("heavy") + own("light"));
    let found = format!(
        "{} samples from {}, {share:.1}% in heavy",
        there["samples"], there["source"]
    );
    let is_right = there["source"] == source
        && there["functions"][0]["name"] == "heavy"
        && (share - 75.0).abs() <= TOLERANCE;
    if !is_right {
        return Err(format!("{found}, where 75% from {source} was due").into());
    }

    let digits = printed(console, "trace", user)?.as_bytes().chunks(2);
    let bytes = digits.map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?));
    let bytes = bytes.collect::<Result<Vec<_>>>()?;
    let trace = project::generate("board/guest.hst", |file| Ok(file.write_all(&bytes)?))?;
    let code = report(host, &["--function", "heavy"], &trace)?[0]["code"].to_string();
    match report(host, &[], &trace)? == there && code.contains("mul w") {
        true => Ok(found + ", and the same here with its machine code"),
        false => Err("its trace reads differently here, or has no machine code".into()),
    }
}

/// Whether each source finds the hotspot. Debian's kernel allows a plain user only the timer.
pub fn check(binary: &Path, host: &Engine) -> Result<bool> {
    let guest = Guest::new(JOB, &[(binary, "bin/hotstep")])?;
    let mut passed = true;
    for (cpu, best) in [
        ("cortex-a53", "cycles"),
        ("cortex-a53,pmu=off", "cpu-clock"),
    ] {
        let console = guest.boot(cpu)?;
        println!("\n{cpu}");
        let said = console.lines().filter(|line| !line.starts_with('@'));
        said.for_each(|line| println!("  | {line}"));
        for (user, source) in [("root", best), ("user", "timer")] {
            passed &= announce(user, judge(host, &console, user, source));
        }
    }
    Ok(passed)
}
