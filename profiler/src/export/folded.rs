//! Folded stacks: a line for each, outermost frame first, then its samples.

use crate::{Profile, printable};
use std::io::{self, Write};

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    // The format has no escapes, so a name gives up its semicolons.
    let label = |function: &crate::Definition| printable(&function.label()).replace(';', ",");
    let labels: Vec<_> = profile.functions.iter().map(label).collect();
    let (mut stack, mut ends) = (String::new(), vec![0]);
    for node in &profile.tree.without_lines().0.nodes[1..] {
        ends.truncate(node.depth);
        stack.truncate(ends[node.depth - 1]);
        stack += if node.depth > 1 { ";" } else { "" };
        stack += &labels[node.frame.function];
        ends.push(stack.len());
        if node.own > 0 {
            writeln!(out, "{stack} {}", node.own)?;
        }
    }
    Ok(())
}
