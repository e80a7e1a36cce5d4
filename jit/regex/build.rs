//! Writes every emoji on a line of its own. The `emojis` crate's table is full of pointers, which the loader would
//! have to relocate at every start.

use std::path::Path;

fn main() {
    let mut lines = String::new();
    for emoji in emojis::iter() {
        let tones = emoji.skin_tones().into_iter().flatten();
        for variant in tones.filter(|&tone| tone != emoji).chain([emoji]) {
            lines.extend([variant.as_str(), "\n"]);
        }
    }
    let folder = std::env::var_os("OUT_DIR").expect("cargo sets it");
    std::fs::write(Path::new(&folder).join("emoji.txt"), lines).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=build.rs");
}
