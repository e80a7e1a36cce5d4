//! Every kind of code, for both ISAs, has records that agree with each other.

mod common;

use common::{LEAN, Program};
use hotstep_bytecode::Op;
use hotstep_codegen::{CodeOptions, Stubs};
use hotstep_optimizer::{Declined, MOST_OPERATIONS, Request, compile};
use hotstep_records::{CodeKind, CodeRecord, Isa, StateValue};

const SOURCE: &str = r#"
function f(a, n, o) {
    var sum = 0.5;
    outer: for (let i = 0; i < n; i++) {
        for (var key in o) with (o) { if (key === x) continue outer; }
        try {
            switch (a[i] % 3) {
                case 0: sum += g(i, arguments.length) * 1.5; break;
                case 1: a[i] = { x: i, y: [n, -i, () => i] }; break;
                case 2: debugger;
                case 3: if (o instanceof g || typeof o == "string") throw new g(i >>> 0);
            }
        } catch (error) {
            sum = eval("error") / n;
        } finally {
            do o.x--; while (o.x >> 1);
        }
    }
    return sum;
}
function g(a, b, c) { this.x = a; return c === undefined ? a - b : c; }
"#;

fn check_records(record: &CodeRecord, observable: bool) {
    let CodeKind::Optimized(tables) = &record.kind else {
        panic!("the code is optimized")
    };
    assert!(
        tables.points.is_sorted() && tables.safepoints.is_sorted_by_key(|safepoint| safepoint.at)
    );
    assert_eq!(record.stop_sites.is_empty(), !observable);
    assert!(
        tables
            .safepoints
            .iter()
            .any(|safepoint| safepoint.handler.is_some())
    );
    assert!(
        tables
            .safepoints
            .iter()
            .flat_map(|safepoint| &safepoint.pointers)
            .all(|word| 8 * word < record.frame_size)
    );
    for exit in &tables.exits {
        for value in tables
            .state_chain(exit.state)
            .flat_map(|state| tables.slots(state))
        {
            let is_live = matches!(tables.value(value), StateValue::Live { .. });
            assert_eq!(
                tables.place(value, exit.point).is_some(),
                is_live,
                "{exit:?}"
            );
        }
    }
}

#[test]
fn every_entry_of_a_function_compiles_in_every_mode() {
    let (mut program, stubs) = (Program::new(SOURCE), Stubs::default());
    let function = program.request(LEAN, &stubs).function;
    let headers = function
        .bytecode
        .iter()
        .filter(|&(_, op)| op == Op::LoopHeader)
        .map(|(offset, _)| Some(offset));
    for osr in headers.chain([None]) {
        for isa in [Isa::Aarch64, Isa::X86_64] {
            for (observable, speculate) in
                [(false, true), (true, true), (false, false), (true, false)]
            {
                let options = CodeOptions {
                    isa,
                    observable,
                    count_guards: observable,
                    ..LEAN
                };
                let request = Request {
                    osr,
                    speculate,
                    ..program.request(options, &stubs)
                };
                let record = compile(request, &mut program, None).unwrap().0.record;
                assert_eq!(record.isa, isa);
                check_records(&record, observable);
            }
        }
    }
}

#[test]
fn only_size_makes_it_decline() {
    let source = format!("function f(a) {{ {} }}", "a;".repeat(MOST_OPERATIONS / 2));
    let (mut program, stubs) = (Program::new(&source), Stubs::default());
    let declined = compile(program.request(LEAN, &stubs), &mut program, None).err();
    assert!(
        matches!(declined, Some(Declined::TooLarge { operations, .. }) if operations > MOST_OPERATIONS)
    );
}
