//! The slow paths: the one general implementation of each operation, which both tiers call. They also gather feedback,
//! always by what a value is, never by how it is encoded.

pub(crate) mod access;
pub(crate) mod calls;
pub(crate) mod literals;
pub(crate) mod operators;
pub(crate) mod scopes;

use std::rc::Rc;

use hotstep_feedback::{Prepared, Site};
use hotstep_runtime::Vm;

use crate::Jit;

/// The function that a site is in.
fn owner(vm: &Vm, site: &Site) -> Rc<Prepared> {
    Jit::of(vm).functions.borrow()[site.owner as usize]
        .prepared()
        .clone()
}

fn is_strict(vm: &Vm, site: &Site) -> bool {
    Jit::of(vm).functions.borrow()[site.owner as usize]
        .bytecode()
        .is_strict_at(site.offset)
}

/// The operation's immediate operands, from a pattern that its slow path always matches.
macro_rules! operands {
    ($site:expr, $pattern:pat) => {
        let $pattern = $site.op else {
            unreachable!("{:?} has another slow path", $site.op)
        };
    };
}
use operands;
