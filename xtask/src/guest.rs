//! A machine with a real ARM kernel, in qemu-system. Its kernel, C library and shell are Debian's.
//!
//! They are fetched with apt, under a private state in the cache, which needs no root.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Result, project};

/// Only a hang should reach it.
const TIME_LIMIT_SECONDS: &str = "300";
/// Each program that is needed here, and its Debian package.
const TOOLS: [(&str, &str); 3] = [
    ("qemu-system-aarch64", "qemu-system-arm"),
    ("cpio", "cpio"),
    ("apt-get", "apt"),
];

const FETCH: &str = r#"
rm -rf ./*; mkdir -p lists/partial cache/archives/partial; : > status
apt() {
  tool=$1; shift
  "$tool" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD/cache" "$@"
}
apt apt-get -qq update
image=$(apt apt-cache depends linux-image-cloud-arm64 | sed -n 's/.*Depends: \(linux-image\)/\1/p')
apt apt-get -qq download "$image" busybox-static libc6 libgcc-s1
for package in ./*.deb; do dpkg-deb -x "$package" unpacked; done
mkdir draft; cd draft; mkdir bin dev etc lib proc sys tmp
cp "$(find ../unpacked -name busybox -type f -perm -u+x -size +100k | head -1)" bin
for name in ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libgcc_s.so.1; do
  cp "$(find ../unpacked -name $name -type f | head -1)" lib
done
cd ..; cp unpacked/boot/vmlinuz-* kernel
rm -rf ./*.deb unpacked lists cache status; mv draft base"#;

const INIT: &str = r#"#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
chmod 777 / /tmp; cd /tmp
printf '%s::/tmp:/bin/sh\n' root:x:0:0 user:x:1000:1000 > /etc/passwd
sh /job
poweroff -f
"#;

pub fn shell(folder: &Path, script: &str) -> Result<()> {
    let mut command = Command::new("sh");
    let status = command.args(["-ec", script]).current_dir(folder).status()?;
    if !status.success() {
        return Err(format!("this failed ({status}):\n{script}").into());
    }
    Ok(())
}

fn require_tools() -> Result<()> {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let is_missing =
        |tool| !std::env::split_paths(&search).any(|folder| folder.join(tool).is_file());
    let missing = TOOLS.into_iter().filter(|&(tool, _)| is_missing(tool));
    match missing
        .map(|(_, package)| package)
        .collect::<Vec<_>>()
        .join(" ")
    {
        packages if packages.is_empty() => Ok(()),
        packages => {
            Err(format!("the ARM guest needs Debian, and: apt-get install {packages}").into())
        }
    }
}

pub struct Guest {
    folder: PathBuf,
}

impl Guest {
    /// One that runs the shell script `job` as root in `/tmp`, with each of `files` under its new name.
    pub fn new(job: &str, files: &[(&Path, &str)]) -> Result<Guest> {
        require_tools()?;
        let folder = project::cache("board");
        if !folder.join("base").is_dir() {
            fs::create_dir_all(&folder)?;
            shell(&folder, FETCH)?;
        }
        shell(&folder, "rm -rf root; cp -R base root")?;
        let root = folder.join("root");
        for (file, name) in files {
            fs::copy(file, root.join(name))
                .map_err(|error| format!("cannot copy {}: {error}", file.display()))?;
        }
        fs::write(root.join("job"), job)?;
        fs::write(root.join("init"), INIT)?;
        fs::set_permissions(root.join("init"), fs::Permissions::from_mode(0o755))?;
        shell(
            &root,
            "chmod -R a+rX .; find . | cpio --quiet -o -H newc > ../initrd",
        )?;
        Ok(Guest { folder })
    }

    /// What the machine printed. Without `-icount`, qemu's PMU loses samples and bunches the rest.
    pub fn boot(&self, cpu: &str) -> Result<String> {
        let options = "-M virt -m 1024 -nodefaults -nic none -display none -serial stdio -no-reboot \
            -icount shift=0,sleep=off -kernel kernel -initrd initrd";
        let output = Command::new("timeout")
            .args([TIME_LIMIT_SECONDS, "qemu-system-aarch64", "-cpu", cpu])
            .args(options.split(' '))
            .args(["-append", "console=ttyAMA0 quiet panic=-1"])
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output()?;
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}
