//! `.cpuprofile`, the `Profile` of Chrome's DevTools protocol.
//!
//! Its readers charge the time between two samples to one of them. So its clock is CPU time, and a
//! script that waits does not seem to have worked meanwhile.

use super::Lazy;
use crate::Profile;
use crate::report::write_json;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (tree, merged) = profile.tree.without_lines();
    let mut children = vec![Vec::new(); tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        children[node.parent].push(index + 1);
    }
    let mut ticks = vec![BTreeMap::<u32, u64>::new(); tree.nodes.len()];
    for (node, &into) in profile.tree.nodes.iter().zip(&merged) {
        if node.own > 0 && node.frame.line > 0 {
            *ticks[into].entry(node.frame.line).or_default() += node.own;
        }
    }
    let mut scripts = BTreeMap::from([("", 0)]);
    for function in &profile.functions {
        let next = scripts.len();
        scripts.entry(&function.file).or_insert(next);
    }

    let nodes = tree.nodes.iter().enumerate().map(|(index, node)| {
        let function = &profile.functions[node.frame.function];
        let ticks = ticks[index]
            .iter()
            .map(|(line, ticks)| json!({"line": line, "ticks": ticks}));
        json!({
            "id": index + 1,
            "callFrame": {
                "functionName": function.name,
                "scriptId": scripts[function.file.as_str()].to_string(),
                "url": function.file,
                "lineNumber": i64::from(function.line) - 1,
                "columnNumber": i64::from(function.column) - 1,
            },
            "hitCount": node.own,
            "children": children[index],
            "positionTicks": Lazy(ticks),
        })
    });
    let (interval, samples) = (
        super::interval_micros(profile).round() as u64,
        &profile.samples,
    );
    out.write_all(br#"{"nodes":"#)?;
    write_json(out, &Lazy(nodes))?;
    let end = interval * (samples.len() as u64 + 1);
    write!(out, r#","startTime":0,"endTime":{end},"samples":"#)?;
    write_json(
        out,
        &Lazy(samples.iter().map(|sample| merged[sample.node] + 1)),
    )?;
    out.write_all(br#","timeDeltas":"#)?;
    write_json(out, &Lazy(samples.iter().map(|_| interval)))?;
    out.write_all(b"}\n")
}
