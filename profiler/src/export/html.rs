//! One page that needs no other file and no network.
//!
//! The profile is JSON with no `<` in it, and the page's script only ever sets it as text.

use super::Lazy;
use crate::report::write_json;
use crate::{Area, Profile};
use rustc_hash::FxHashSet;
use serde_json::json;
use std::cmp::Reverse;
use std::io::{self, Write};

/// So many functions, by self and again by total time, get their source and machine code.
const DETAILED: usize = 150;
const TIMELINE_PARTS: usize = 200;

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (tree, _) = profile.tree.without_lines();
    let hot = tree.hot_list();
    let mut by_total = hot.clone();
    by_total.sort_by_key(|&(_, _, total)| Reverse(total));
    let detailed = hot.iter().zip(&by_total).take(DETAILED);
    let detailed: FxHashSet<_> = detailed.flat_map(|(a, b)| [a.0, b.0]).collect();
    let focus = profile.focus(|function| detailed.contains(&function));
    let focus = focus.iter().map(|it| {
        let calls = |rows: &[crate::CallRow]| rows.iter().map(|row| (row.function, row.total)).collect::<Vec<_>>();
        (it.function, json!({"callers": calls(&it.callers), "callees": calls(&it.callees), "source": it.source, "code": it.code}))
    });
    let nodes = tree
        .nodes
        .iter()
        .map(|node| (node.frame.function, node.parent, node.own, node.total));
    // An array, in the order in which the page's script names its parts.
    let data = (
        &profile.report,
        profile.report.summary(),
        &profile.functions,
        hot,
        Lazy(nodes),
        Lazy(focus),
        Area::ALL,
        profile.timeline(profile.samples.len().div_ceil(4).clamp(1, TIMELINE_PARTS)),
        &profile.moments,
        profile.duration(),
    );
    out.write_all(include_bytes!("page.html"))?;
    write!(out, "<style>\n{}</style>\n", include_str!("page.css"))?;
    out.write_all(br#"<script type="application/json" id="data">"#)?;
    write_json(out, &data)?;
    write!(
        out,
        "</script>\n<script>\n{}</script>\n",
        include_str!("page.js")
    )
}
