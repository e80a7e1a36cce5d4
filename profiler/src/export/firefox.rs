//! The Gecko profile format, version 24, which the Firefox Profiler upgrades as it loads.
//!
//! A sample's area is the category of its innermost frame, and the engine's moments are markers.

use super::Lazy;
use crate::report::{Interner, write_json};
use crate::{Area, Profile};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

fn colour(area: Area) -> &'static str {
    match area {
        Area::Optimized | Area::Generated => "green",
        Area::Baseline => "yellow",
        Area::Stubs => "lightblue",
        Area::Runtime | Area::Native => "blue",
        Area::Builtins => "purple",
        Area::Collector => "orange",
        Area::Compiler => "red",
        Area::Profiler => "brown",
    }
}

fn table(
    out: &mut dyn Write,
    name: &str,
    columns: &[&str],
    rows: impl serde::Serialize,
) -> io::Result<()> {
    let schema: Map<_, _> = (0..)
        .zip(columns)
        .map(|(at, &name)| (name.into(), Value::from(at)))
        .collect();
    write!(
        out,
        r#""{name}":{{"schema":{},"data":"#,
        Value::Object(schema)
    )?;
    write_json(out, &rows)?;
    out.write_all(b"},")
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    // The category of frames that only call, which a reader expects to be the grey one.
    const OTHER: usize = Area::ALL.len();
    let (mut frames, mut stacks, mut strings) = (
        Interner::default(),
        Interner::default(),
        Interner::default(),
    );
    let mut callers = vec![None];
    for node in &profile.tree.nodes[1..] {
        callers.push(Some(
            stacks.number((callers[node.parent], frames.number((node.frame, OTHER)))),
        ));
    }
    let millis = |time: hotstep_trace::Micros| time.0 as f64 / 1000.0;
    let samples = profile.samples.iter().map(|sample| {
        let node = &profile.tree.nodes[sample.node];
        let frame = frames.number((node.frame, sample.area as usize));
        (
            stacks.number((callers[node.parent], frame)),
            millis(sample.time),
            0,
        )
    });
    let samples: Vec<_> = samples.collect();
    let frames = frames.keys.iter().map(|&(frame, category)| {
        let function = &profile.functions[frame.function];
        let location = match function.line {
            0 => function.name.clone(),
            line => format!(
                "{} ({}:{line}:{})",
                function.name, function.file, function.column
            ),
        };
        let line = Some(frame.line).filter(|&line| line > 0);
        (
            strings.number(location),
            function.line == 0,
            0,
            (),
            (),
            line,
            (),
            category,
            0,
        )
    });
    let frames: Vec<_> = frames.collect();
    let kinds: Vec<_> = profile
        .moments
        .iter()
        .map(|it| strings.number(it.kind.to_owned()))
        .collect();
    let markers = profile.moments.iter().zip(&kinds).map(|(moment, kind)| {
        (
            kind,
            millis(moment.time),
            (),
            0,
            OTHER,
            json!({"type": "Text", "name": moment.text}),
        )
    });

    let categories = Area::ALL
        .map(|area| (area.name(), colour(area)))
        .into_iter()
        .chain([("Other", "grey")]);
    let categories = categories
        .map(|(name, colour)| json!({"name": name, "color": colour, "subcategories": ["Other"]}));
    out.write_all(br#"{"meta":"#)?;
    write_json(
        out,
        &json!({
            "version": 24,
            "product": profile.report.command.join(" "),
            "interval": super::interval_micros(profile) / 1000.0,
            "startTime": 0,
            "shutdownTime": null,
            "processType": 0,
            "stackwalk": 1,
            "debug": 0,
            "gcpoison": 0,
            "asyncstack": 0,
            "presymbolicated": true,
            "categories": Lazy(categories),
            "markerSchema": [{
                "name": "Text",
                "tableLabel": "{marker.name}: {marker.data.name}",
                "chartLabel": "{marker.data.name}",
                "display": ["marker-chart", "marker-table"],
                "data": [{"key": "name", "label": "Details", "format": "string"}],
            }],
        }),
    )?;
    out.write_all(
        br#","libs":[],"processes":[],"pausedRanges":[],"threads":[{"name":"GeckoMain","#,
    )?;
    out.write_all(
        br#""processType":"default","pid":1,"tid":1,"registerTime":0,"unregisterTime":null,"#,
    )?;
    table(
        out,
        "samples",
        &["stack", "time", "responsiveness"],
        samples,
    )?;
    table(
        out,
        "markers",
        &["name", "startTime", "endTime", "phase", "category", "data"],
        Lazy(markers),
    )?;
    table(out, "stackTable", &["prefix", "frame"], stacks.keys)?;
    let columns = [
        "location",
        "relevantForJS",
        "innerWindowID",
        "implementation",
        "optimizations",
        "line",
        "column",
        "category",
        "subcategory",
    ];
    table(out, "frameTable", &columns, frames)?;
    out.write_all(br#""stringTable":"#)?;
    write_json(out, &strings.keys)?;
    out.write_all(b"}]}\n")
}
