//! Commands with awkward arguments, in any order: each gets its one answer, and the session lives.

mod common;

use common::Script;

const SCRIPT: &str = "class P { #x = 1; get x() { return this.#x; } }
function f(x, é) { let y = x + 1; try { if (x % 7 === 0) throw Error('e'); } catch {} return y; }
const o = { a: [1, 2], p: new P() };
function* g() { yield f(1); }
for (let i = 0, s = 0; i < 30; i++) { s = f(s) + [...g()][0]; if (i === 20) debugger; eval('s++'); }";

const VERBS: &str = "break log watch catch delete ignore continue step next finish stepi backtrace frame up down \
    print set list info disasm deopts goto help reverse-continue reverse-step reverse-next reverse-finish";
const WORDS: &str = "0 1 2 -1 1.5 4294967295 4294967296 18446744073709551615 99999999999999999999 f g x o.p.x this \
    a.js:2 a.js:2:99999 a.js:0:0 : * *0x0 *0xffffffffffffffff if é 😀 { } {x} = ( ` 0.0.0.0 5.1 deopt throw function \
    breakpoints start end \x1b[1m";

#[test]
fn any_command_gets_one_answer() {
    let script = Script::new(SCRIPT);
    let mut state = 1_u64;
    let mut pick = |words: &'static str| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        let words = Vec::from_iter(words.split(' '));
        words[(state >> 33) as usize % words.len()]
    };
    for round in 0..20 {
        let mut commands = vec![["step", "continue"][round % 2].to_owned()];
        for index in 0..60 {
            let mut words = vec![pick(VERBS)];
            words.extend((0..[0, 1, 1, 2, 3][index % 5]).map(|_| pick(WORDS)));
            commands.push(words.join(" "));
        }
        let words = commands.iter().flat_map(|it| ["-e", it]);
        let words = ["debug", "--batch", "--json", "--tier", "eager"]
            .into_iter()
            .chain(words);
        let run = script.finish(&Vec::from_iter(words));
        let is_answer = |line: &&str| {
            let message: serde_json::Value = serde_json::from_str(line).unwrap();
            matches!(message["event"].as_str(), None | Some("stopped" | "exited"))
        };
        let answers = run.stdout.lines().filter(is_answer).count();
        assert_eq!(
            (answers, &*run.stderr),
            (1 + commands.len(), ""),
            "{commands:?}"
        );
        assert!(
            !run.stdout.contains("panicked") && !run.stdout.contains("SIG"),
            "{run:?}"
        );
    }
}
