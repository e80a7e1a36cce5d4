//! JavaScript's standard library.
//!
//! Each module has a table of methods and an `install`. A builtin is safe Rust, unless it calls back in a loop: those
//! are JavaScript, so that the optimizer can inline them.

#![forbid(unsafe_code)]

mod array;
mod bigint;
mod boolean;
mod call_site;
pub mod collections;
pub mod coroutine;
mod date;
mod disposable;
mod error;
mod function;
mod global_object;
mod inspect;
mod iterator;
mod json;
mod locale;
pub mod math;
mod number;
mod object;
pub mod promise;
mod proxy;
mod reflect;
mod regexp;
mod string;
mod symbol;
mod syntax;
mod typed;
mod uri;

use hotstep_runtime::Vm;

pub use global_object::original_eval;
pub use inspect::{Compact, Getters, InspectOptions, inspect_function, inspect_with, text_width};
pub use inspect::{format_log, format_with_options, inspect, inspect_briefly};
pub use json::parse_json;
pub use regexp::{Aside, regexp_literal, watch_regexps};

/// Fills a new realm. No script is parsed or run.
pub fn install(vm: &mut Vm) {
    object::install(vm);
    function::install(vm);
    array::install(vm);
    boolean::install(vm);
    error::install(vm);
    global_object::install(vm);
    typed::install(vm);
    string::install(vm);
    number::install(vm);
    math::install(vm);
    date::install(vm);
    regexp::install(vm);
    json::install(vm);
    uri::install(vm);
    iterator::install(vm);
    collections::install(vm);
    vm.define_lazy(disposable::LAZY);
    vm.define_lazy(symbol::LAZY);
    vm.define_lazy(bigint::LAZY);
    vm.define_lazy_global("Proxy", proxy::install);
    vm.define_lazy_global("Reflect", reflect::install);
    vm.define_lazy(promise::LAZY);
    coroutine::install(vm);
    syntax::install(vm);
}
