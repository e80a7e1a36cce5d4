//! A flame graph as a picture with tooltips. It has no script, so it can be embedded anywhere.

use crate::report::terminal::head;
use crate::{Definition, Profile, printable};
use std::hash::BuildHasher;
use std::io::{self, Write};

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 10.0;
const ROW: usize = 17;
const HEADING: usize = 34;
const CHARACTER: f64 = 7.25;
/// Narrower frames could not be seen, and viewers refuse a picture of many more rows.
const NARROWEST: f64 = 0.1;
const DEEPEST: usize = 1000;

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Warm for a script's functions, cool for the engine's.
fn colour(function: &Definition) -> String {
    let shade = (rustc_hash::FxBuildHasher.hash_one(&function.name) >> 8) % 64;
    match function.line {
        0 => format!("rgb({},{},235)", 130 + shade, 170 + shade / 2),
        _ => format!("rgb(248,{},{})", 150 + shade, 90 + shade / 2),
    }
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (report, (tree, _)) = (&profile.report, profile.tree.without_lines());
    let scale = (WIDTH - 2.0 * MARGIN) / report.samples.max(1) as f64;
    let nodes = tree.nodes.iter().zip(tree.starts());
    let nodes: Vec<_> = nodes
        .filter(|(node, _)| node.total as f64 * scale >= NARROWEST)
        .collect();
    let depth = nodes.iter().map(|(node, _)| node.depth).fold(0, usize::max);
    let mut title = format!("{} samples from {}", report.samples, report.source);
    if depth > DEEPEST {
        title += &format!(", the outermost {DEEPEST} of {depth} frames");
    }
    let title = escape(&head(
        &format!("{title}: {}", report.command.join(" ")),
        160,
    ));
    let depth = depth.min(DEEPEST);
    let height = HEADING + (depth + 2) * ROW;
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="monospace" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="{MARGIN}" y="20">{title}</text>"#
    )?;
    for (node, start) in nodes.into_iter().filter(|(node, _)| node.depth <= depth) {
        let function = &profile.functions[node.frame.function];
        let (x, width) = (MARGIN + start as f64 * scale, node.total as f64 * scale);
        let y = HEADING + (depth - node.depth) * ROW;
        write!(
            out,
            r#"<g><title>{} ({} samples, {})</title><rect x="{x:.2}" y="{y}" width="{width:.2}" height="{}" fill="{}" stroke="white" stroke-width="0.4"/>"#,
            escape(&function.label()),
            node.total,
            report.share(node.total),
            ROW - 1,
            colour(function),
        )?;
        if let room @ 3.. = ((width - 6.0) / CHARACTER) as usize {
            let name = escape(&head(&function.name, room));
            write!(
                out,
                r#"<text x="{:.2}" y="{}">{name}</text>"#,
                x + 3.0,
                y + 12
            )?;
        }
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</svg>")
}
