//! The name of the point at which the script stands.

use hotstep_engine::Inspector;
use hotstep_messages::{Moment, Phase};

/// It walks the whole stack.
pub fn moment_at(inspector: &Inspector, phase: Phase) -> Moment {
    let mut frames = inspector.frames().filter(|frame| !frame.is_builtin());
    let innermost = frames.next();
    // A guard may be shown at a later expression than the one at which the run goes on.
    let offset = innermost.as_ref().and_then(|frame| frame.resume_offset());
    Moment {
        tick: inspector.clock(),
        depth: innermost.map_or(0, |_| 1 + frames.count() as u32),
        offset: offset.map_or(0, |offset| offset.0),
        phase,
    }
}
