//! Labels, calls, frames, and branches of every length.

use hotstep_masm::UnwindRule::{Framed, NoFrame, RecordPushed};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::*;

use crate::harness::{REGISTERS, call};

const ARGUMENT: Gpr = REGISTERS.c_arguments[0];
const RESULT: Gpr = REGISTERS.c_results[0];
const TEMP: Gpr = REGISTERS.c_arguments[2];
const ISAS: [Isa; 2] = [Isa::Aarch64, Isa::X86_64];

fn install(arena: &mut CodeArena, emit: impl FnMut(&mut Masm)) -> usize {
    arena
        .install(&assemble(Isa::HOST, emit).0)
        .unwrap()
        .address()
}

fn run<const N: usize>(arguments: [usize; N], emit: impl FnMut(&mut Masm)) -> [usize; N] {
    let mut arena = CodeArena::new().unwrap();
    let address = install(&mut arena, emit);
    arguments.map(|argument| call(address, argument))
}

fn return_value(masm: &mut Masm, value: usize) {
    masm.mov(W64, RESULT, value);
    masm.ret();
}

fn pad(masm: &mut Masm, bytes: u32) {
    for _ in 0..bytes / masm.call_size() {
        masm.patchable_site();
    }
}

#[test]
fn loops_of_every_length_around_the_short_form() {
    for padding in (90..140).step_by(3) {
        let sums = run([1, 10], |masm| {
            masm.mov(W64, TEMP, 0);
            masm.align(16);
            let top = masm.here();
            masm.add(W64, TEMP, TEMP, ARGUMENT);
            pad(masm, padding);
            masm.sub(W64, ARGUMENT, ARGUMENT, 1);
            masm.branch(Test::nonzero(W64, ARGUMENT), top);
            masm.mov(W64, RESULT, TEMP);
            masm.ret();
        });
        assert_eq!(sums, [1, 55]);
    }
}

#[test]
fn branches_reach_across_any_distance() {
    for distance in [0, 40_000, 1_100_000] {
        let results = run([0, 1 << 40, 7, 0x8000_0000, 0x7fff_ffff, 2], |masm| {
            let [start, forward @ ..] = [(); 7].map(|()| masm.new_label());
            masm.jump(start);
            let back = masm.here();
            return_value(masm, 9);
            masm.bind(start);
            masm.branch(Test::zero(W64, ARGUMENT), forward[0]);
            masm.branch(Test::any_bits(W64, ARGUMENT, 1_u64 << 40), forward[1]);
            masm.branch(Test::eq(W32, ARGUMENT, 7), forward[2]);
            masm.branch(Test::negative(W32, ARGUMENT), forward[3]);
            masm.branch(Test::no_bits(W32, ARGUMENT, 2), back);
            masm.checked_add(ARGUMENT, ARGUMENT, 1, forward[4]);
            masm.label_address(TEMP, forward[5]);
            masm.jump_to(TEMP);
            pad(masm, distance);
            for (index, &label) in forward[..5].iter().enumerate() {
                masm.bind(label);
                return_value(masm, index);
            }
            masm.bind(forward[5]);
            masm.label_address(TEMP, back);
            masm.jump_to(TEMP);
        });
        assert_eq!(results, [0, 1, 2, 3, 4, 9], "across {distance} bytes");
    }
}

#[test]
fn jump_tables() {
    let results = run([0, 1, 2, 3], |masm| {
        let [a, b, c] = [(); 3].map(|()| masm.new_label());
        masm.jump_table(ARGUMENT, &[c, a, b, a]);
        for (label, value) in [(a, 10), (b, 20), (c, 30)] {
            masm.bind(label);
            return_value(masm, value);
        }
    });
    assert_eq!(results, [30, 10, 20, 10]);
}

#[test]
fn every_kind_of_call_and_jump() {
    extern "C" fn triple(x: usize) -> usize {
        3 * x
    }
    let increment = |masm: &mut Masm| {
        masm.add(W64, RESULT, ARGUMENT, 1);
        masm.ret();
    };
    let mut arena = CodeArena::new().unwrap();
    let stub = install(&mut arena, increment);
    arena.allocate(ARENA_SIZE - 4096).unwrap();
    let function = install(&mut arena, |masm| {
        let local = masm.new_label();
        let slot = Mem::at(REGISTERS.fp, -8);
        let calls: [&dyn Fn(&mut Masm); 5] = [
            &|masm| masm.call_address(stub),
            &|masm| masm.call_label(local),
            &|masm| masm.call(slot),
            &|masm| masm.call(triple as *const () as usize),
            &|masm| {
                masm.mov(W64, TEMP, slot);
                masm.call(TEMP);
            },
        ];
        masm.enter_frame(16);
        masm.store(Access::U64, slot, stub);
        for emit_call in calls {
            emit_call(masm);
            masm.mov(W64, ARGUMENT, RESULT);
        }
        masm.leave_frame();
        masm.jump_address(stub);
        masm.bind(local);
        increment(masm);
    });
    assert_eq!(call(function, 10), (10 + 3) * 3 + 2);
}

#[test]
fn a_site_is_patched_to_a_call_and_back() {
    let mut arena = CodeArena::new().unwrap();
    let thunk = install(&mut arena, |masm| return_value(masm, 2));
    let mut site = CodeOffset(0);
    let function = install(&mut arena, |masm| {
        masm.enter_frame(0);
        masm.mov(W64, RESULT, 1);
        site = masm.patchable_site();
        masm.leave_frame();
        masm.ret();
    });
    let site = function + site.0 as usize;
    assert_eq!(call(function, 0), 1);
    arena.write(site, &call_bytes(Isa::HOST, site, thunk));
    assert_eq!(call(function, 0), 2);
    arena.write(site, &nop_bytes(Isa::HOST));
    assert_eq!(call(function, 0), 1);
}

#[test]
fn the_stack_pointer_is_an_operand() {
    let &Registers { sp, fp, .. } = REGISTERS;
    for size in [32, 4096, 70_000] {
        let results = run([5], |masm| {
            let wrong = masm.new_label();
            let saved = Mem::at(fp, -8);
            masm.enter_frame(size);
            masm.store(Access::U64, saved, sp);
            masm.sub(W64, sp, sp, 32);
            masm.branch(Test::cmp(Cond::AboveOrEqual, W64, sp, saved), wrong);
            masm.load(Access::U64, sp, saved);
            masm.sub(W64, TEMP, fp, sp);
            masm.branch(Test::ne(W64, TEMP, size), wrong);
            masm.sub(W64, sp, sp, TEMP);
            masm.sub(W64, sp, fp, TEMP);
            masm.branch(Test::ne(W64, saved, sp), wrong);
            masm.and(W64, sp, sp, -64);
            masm.branch(Test::any_bits(W64, sp, 63), wrong);
            masm.lea(sp, Mem::at(fp, -(size as i32)));
            masm.mov(W64, TEMP, 1);
            masm.store(Access::U64, Mem::indexed(sp, TEMP, 3, 8), ARGUMENT);
            masm.mov(W64, RESULT, Mem::at(fp, 16 - size as i32));
            masm.leave_frame();
            masm.ret();
            masm.bind(wrong);
            masm.leave_frame();
            return_value(masm, 0);
        });
        assert_eq!(results, [5]);
    }
}

#[test]
fn unwind_rules_follow_the_frame() {
    for (isa, offsets) in ISAS.into_iter().zip([[0, 4, 8, 20, 24], [0, 1, 4, 9, 10]]) {
        let mut masm = Masm::new(isa);
        masm.enter_frame(16);
        masm.leave_frame();
        masm.ret();
        masm.trap();
        let rules = [NoFrame, RecordPushed, Framed, NoFrame, Framed];
        let expected: Vec<_> = offsets.map(CodeOffset).into_iter().zip(rules).collect();
        assert_eq!(masm.finish().unwind_rules(), expected);

        let mut leaf = Masm::new(isa);
        leaf.ret();
        leaf.ret();
        assert_eq!(leaf.finish().unwind_rules(), [(CodeOffset(0), NoFrame)]);
    }
}

#[test]
fn calls_and_sites_have_one_size() {
    for isa in ISAS {
        let mut masm = Masm::new(isa);
        let start = masm.here();
        masm.call_address(0x1000);
        masm.call_label(start);
        masm.patchable_site();
        let expected = [
            call_bytes(isa, 0x2000, 0x1000),
            call_bytes(isa, call_size(isa) as usize, 0),
            nop_bytes(isa),
        ];
        assert_eq!(
            masm.finish().link(0x2000),
            expected.map(|bytes| bytes.to_vec()).concat()
        );
    }
}

#[test]
fn common_instructions_are_short() {
    type Emit = fn(&mut Masm, Label);
    const A: Gpr = Gpr(0);
    const B: Gpr = Gpr(3);
    let table: [(Emit, [usize; 2]); 8] = [
        (|masm, _| masm.mov(W64, A, 0), [4, 2]),
        (|masm, _| masm.mov(W64, A, 1000), [4, 5]),
        (|masm, _| masm.load(Access::U64, A, Mem::at(B, -8)), [4, 4]),
        (
            |masm, _| masm.load(Access::U64, A, Mem::indexed(A, B, 3, 0)),
            [4, 4],
        ),
        (|masm, _| masm.add(W32, A, B, 1), [4, 3]),
        (|masm, _| masm.and(W64, A, A, 0xff00), [4, 6]),
        (|masm, top| masm.branch(Test::zero(W32, A), top), [4, 4]),
        (
            |masm, top| masm.branch(Test::any_bits(W64, A, 4), top),
            [4, 5],
        ),
    ];
    for (row, (emit, sizes)) in table.into_iter().enumerate() {
        let size = |isa| {
            let (code, ()) = assemble(isa, |masm| {
                let top = masm.here();
                emit(masm, top);
            });
            code.len()
        };
        assert_eq!(ISAS.map(size), sizes, "row {row}");
    }
}
