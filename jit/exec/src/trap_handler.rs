//! The handler of `SIGTRAP`. It gives a trapped function the frame that a register-preserving stub would have.
//!
//! Only generated code has traps, so no Rust is ever interrupted, and the handler may do all that a stub's callee may.
//! It runs on the script's stack.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use hotstep_codegen::SavedRegisters;
use hotstep_records::{UnwindRule, entry_at};
use hotstep_runtime::Vm;

use crate::Jit;
use crate::jit::ABI;
use crate::stack::Spot;

thread_local! {
    static VM: Cell<*mut Vm> = const { Cell::new(std::ptr::null_mut()) };
}

/// A frame pointer, then a return address.
type Record = [usize; 2];

#[repr(C)]
struct StubFrame {
    registers: SavedRegisters,
    record: Record,
    /// For a function that has no record of its own at the moment.
    spare: Record,
}

struct Trap {
    pc: usize,
    registers: SavedRegisters,
    /// Where there is one.
    link_register: Option<usize>,
}

pub(crate) fn install(vm: &mut Vm) {
    if VM.replace(vm).is_null() {
        // SAFETY: zeros are a valid `sigaction`, with no signal blocked.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_trap as *const () as usize;
            // An expression that is evaluated at one trap may meet another.
            action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER;
            libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut());
        }
    }
}

/// Also has the handler return to the trap's own address.
#[cfg(target_arch = "x86_64")]
fn read(context: &mut libc::mcontext_t) -> Trap {
    use libc::*;
    let order = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    let mut registers = SavedRegisters::default();
    for (saved, name) in registers.gprs.iter_mut().zip(order) {
        *saved = context.gregs[name as usize] as u64;
    }
    // SAFETY: the kernel points it at the state that it saved with the context.
    let vectors = unsafe { &(*context.fpregs)._xmm };
    for (saved, it) in registers.fprs.iter_mut().zip(vectors) {
        *saved = u64::from(it.element[1]) << 32 | u64::from(it.element[0]);
    }
    context.gregs[REG_RIP as usize] -= 1;
    Trap {
        pc: context.gregs[REG_RIP as usize] as usize,
        registers,
        link_register: None,
    }
}

#[cfg(target_arch = "aarch64")]
fn read(context: &mut libc::mcontext_t) -> Trap {
    /// Linux's `fpsimd_context`.
    #[repr(C)]
    struct Vectors {
        magic: u32,
        rest_of_head: [u32; 3],
        registers: [[u64; 2]; 32],
    }
    let mut registers = SavedRegisters::default();
    registers.gprs[..31].copy_from_slice(&context.regs);
    registers.gprs[31] = context.sp;
    let records = (std::mem::offset_of!(libc::mcontext_t, pstate) + 8).next_multiple_of(16);
    // SAFETY: the context ends in 4,096 bytes of records, which start there.
    let vectors = unsafe {
        &*std::ptr::from_ref(context)
            .byte_add(records)
            .cast::<Vectors>()
    };
    assert_eq!(vectors.magic, 0x4650_8001, "the vectors' record is first");
    registers.fprs = vectors.registers.map(|[low, _]| low);
    Trap {
        pc: context.pc as usize,
        registers,
        link_register: Some(context.regs[30] as usize),
    }
}

extern "C" fn on_trap(signal: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: with `SA_SIGINFO` the kernel passes the context.
    let trap = read(unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext });
    // An embedder's own trap may come after the machine is gone, so nothing is read unless the code holds it.
    let state = VM.get().addr() + std::mem::offset_of!(Vm, state);
    let held =
        Some(VM.get()).filter(|_| trap.registers.gprs[usize::from(ABI.vm.0)] == state as u64);
    // SAFETY: generated code that traps holds the machine as a stub does, and `install` was given that one.
    let vm = held.and_then(|vm| unsafe { vm.as_mut() });
    match vm.filter(|vm| Jit::of(vm).has_trap(trap.pc)) {
        Some(vm) => serve(vm, trap),
        // SAFETY: no pointers are passed. The process ends as it would have without this handler.
        None => unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        },
    }
}

fn serve(vm: &mut Vm, trap: Trap) {
    let jit = Jit::of(vm);
    let code = jit.code_at(trap.pc).expect("a trap is in code");
    let at = code.record.offset_of(trap.pc as u64).expect("it holds it");
    let [sp, fp, clock] =
        [ABI.sp, ABI.fp, ABI.clock].map(|it| trap.registers.gprs[usize::from(it.0)] as usize);
    let return_address = trap
        .link_register
        .unwrap_or_else(|| jit.stack_word(sp) as usize);
    let mut frame = StubFrame {
        registers: trap.registers,
        // As a return address does, this stands for the byte before it.
        record: [0, trap.pc + 1],
        spare: [fp, return_address],
    };
    let rule = *entry_at(&code.record.unwind, at).expect("every pc has a rule");
    frame.record[0] = match rule {
        UnwindRule::Framed => fp,
        UnwindRule::RecordPushed => sp,
        UnwindRule::NoFrame => (&raw mut frame.spare).expose_provenance(),
    };
    let (fp, record) = (frame.record[0], (&raw mut frame.record).expose_provenance());
    std::hint::black_box(&mut frame);

    let (state, spot) = (&vm.state, jit.spot_of_instruction(&code, at, rule));
    let exit_frame = state.exit_frame.swap(record, Relaxed);
    let transfer = state.transfer.clone();
    state.clock.set(clock as u64);
    // The code may be half way through an allocation or a store, and has no map of its pointers here.
    vm.without_collecting(|vm| {
        jit.while_paused(fp, Spot::Instruction(spot), || {
            jit.trapped(vm, &code, trap.pc)
        })
    });
    vm.state.transfer = transfer;
    vm.state.exit_frame.store(exit_frame, Relaxed);
    std::hint::black_box(&mut frame);
}
