//! The profiler under a real ARM kernel, in qemu-system: with a PMU, and with none.
//!
//! Debian's kernel and busybox are fetched with apt, under a private state in the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Result, project};

const LIBRARIES: &str = "/usr/aarch64-linux-gnu/lib";
/// Only a hang should reach it.
const TIME_LIMIT_SECONDS: &str = "600";
/// `heavy` does three quarters of the work. Its share may miss that by so many points.
const TOLERANCE: f64 = 5.0;

const SCRIPT: &str = "\
function heavy(h) { for (var i = 0; i < 300; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function light(h) { for (var i = 0; i < 100; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function work(h) { return light(heavy(h)); }
for (var n = 0, h = 1; n < 400000; n++) h = work(h);
";

const INIT: &str = r#"#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
chmod 777 / /tmp; cd /tmp
printf '%s::/tmp:/bin/sh\n' root:x:0:0 user:x:1000:1000 > /etc/passwd
check() {
  su "$1" -c "hotstep profile -o $1.hst /hot.js" 2> log || cat log
  echo "report $1 $(hotstep report --format json "$1.hst")"
}
hotstep doctor
check root
check user
poweroff -f
"#;

fn shell(folder: &Path, script: &str) -> Result<()> {
    let status = Command::new("sh")
        .args(["-ec", script])
        .current_dir(folder)
        .status()?;
    if !status.success() {
        return Err(format!("this failed ({status}):\n{script}").into());
    }
    Ok(())
}

/// A folder that holds `kernel` and `busybox`.
fn fetch() -> Result<PathBuf> {
    const FETCH: &str = r#"
mkdir -p lists/partial cache/archives/partial; : > status; rm -rf ./*.deb unpacked
apt() {
  tool=$1; shift
  "$tool" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD/cache" "$@"
}
apt apt-get -qq update
image=$(apt apt-cache depends linux-image-cloud-arm64 | sed -n 's/.*Depends: \(linux-image\)/\1/p')
apt apt-get -qq download "$image" busybox-static
for package in ./*.deb; do dpkg-deb -x "$package" unpacked; done
cp "$(find unpacked -name busybox -type f -perm -u+x -size +100k | head -1)" busybox
cp unpacked/boot/vmlinuz-* kernel
rm -rf ./*.deb unpacked lists cache"#;
    let folder = project::cache("board");
    if !folder.join("kernel").is_file() {
        fs::create_dir_all(&folder)?;
        shell(&folder, FETCH)?;
    }
    Ok(folder)
}

fn pack(folder: &Path, binary: &Path) -> Result<()> {
    shell(
        folder,
        "rm -rf root; mkdir root; cd root; mkdir bin dev etc lib proc sys tmp; cp ../busybox bin",
    )?;
    let root = folder.join("root");
    fs::copy(binary, root.join("bin/hotstep"))
        .map_err(|error| format!("cannot copy {}: {error}", binary.display()))?;
    for name in [
        "ld-linux-aarch64.so.1",
        "libc.so.6",
        "libm.so.6",
        "libgcc_s.so.1",
    ] {
        fs::copy(Path::new(LIBRARIES).join(name), root.join("lib").join(name))
            .map_err(|error| format!("cannot copy {LIBRARIES}/{name}: {error}"))?;
    }
    fs::write(root.join("hot.js"), SCRIPT)?;
    fs::write(root.join("init"), INIT)?;
    fs::set_permissions(root.join("init"), fs::Permissions::from_mode(0o755))?;
    shell(
        &root,
        "chmod -R a+rX .; find . | cpio --quiet -o -H newc > ../initrd",
    )
}

/// What the machine printed. Without `-icount`, qemu's PMU loses samples and bunches the rest.
fn boot(folder: &Path, cpu: &str) -> Result<String> {
    let options = "-M virt -m 1024 -nodefaults -nic none -display none -serial stdio -no-reboot \
        -icount shift=0,sleep=off -kernel kernel -initrd initrd";
    let output = Command::new("timeout")
        .args([TIME_LIMIT_SECONDS, "qemu-system-aarch64", "-cpu", cpu])
        .args(options.split(' '))
        .args(["-append", "console=ttyAMA0 quiet panic=-1"])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn judge(console: &str, user: &str, source: &str) -> Result<String> {
    let prefix = format!("report {user} ");
    let line = console.lines().find_map(|line| line.strip_prefix(&prefix));
    let report: Value = serde_json::from_str(line.ok_or("there is no report")?)?;
    let own = |name: &str| {
        let mut functions = report["functions"].as_array().into_iter().flatten();
        functions
            .find(|row| row["name"] == name)
            .and_then(|row| row["self"].as_f64())
            .unwrap_or(0.0)
    };
    let share = 100.0 * own("heavy") / (own("heavy") + own("light"));
    let found = format!(
        "{} samples from {}, {share:.1}% in heavy",
        report["samples"], report["source"]
    );
    match report["source"] == source
        && report["functions"][0]["name"] == "heavy"
        && (share - 75.0).abs() <= TOLERANCE
    {
        true => Ok(found),
        false => Err(format!("{found}, where 75% from {source} was due").into()),
    }
}

/// Whether each source finds the hotspot. Debian's kernel allows a plain user only the timer.
pub fn check(binary: &Path) -> Result<bool> {
    let folder = fetch()?;
    pack(&folder, binary)?;
    let mut passed = true;
    for (cpu, best) in [
        ("cortex-a53", "cycles"),
        ("cortex-a53,pmu=off", "cpu-clock"),
    ] {
        let console = boot(&folder, cpu)?;
        println!("\n{cpu}");
        console
            .lines()
            .filter(|line| !line.starts_with("report "))
            .for_each(|line| println!("  | {line}"));
        for (user, source) in [("root", best), ("user", "timer")] {
            let verdict = judge(&console, user, source);
            passed &= verdict.is_ok();
            println!(
                "{user}: {}",
                verdict.unwrap_or_else(|error| format!("FAILED: {error}"))
            );
        }
    }
    Ok(passed)
}
