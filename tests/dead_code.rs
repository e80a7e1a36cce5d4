//! Dead code is freed, live code is not, and no decision depends on when that happens.

mod common;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use common::Script;
use hotstep_engine::{Engine, HeapOptions, Observer, Options, Program, SystemHost, Tiering};
use hotstep_records::Event;
use hotstep_trace::{Reader, Record};

/// Makes functions in each way that there is, and keeps a few. The comment makes each text weigh as much as hundreds.
const MAKER: &str = r#"
const vm = require('vm'), pad = `/*${' '.repeat(100000)}*/`, kept = [];
class Base { m() { return 1; } }
function call(f, i) { let sum = 0; for (let j = 0; j < 10; j++) sum += f(i + j); return sum; }
let total = 0;
for (let i = 0; i < 120; i++) {
  const local = i % 7;
  const made = [
    () => eval(`${pad} (class extends Base { m(a) { return super.m() + local + a + ${i}; } })`).prototype.m,
    () => Function('a', `${pad} let t = ${i}; for (let j = 0; j < 600; j++) t += Math.abs({ k${i}: j, a }.a); return t`),
    () => { const g = (0, eval)(`${pad} (function* () { for (let n = ${i}; ; ) n += yield n; })()`); return (a) => g.next(a).value; },
    () => vm.runInThisContext(`${pad} { function P(x) { this.x = x + ${i}; } P.prototype.get = function () { return eval('this.x'); }; (a) => new P(a).get(); }`),
  ][i % 4]();
  total += call(made, i);
  if (i % 23 === 0) kept.push(made);
  if (i % 31 === 0) Base.prototype.m = Function(`return ${i}`);
  if (i % 20 === 0) for (const f of kept) total += call(f, i % 3 ? i : 0.5) + String(f).length;
}
process.exitCode = total === 13021795.5 ? 0 : 1;
"#;

#[derive(Default)]
struct Ledger {
    live_sources: BTreeSet<u32>,
    live_code: BTreeSet<u32>,
    addresses: BTreeSet<u64>,
    sources: usize,
    pieces: usize,
    decisions: Vec<String>,
}

#[derive(Default)]
struct Bookkeeper(RefCell<Ledger>);

impl Observer for Bookkeeper {
    fn event(&self, event: &Event) {
        let ledger = &mut *self.0.borrow_mut();
        let decision = match event {
            Event::SourceLoaded(source) => {
                assert_eq!(source.id.0 as usize, ledger.sources);
                ledger.sources += 1;
                ledger.live_sources.insert(source.id.0);
                return;
            }
            Event::CodeInstalled(code) => {
                assert_eq!(code.id.0 as usize, ledger.pieces);
                ledger.pieces += 1;
                ledger.live_code.insert(code.id.0);
                ledger.addresses.insert(code.address);
                format!("{:?} {:?}", code.tier(), code.frames)
            }
            Event::Freed(freed) => {
                assert!((freed.sources.iter()).all(|id| ledger.live_sources.remove(&id.0)));
                assert!((freed.codes.iter()).all(|it| ledger.live_code.remove(&it.id.0)));
                return;
            }
            Event::CodeInvalidated { code, .. } => format!("{code:?}"),
            Event::Deopt(deopt) => format!("{:?} {:?}", deopt.code, deopt.reason),
            _ => return,
        };
        ledger.decisions.push(decision);
    }
}

fn ledger(text: &str, tiering: Tiering, stress: bool) -> Ledger {
    let script = Script::new(text);
    let (program, keeper) = (
        Program::new(&script.path(), &[]).unwrap(),
        Rc::<Bookkeeper>::default(),
    );
    let options = Options {
        tiering,
        heap: HeapOptions {
            stress,
            ..HeapOptions::default()
        },
        ..Options::default()
    };
    let host = Box::new(SystemHost::new(&program));
    let mut engine = Engine::new(options, host, Some(keeper.clone())).unwrap();
    assert_eq!(engine.run(&program), 0);
    keeper.0.take()
}

#[test]
fn dead_scripts_go_with_their_code_and_no_decision_depends_on_when() {
    for tiering in [Tiering::Baseline, Tiering::Auto, Tiering::Eager] {
        let [calm, stressed] = [false, true].map(|stress| ledger(MAKER, tiering, stress));
        assert_eq!(calm.decisions, stressed.decisions);
        for it in [calm, stressed] {
            assert!(it.live_sources.len() < it.sources * 2 / 3, "{tiering:?}");
            assert!(it.live_code.len() < it.pieces * 2 / 3, "{tiering:?}");
            assert!(it.addresses.len() < it.pieces, "no address was used again");
        }
    }
}

#[test]
fn retired_code_is_freed_unless_a_frame_is_in_it() {
    // Each round retires the code of `read`, and the first that of `outer`, which is returned to at the end.
    let text = "const holder = Object.create({});
        function churn() {
          for (let i = 0; i < 150; i++) {
            const Shape = class { get() { return i; } }, it = new Shape(), read = Function('it', `return it.get() + ${i}`);
            for (let j = 0; j < 6; j++) read(it);
            Shape.prototype.get = Object.getPrototypeOf(holder).extra = () => 0;
          }
        }
        function outer(f) { const before = holder.extra; f(); return before !== holder.extra; }
        for (let i = 0; i < 9; i++) outer(Object);
        process.exitCode = outer(churn) ? 0 : 1;";
    let it = ledger(text, Tiering::Eager, true);
    assert!(it.live_code.len() + 100 < it.pieces);
}

/// Evaluates a heavy text under a new name 400 times, requires a file anew as often, and then runs one text for long.
const NAMER: &str = r#"
const vm = require('vm'), pad = `/*${' '.repeat(200000)}*/`, plugin = `${__dirname}/plugin.js`;
require('fs').writeFileSync(plugin, pad);
for (let i = 0; i < 400; i++) {
  vm.runInThisContext(`${pad}\n(function made() { return ${i}; })`, `text${i}.js`)();
  require(plugin);
  delete require.cache[plugin];
}
debugger;
eval('(function late() { for (let i = 0, x = 1; i < 1e8; i++) x = (x * 3) ^ i; })')();
"#;

#[test]
fn the_debugger_keeps_the_latest_named_texts() {
    let commands = [
        "break made",
        "ignore 1 1000",
        "c",
        "break text399.js:2",
        "break text9.js:2",
    ];
    let words = commands.into_iter().flat_map(|it| ["-e", it]);
    let words = Vec::from_iter(["debug", "--batch", "--json"].into_iter().chain(words));
    let run = Script::new(NAMER).finish(&words).succeeded();
    let replies = run
        .stdout
        .lines()
        .filter(|it| it.contains(r#""reply":"break""#));
    let are_pending = Vec::from_iter(replies.map(|it| it.contains("pending")));
    assert_eq!(are_pending, [true, false, true], "{run:?}");
}

#[test]
fn the_history_of_a_function_that_many_texts_inline_is_bounded() {
    let script = Script::new(
        "function helper(x) { return x + 1; }
        for (let i = 0; i < 300; i++) Function('f', `let t = ${i}; while (t < 9000) t = f(t);`)(helper);
        debugger;",
    );
    let run = script.finish(&[
        "debug",
        "--batch",
        "--json",
        "-e",
        "c",
        "-e",
        "info function helper",
    ]);
    assert_eq!(run.stdout.matches(r#""kind":"inlined""#).count(), 198);
}

#[test]
fn a_trace_names_a_bounded_part_of_dead_texts() {
    let script = Script::new(NAMER);
    let trace = script.folder().join("a.hst");
    script.finish(&["profile", "-o", trace.to_str().unwrap()]);
    let mut reader = Reader::open(std::fs::File::open(trace).unwrap()).unwrap();
    let (mut texts, mut has_late) = (0, false);
    while let Some((_, record)) = reader.next_record().unwrap() {
        texts += usize::from(matches!(&record, Record::Source(it) if it.text.len() > 200_000));
        has_late |= matches!(&record, Record::Function(it) if it.name == "late");
    }
    assert!((20..300).contains(&texts) && has_late, "{texts} {has_late}");
}
