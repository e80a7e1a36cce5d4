//! Release archives for both ISAs: the binary, its man page, shell completions, and the manual.
//!
//! A binary is refused if it needs more than Debian 12 and Raspberry Pi OS have. The ARM archive is then tried
//! as a user would, in the guest.

use std::fs;
use std::path::{Path, PathBuf};

use object::{Architecture, Object, ObjectSegment};

use crate::engine::{Engine, Target};
use crate::guest::{Guest, shell};
use crate::profiling::announce;
use crate::{Result, project};

/// Debian 12's.
const GLIBC_MINOR: u32 = 36;
const LIBRARIES: [&str; 4] = ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "ld-linux-"];
/// The largest that an ARM kernel uses.
const ARM_PAGE: u64 = 64 * 1024;
/// The arguments that print each file.
const PRINTED: [(&str, &[&str]); 4] = [
    ("share/man/man1/hotstep.1", &["manual"]),
    (
        "share/bash-completion/completions/hotstep",
        &["completions", "bash"],
    ),
    ("share/zsh/site-functions/_hotstep", &["completions", "zsh"]),
    (
        "share/fish/vendor_completions.d/hotstep.fish",
        &["completions", "fish"],
    ),
];

const JOB: &str = r#"
set -e
mkdir -p /usr/local; tar -xzf /archive.tar.gz -C /usr/local --strip-components 1
PATH=/usr/local/bin:$PATH
hotstep --version
echo 'function twice(x) { return 2 * x; } console.log(twice(21));' > a.js
su user -c '/usr/local/bin/hotstep run a.js' | grep -x 42
hotstep profile -o a.hst a.js > /dev/null 2>&1
hotstep report a.hst | grep aarch64
printf 'break twice\ncontinue\nprint x\n' | hotstep debug a.js | grep -w 21
grep -q profile /usr/local/share/man/man1/hotstep.1 /usr/local/share/bash-completion/completions/hotstep
echo installed
"#;

/// The name of a binary's ISA, if stock systems can run it.
fn inspect(binary: &Path) -> Result<&'static str> {
    let bytes = fs::read(binary)?;
    let elf = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes)?;
    let refuse = |why: String| Err(format!("{} {why}", binary.display()).into());
    let sections = elf.elf_section_table();
    if let Some((mut needs, link)) = sections.gnu_verneed(elf.endian(), elf.data())? {
        let strings = sections.strings(elf.endian(), elf.data(), link)?;
        while let Some((need, mut versions)) = needs.next()? {
            let library = str::from_utf8(need.file(elf.endian(), strings)?)?;
            if !LIBRARIES.iter().any(|known| library.starts_with(known)) {
                return refuse(format!("needs {library}"));
            }
            while let Some(version) = versions.next()? {
                let version = str::from_utf8(version.name(elf.endian(), strings)?)?;
                let minor = version
                    .strip_prefix("GLIBC_2.")
                    .and_then(|rest| rest.split('.').next());
                if minor.and_then(|minor| minor.parse().ok()) > Some(GLIBC_MINOR) {
                    return refuse(format!("needs {version}: build it on Debian 12"));
                }
            }
        }
    }
    match elf.architecture() {
        Architecture::X86_64 => Ok("x86_64"),
        Architecture::Aarch64 if elf.segments().all(|it| it.align() >= ARM_PAGE) => Ok("aarch64"),
        _ => refuse("is neither for x86-64 nor for AArch64 with any page size".into()),
    }
}

/// The same files always make the same archive.
fn archive(binary: &Path, host: &Engine, output: &Path) -> Result<PathBuf> {
    let name = format!(
        "hotstep-{}-{}-linux",
        env!("CARGO_PKG_VERSION"),
        inspect(binary)?
    );
    let put = |path: &str, bytes: &[u8]| -> Result<()> {
        let path = output.join(&name).join(path);
        fs::create_dir_all(path.parent().expect("it is in a folder"))?;
        Ok(fs::write(path, bytes)?)
    };
    let _ = fs::remove_dir_all(output.join(&name));
    put("bin/hotstep", &fs::read(binary)?)?;
    for (path, words) in PRINTED {
        let run = host.doing(words[0]).run(&words[1..])?;
        if !run.status.success() {
            return Err(run.summary().into());
        }
        put(path, run.output.as_bytes())?;
    }
    let (docs, examples) = (
        project::root().join("docs"),
        project::root().join("examples/slow"),
    );
    let pages = fs::read_dir(docs)?
        .chain(fs::read_dir(examples)?)
        .map(|entry| Ok(entry?.path()));
    let at_root =
        ["README.md", "LICENSE-APACHE", "LICENSE-MIT"].map(|it| Ok(project::root().join(it)));
    for path in pages.chain(at_root).collect::<Result<Vec<_>>>()? {
        if path.is_file() {
            let inside = path.strip_prefix(project::root())?.display();
            put(&format!("share/doc/hotstep/{inside}"), &fs::read(&path)?)?;
        }
    }
    shell(
        output,
        &format!(
            "chmod +x {name}/bin/hotstep
            tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=2000-01-01Z --mode=a+rX,go-w -czf {name}.tar.gz {name}
            rm -r {name}; sha256sum {name}.tar.gz > {name}.tar.gz.sha256"
        ),
    )?;
    let archive = output.join(format!("{name}.tar.gz"));
    println!("{}", archive.display());
    Ok(archive)
}

/// Writes an archive for each binary into `output`, and says whether the ARM one works in the guest.
pub fn run(host: &Path, arm: &Path, output: &Path) -> Result<bool> {
    let engine = Engine::hotstep(Target::Host, Some(host.into()))?;
    archive(host, &engine, output)?;
    let archive = archive(arm, &engine, output)?;
    let console = Guest::new(JOB, &[(&archive, "archive.tar.gz")])?.boot("cortex-a53")?;
    let verdict = match console.lines().any(|line| line == "installed") {
        true => Ok("it installs, runs, profiles and debugs".to_owned()),
        false => Err(console.into()),
    };
    Ok(announce("on Debian for ARM", verdict))
}
