//! The JSON trace-event format, which Perfetto opens: a flame chart, and the engine's moments.
//!
//! A slice lasts for as long as successive samples have its frame, so its ends are estimates.

use crate::Profile;
use crate::report::{to_json, write_json};
use serde_json::{Value, json};
use std::io::{self, Write};

/// After so many intervals with no sample, the script is taken to have waited.
const IDLE_AFTER: u64 = 10;
const SLICES_AT_ONCE: usize = 1024;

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
    // A node's parent, depth and function. The walks below wait for memory, so this is kept small.
    let links = tree
        .nodes
        .iter()
        .map(|it| [it.parent, it.depth, it.frame.function].map(|it| it as u32));
    let links: Vec<_> = links.collect();
    // Each open slice's node and place in `slices`, which has callers before their callees. A slice is a function, and
    // the samples at which it starts and ends.
    let (mut open, mut slices) = (Vec::<(u32, usize)>::new(), Vec::<[u32; 3]>::new());
    let (mut last, mut entered) = (0, Vec::new());
    let leaves: Vec<_> = (profile.samples.iter().map(|it| merged[it.node] as u32)).collect();
    let times = profile.samples.iter().map(|it| it.time.0);
    // When each sample starts its slices, and when it ends those of the one before.
    let mut edges = Vec::with_capacity(leaves.len() + 1);
    for (number, (time, leaf)) in (0..).zip(times.zip(leaves).chain([(u64::MAX, 0)])) {
        let has_waited = time - last > IDLE_AFTER * interval;
        edges.push((
            time,
            if has_waited {
                last.saturating_add(interval)
            } else {
                time
            },
        ));
        let mut node = leaf;
        let kept = loop {
            let [parent, depth, function] = links[node as usize];
            let depth = depth as usize;
            if depth == 0 || !has_waited && open.get(depth - 1).is_some_and(|it| it.0 == node) {
                break depth;
            }
            entered.push((node, function));
            node = parent;
        };
        for (_, slice) in open.drain(kept..) {
            slices[slice][2] = number;
        }
        while let Some((node, function)) = entered.pop() {
            open.push((node, slices.len()));
            slices.push([function, number, number]);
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
    let mut events = Vec::new();
    for some in slices.chunks(SLICES_AT_ONCE) {
        events.clear();
        for &[function, start, end] in some {
            let (start, end) = (edges[start as usize].0, edges[end as usize].1);
            events.extend(openings[function as usize].as_bytes());
            serde_json::to_writer(&mut events, &start)?;
            events.extend(b",\"dur\":");
            serde_json::to_writer(&mut events, &(end - start))?;
            events.push(b'}');
        }
        out.write_all(&events)?;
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
