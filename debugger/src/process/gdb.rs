//! gdb's JIT interface: each piece of code is announced as an ELF file in memory, with its symbols and DWARF.
//!
//! gdb knows the two symbols here by name. It keeps a breakpoint in the function, and reads the descriptor when that is hit.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicPtr, AtomicU32};

use hotstep_bytecode::{BytecodeOffset, FunctionId, FunctionIndex, SourceId, SourceKind};
use hotstep_engine::{Inspector, Observer};
use hotstep_listing::{Catalog, elf};
use hotstep_records::{
    CodeId, CodeKind, CodeOffset, CodeRecord, Event, FunctionRecord, InlineFrame, InlineId, Isa,
    Origin, UnwindRule,
};

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

/// Room for a breakpoint instruction of either ISA.
const PLACEHOLDER_SIZE: u32 = 4;

/// Each with its file. gdb's list is in the same order.
type Entries = BTreeMap<CodeId, (Rc<Entry>, Vec<u8>)>;

#[repr(C)]
struct Entry {
    next: AtomicPtr<Entry>,
    previous: AtomicPtr<Entry>,
    file: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: AtomicU32,
    relevant: AtomicPtr<Entry>,
    first: AtomicPtr<Entry>,
}

// SAFETY: nothing else in the program has this name.
#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Descriptor = Descriptor {
    version: 1,
    action: AtomicU32::new(0),
    relevant: AtomicPtr::new(ptr::null_mut()),
    first: AtomicPtr::new(ptr::null_mut()),
};

// SAFETY: likewise.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn register_code() {
    // Keeps the call, and the stores before it.
    std::hint::black_box(&DESCRIPTOR);
}

/// Tells gdb of all code, whether it is attached yet or not. The engine must record details.
#[derive(Default)]
pub struct GdbAnnouncer {
    catalog: RefCell<Catalog>,
    entries: RefCell<Entries>,
}

impl Observer for GdbAnnouncer {
    /// gdb moves a breakpoint on a line without code to the next line with some, which is wrong for a function that is not
    /// compiled yet. So each statement gets a placeholder: some bytes that never run.
    fn source_ready(&self, inspector: &mut Inspector, source: SourceId) {
        if inspector.source(source).kind != SourceKind::Script {
            return;
        }
        let headers = inspector.functions(source);
        let function = |index| FunctionId {
            source,
            index: FunctionIndex(index),
        };
        let count = headers.len() as u32;
        let points = (0..count).flat_map(|index| inspector.stop_points(function(index)));
        let spans: Rc<[_]> = points.map(|(_, span)| span).collect();
        if spans.is_empty() {
            return;
        }
        let (id, offsets) = (function(count), 0..spans.len() as u32);
        let bytes = vec![0; offsets.len() * PLACEHOLDER_SIZE as usize];
        let origin = |offset| Origin {
            frame: InlineId::ROOT,
            offset: Some(BytecodeOffset(offset)),
        };
        self.event(&Event::FunctionPrepared(Rc::new(FunctionRecord {
            id,
            name: "<placeholder>".to_owned(),
            span: headers[0].span,
            spans,
            parameter_count: 0,
            slot_count: 0,
            variables: Vec::new(),
        })));
        self.event(&Event::CodeInstalled(Rc::new(CodeRecord {
            id: CodeId(u32::MAX - source.0),
            address: bytes.clone().leak().as_ptr() as u64,
            isa: Isa::HOST,
            size: bytes.len() as u32,
            bytes,
            frame_size: 0,
            kind: CodeKind::Baseline(Vec::new()),
            frames: vec![InlineFrame {
                function: id,
                call: None,
            }],
            positions: offsets
                .map(|offset| (CodeOffset(offset * PLACEHOLDER_SIZE), origin(offset)))
                .collect(),
            comments: Vec::new(),
            unwind: vec![(CodeOffset(0), UnwindRule::Framed)],
            stop_sites: Vec::new(),
        })));
    }
    fn event(&self, event: &Event) {
        let mut catalog = self.catalog.borrow_mut();
        catalog.observe(event);
        match event {
            Event::CodeInstalled(code) => match elf(&catalog, [&**code]) {
                Ok(file) => self.register(code.id, file),
                Err(error) => {
                    let name = catalog.code_name(code);
                    eprintln!("hotstep: gdb is not told of {name}: {error}");
                }
            },
            Event::Freed(freed) => {
                catalog.forget(freed);
                freed.codes.iter().for_each(|code| self.unregister(code.id));
            }
            _ => {}
        }
    }
}

impl GdbAnnouncer {
    fn register(&self, id: CodeId, file: Vec<u8>) {
        let entry = Rc::new(Entry {
            next: AtomicPtr::default(),
            previous: AtomicPtr::default(),
            file: file.as_ptr(),
            size: file.len() as u64,
        });
        let mut entries = self.entries.borrow_mut();
        let [previous, next] = neighbours(&entries, id);
        link(previous, Some(&entry));
        link(Some(&entry), next);
        tell(REGISTER, &entry);
        entries.insert(id, (entry, file));
    }

    fn unregister(&self, id: CodeId) {
        let mut entries = self.entries.borrow_mut();
        if let Some((entry, _file)) = entries.remove(&id) {
            let [previous, next] = neighbours(&entries, id);
            link(previous, next);
            tell(UNREGISTER, &entry);
        }
    }
}

/// Of an id that is not among them.
fn neighbours(entries: &Entries, id: CodeId) -> [Option<&Entry>; 2] {
    [entries.range(..id).next_back(), entries.range(id..).next()]
        .map(|found| found.map(|(_, (entry, _))| &**entry))
}

fn address(entry: Option<&Entry>) -> *mut Entry {
    entry.map_or(ptr::null(), ptr::from_ref).cast_mut()
}

fn link(previous: Option<&Entry>, next: Option<&Entry>) {
    let forward = previous.map_or(&DESCRIPTOR.first, |it| &it.next);
    forward.store(address(next), SeqCst);
    if let Some(next) = next {
        next.previous.store(address(previous), SeqCst);
    }
}

fn tell(action: u32, entry: &Entry) {
    DESCRIPTOR.relevant.store(address(Some(entry)), SeqCst);
    DESCRIPTOR.action.store(action, SeqCst);
    register_code();
}
