//! Names the build, so that a replay knows whether its JIT is the one that made a recording.
//!
//! The name is the version and, in a checkout, a hash of the engine's sources. It is the same for both ISAs.

use std::path::Path;
use std::{env, fs, io};

/// FNV-1a: unlike the standard library's hasher, it does not change with the compiler.
fn mix(hash: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(hash, step)
}

fn hash_tree(hash: u64, path: &Path) -> io::Result<u64> {
    if path.is_file() {
        return Ok(mix(hash, &fs::read(path)?));
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.retain(|path| !path.ends_with("tests"));
    (paths.iter()).try_fold(hash, |hash, path| hash_tree(hash, path))
}

fn main() {
    let version = env::var("CARGO_PKG_VERSION").expect("cargo sets it");
    match hash_tree(0xcbf2_9ce4_8422_2325, Path::new("jit")) {
        Ok(hash) => {
            println!("cargo::rustc-env=HOTSTEP_BUILD={version}+{hash:016x}");
            println!("cargo::rerun-if-changed=jit");
        }
        Err(_) => {
            println!("cargo::rustc-env=HOTSTEP_BUILD={version}");
            println!("cargo::rerun-if-changed=build.rs");
        }
    }
}
