//! `hotstep dap` under the test client of the protocol's makers.

use std::path::Path;
use std::process::Command;

use crate::{Result, project};

const PACKAGES: &[(&str, &str)] = &[("@vscode/debugadapter-testsupport", "1.68.0")];

pub fn check(hotstep: &Path) -> Result<bool> {
    let status = Command::new(std::env::var_os("NODE").unwrap_or("node".into()))
        .arg(project::root().join("xtask/js/dap.cjs"))
        .arg(std::path::absolute(hotstep)?)
        .args([project::packages("dap", PACKAGES)?, project::programs()?])
        .status()
        .map_err(|error| format!("cannot run node: {error}"))?;
    Ok(status.success())
}
