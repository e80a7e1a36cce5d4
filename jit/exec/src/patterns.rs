//! The machine code of regular expressions, as tools see it: a stub that is named after its pattern.
//!
//! It has no JavaScript frame and may be freed, so it is not among the executor's own code.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use hotstep_codegen::Compiled;
use hotstep_masm::Assembled;
use hotstep_records::{CodeId, CodeKind, CodeOffset, CodeRecord, Event};
use hotstep_regex::{Encoding, Installed};
use hotstep_runtime::Vm;

use crate::Jit;

/// Patterns have ids of their own, so that those of functions' code do not depend on which patterns are cached.
const FIRST_ID: u32 = 1 << 31;

pub(crate) fn watch(vm: &mut Vm, jit: Weak<Jit>) {
    let next_id = Cell::new(FIRST_ID);
    let installed = move |installed: &Installed| {
        let jit = jit.upgrade().expect("a `Vm` keeps its executor");
        jit.emit(|| {
            let id = CodeId(next_id.replace(next_id.get() + 1));
            Event::CodeInstalled(Rc::new(jit.pattern_record(installed, id)))
        });
    };
    hotstep_builtins::watch_regexps(vm, installed);
}

impl Jit {
    fn pattern_record(&self, installed: &Installed, id: CodeId) -> CodeRecord {
        let name = match installed.encoding {
            Encoding::Latin1 => format!("RegExp {}", installed.pattern),
            Encoding::Utf16 => format!("RegExp {} (UTF-16)", installed.pattern),
        };
        let record = |code: &Assembled| CodeRecord {
            id,
            address: installed.address as u64,
            isa: code.isa(),
            size: code.len() as u32,
            bytes: code.link(installed.address),
            frame_size: 0,
            kind: CodeKind::Stubs(vec![(CodeOffset(0), name)]),
            frames: Vec::new(),
            positions: Vec::new(),
            comments: Vec::new(),
            unwind: code.unwind_rules().to_vec(),
            stop_sites: Vec::new(),
        };
        let Some(foreign) = self.foreign.get() else {
            return record(installed.code);
        };
        let code = installed.code_for(foreign.options.isa);
        let record = record(&code);
        foreign.place(Compiled { code, record }, id)
    }
}
