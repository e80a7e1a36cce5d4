//! The code that steps pass through: files that the user skips, and what has no place in any original.

use hotstep_engine::VirtualFrame;

use super::sources::Sources;

/// Whether `text` is `pattern` with any text for each `*`.
fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    pieces.all(|piece| rest.split_once(piece).map(|it| rest = it.1).is_some())
        && rest.ends_with(last)
}

/// A pattern stands for whole parts of a path, anywhere in it.
pub fn matches(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_start_matches("**/");
    fits(
        &format!("*/{}/*", pattern.trim_matches('/')),
        &format!("/{path}/"),
    )
}

pub fn passes<'p>(
    sources: &Sources,
    mut patterns: impl Iterator<Item = &'p str>,
    frame: &VirtualFrame,
) -> bool {
    let (script, span) = (frame.source(), frame.span());
    sources.is_added(script.id, span)
        || patterns.any(|pattern| {
            matches(pattern, &script.name)
                || matches(pattern, &sources.place(script.id, span).source.name)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_whole_parts_with_wildcards() {
        let path = "/app/node_modules/left/dist/pad.min.js";
        for pattern in [
            "node_modules",
            "left/dist/",
            "*.min.js",
            "**/node_*/**",
            "/app",
        ] {
            assert!(matches(pattern, path), "{pattern}");
        }
        for pattern in ["modules", "pad", "*.ts", "dist/left"] {
            assert!(!matches(pattern, path), "{pattern}");
        }
    }
}
