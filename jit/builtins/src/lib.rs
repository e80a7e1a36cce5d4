//! JavaScript's standard library.
//!
//! Each module has a table of methods and an `install`. A builtin is safe Rust, unless it calls back in a loop: those
//! are JavaScript, so that the optimizer can inline them.

#![forbid(unsafe_code)]

mod array;
mod boolean;
mod error;
mod function;
mod global_object;
mod object;
mod typed;

use hotstep_runtime::Vm;

pub use global_object::original_eval;

/// Fills a new realm. No script is parsed or run.
pub fn install(vm: &mut Vm) {
    object::install(vm);
    function::install(vm);
    array::install(vm);
    boolean::install(vm);
    error::install(vm);
    global_object::install(vm);
    typed::install(vm);
    object::tag_namespaces(vm, &["Math", "JSON"]);
}
