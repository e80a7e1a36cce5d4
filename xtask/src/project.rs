//! The project's folders, and the npm programs that are kept in its ignored `.cache/`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

const PROGRAMS: &[(&str, &str)] = &[
    ("acorn", "8.14.0"),
    ("benchmark-octane", "1.0.1"),
    ("js-yaml", "4.1.0"),
    ("lodash", "4.17.21"),
    ("marked", "14.1.3"),
    ("pako", "2.1.0"),
    ("typescript", "5.6.3"),
];

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask lies in the workspace")
}

pub fn cache(name: &str) -> PathBuf {
    root().join(".cache").join(name)
}

pub fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

/// Replaces a file of the cache in one step, since another run may be reading it.
pub fn generate(name: &str, write: impl FnOnce(&mut File) -> Result<()>) -> Result<PathBuf> {
    let path = cache(name);
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let steps = || -> Result<()> {
        fs::create_dir_all(path.parent().expect("the cache is a folder"))?;
        write(&mut File::create(&draft)?)?;
        Ok(fs::rename(&draft, &path)?)
    };
    steps().map_err(|error| format!("cannot generate {}: {error}", path.display()))?;
    Ok(path)
}

pub fn generate_text(name: &str, text: &str) -> Result<PathBuf> {
    generate(name, |file| {
        Ok(std::io::Write::write_all(file, text.as_bytes())?)
    })
}

fn installed_version(modules: &Path, name: &str) -> Option<String> {
    let manifest = read(&modules.join(name).join("package.json")).ok()?;
    let manifest: serde_json::Value = serde_json::from_str(&manifest).ok()?;
    Some(manifest["version"].as_str()?.to_owned())
}

/// The `node_modules` folder with every program at its pinned version, fetched if need be.
pub fn programs() -> Result<PathBuf> {
    packages("npm", PROGRAMS)
}

/// Likewise for other packages, in a folder of their own.
pub fn packages(folder: &str, pinned: &[(&str, &str)]) -> Result<PathBuf> {
    let modules = cache(folder).join("node_modules");
    if pinned
        .iter()
        .all(|&(name, version)| installed_version(&modules, name).as_deref() == Some(version))
    {
        return Ok(modules);
    }
    generate_text(&format!("{folder}/package.json"), "{ \"private\": true }\n")?;
    let status = Command::new("npm")
        .args([
            "install",
            "--save-exact",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
        ])
        .args(
            pinned
                .iter()
                .map(|(name, version)| format!("{name}@{version}")),
        )
        .current_dir(cache(folder))
        .status()
        .map_err(|error| format!("cannot run npm, which fetches packages: {error}"))?;
    if !status.success() {
        return Err(format!("npm could not fetch the packages ({status})").into());
    }
    Ok(modules)
}
