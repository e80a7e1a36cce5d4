//! The JSON trace-event format, which Perfetto opens: a flame chart, and the engine's moments.
//!
//! A slice lasts for as long as successive samples have its frame, so its ends are estimates.

use crate::Profile;
use crate::report::{to_json, write_json};
use serde_json::{Value, json};
use std::io::{self, Write};

/// After so many intervals with no sample, the script is taken to have waited.
const IDLE_AFTER: u64 = 10;

fn emit(out: &mut dyn Write, event: Value) -> io::Result<()> {
    out.write_all(b",\n")?;
    write_json(out, &event)
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(br#"{"displayTimeUnit":"ms","traceEvents":["#)?;
    let name = |kind, tid, name: &str| json!({"ph": "M", "name": kind, "pid": 1, "tid": tid, "args": {"name": name}});
    write_json(
        out,
        &name("process_name", 1, &profile.report.command.join(" ")),
    )?;
    emit(out, name("thread_name", 1, "samples"))?;
    emit(out, name("thread_name", 2, "engine"))?;

    let (tree, merged) = profile.tree.without_lines();
    let interval = super::interval_micros(profile).ceil() as u64;
    // Each open slice's node and place in `slices`, which has callers before their callees.
    let (mut open, mut slices) = (
        Vec::<(usize, usize)>::new(),
        Vec::<(usize, u64, u64)>::new(),
    );
    let mut last = 0;
    let samples = profile
        .samples
        .iter()
        .map(|sample| (sample.time.0, merged[sample.node]));
    for (time, leaf) in samples.chain([(u64::MAX, 0)]) {
        let has_waited = time - last > IDLE_AFTER * interval;
        let is_open = |node: usize| {
            let depth = tree.nodes[node].depth;
            depth == 0 || !has_waited && open.get(depth - 1).is_some_and(|&(it, _)| it == node)
        };
        let stack = std::iter::successors(Some(leaf), |&node| Some(tree.nodes[node].parent));
        let entered: Vec<_> = stack.take_while(|&node| !is_open(node)).collect();
        for (_, slice) in open.drain(tree.nodes[leaf].depth - entered.len()..) {
            slices[slice].2 = if has_waited {
                last.saturating_add(interval)
            } else {
                time
            };
        }
        for node in entered.into_iter().rev() {
            open.push((node, slices.len()));
            slices.push((node, time, time));
        }
        last = time;
    }
    // There are several slices for each sample, so what they say of a function is encoded once.
    let openings = profile.functions.iter().map(|function| {
        let args = json!({"file": function.file, "line": function.line});
        let fields =
            to_json(&json!({"ph": "X", "name": function.name, "pid": 1, "tid": 1, "args": args}));
        let fields = fields.strip_suffix("}\n").expect("it is an object");
        format!(",\n{fields},\"ts\":")
    });
    let openings: Vec<_> = openings.collect();
    let mut event = Vec::new();
    for (node, start, end) in slices {
        event.clear();
        event.extend(openings[tree.nodes[node].frame.function].as_bytes());
        serde_json::to_writer(&mut event, &start)?;
        event.extend(b",\"dur\":");
        serde_json::to_writer(&mut event, &(end - start))?;
        event.push(b'}');
        out.write_all(&event)?;
    }
    for moment in &profile.moments {
        emit(
            out,
            json!({
                "ph": "i", "s": "t", "cat": "engine", "name": moment.kind, "pid": 1, "tid": 2, "ts": moment.time,
                "args": {"detail": moment.text},
            }),
        )?;
    }
    out.write_all(b"]}\n")
}
