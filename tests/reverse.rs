//! Going back, in live sessions and in recordings.

mod common;
mod session;

use std::path::Path;

use common::{Finished, Script, hotstep};
use serde_json::Value;
use session::{Session, list, place, text};

const HOT: &str = "function add(a, b) {
  const sum = a + b;
  return sum;
}
function drive(rounds) {
  let total = 0;
  for (let round = 0; round < rounds; round++) {
    if (round === rounds - 4) debugger;
    total = add(total, round === rounds - 2 ? 0.5 : 1);
  }
  return total;
}
console.log(drive(40000), Date.now());
";

/// It has calls, callbacks, an exception, a generator, an `await`, inputs and a deopt.
const VARIED: &str = "const scale = (x) => x * 2;
function* pairs(n) {
  for (let i = 0; i < n; i++) yield [i, scale(i)];
}
function work(seed) {
  let sum = seed;
  for (const [a, b] of pairs(2)) sum += a + b;
  [1, 2].forEach((x) => (sum += scale(x)));
  try {
    if (seed % 2) throw new Error('odd');
  } catch {
    sum--;
  }
  return scale(sum);
}
async function main() {
  let total = 0;
  for (let i = 0; i < 6000; i++) total += work(i);
  debugger;
  total += work(1) + work(Math.random());
  await new Promise((resolve) => setTimeout(resolve, 1));
  total += work(Date.now() % 2);
  console.log(total);
}
main();
";

fn both(script: &Script) -> [Session; 2] {
    script.finish(&["record", "-o", "a.hst"]).succeeded();
    let replay = Session::replay(&script.folder().join("a.hst"));
    [Session::start(&[], &script.path()), replay]
}

/// Such as `step add:2:3 optimized`.
fn summary(stop: &Value) -> String {
    assert_eq!(stop["event"], "stopped", "{stop}");
    let frame = &stop["frame"];
    match frame.is_null() {
        true => text(&stop["reason"]).to_owned(),
        false => format!(
            "{} {} {}",
            text(&stop["reason"]),
            place(frame),
            text(&frame["tier"])
        ),
    }
}

impl Session {
    #[track_caller]
    fn expect(&mut self, command: &str, expected: &str) -> Value {
        let stop = self.ask(command);
        assert!(summary(&stop).starts_with(expected), "{command}: {stop}");
        stop
    }

    fn value(&mut self, expression: &str) -> String {
        let reply = self.ask(&format!("print {expression}"));
        reply["value"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned()
    }

    /// Every frame with its tier and all its variables.
    fn stack(&mut self) -> Vec<String> {
        let mut seen = Vec::new();
        for (index, frame) in list(&self.ask("backtrace")["frames"]).iter().enumerate() {
            seen.push(format!(
                "{} {} {}",
                place(frame),
                frame["tier"],
                frame["inlined"]
            ));
            seen.extend(self.variables(index));
        }
        self.ask("frame 0");
        seen
    }

    /// The log events and notices of a command, and its answer.
    fn events(&mut self, command: &str) -> (Vec<Value>, Value) {
        self.send(command);
        let mut events = Vec::new();
        loop {
            match self.message() {
                event if event["event"] == "output" => {}
                event if event["event"] == "log" || event["event"] == "notice" => {
                    events.push(event)
                }
                answer => return (events, answer),
            }
        }
    }
}

#[test]
fn going_back_over_a_deopt_lands_in_the_optimized_frame() {
    for mut session in both(&Script::new(HOT)) {
        session.expect("continue", "debugger drive:8:31 optimized");
        session.ask("catch deopt");
        // The loop's first deopt is for the arm of the conditional that had never run.
        let deopt = session.expect("continue", "deopt");
        assert_eq!(deopt["frame"]["tier"], "optimized");
        assert_eq!(session.expect("step", "step")["frame"]["tier"], "baseline");
        let back = session.expect("reverse-step", &summary(&deopt));
        assert_eq!(
            (&back["moment"], &back["deopt"]),
            (&deopt["moment"], &deopt["deopt"])
        );
        session.ask("delete");
        assert_ne!(session.ask("continue")["reason"], "deopt");
        assert_eq!(
            session.expect("goto deopt 1", "deopt")["moment"],
            deopt["moment"]
        );
        assert_eq!(
            session.expect("reverse-step", "step")["frame"]["tier"],
            "optimized"
        );
        assert!(text(&session.ask("goto deopt 99")["error"]).starts_with("there is no deopt 99"));
        session.expect("reverse-continue", "debugger drive:8:31 optimized");
        assert_eq!(session.value("round"), "39996");
        session.expect("reverse-continue", "start");
        session.expect("reverse-step", "start");
        session.expect("continue", "debugger drive:8:31 optimized");
    }
}

#[test]
fn reverse_commands_mirror_the_forward_ones() {
    for mut session in both(&Script::new(HOT)) {
        session.ask("break 3 if a === 30000");
        session.expect("continue", "breakpoint add:3:3 optimized");
        session.expect("reverse-step", "step add:2:3");
        session.expect("reverse-next", "step drive:9:5");
        session.expect("reverse-next", "step drive:8:5");
        session.expect("step", "step drive:9:5");
        session.expect("step", "step add:2:3");
        session.expect("reverse-finish", "step drive:9:5");
        assert_eq!(session.value("round"), "30000");
        session.expect("reverse-finish", "start");
        session.expect("reverse-finish", "start");
        session.expect("continue", "breakpoint add:3:3");
        let here = session.ask("bookmark before the end");
        session.expect("continue", "debugger");
        assert!(session.ask("continue")["frame"].is_null());
        session.ask("break add if a % 1000 === 7");
        session.expect("reverse-continue", "debugger");
        session.expect("reverse-continue", "breakpoint add:2:3 optimized");
        assert_eq!(session.value("a"), "39007");
        assert_eq!(session.ask("goto before the end")["moment"], here["moment"]);
        assert_eq!(session.output.lines().count(), 1);
    }
}

#[test]
fn a_step_back_follows_an_async_function_across_its_await() {
    for mut session in both(&Script::new(VARIED)) {
        session.expect("continue", "debugger");
        session.ask("break 22");
        session.expect("continue", "breakpoint main:22:3");
        session.expect("reverse-next", "step main:21:3");
        session.expect("reverse-next", "step main:20:3");
    }
}

/// A generator of Marsaglia's.
fn random(state: &mut u64, below: usize) -> usize {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    (*state % below as u64) as usize
}

#[test]
fn after_any_moves_the_frames_are_those_of_a_forward_run() {
    let moves = if cfg!(target_arch = "aarch64") {
        25
    } else {
        120
    };
    for (mut session, mut seed) in both(&Script::new(VARIED)).into_iter().zip([7, 11]) {
        let (mut stop, mut walk) = (session.ask("continue"), Vec::new());
        while !stop["frame"].is_null() {
            walk.push((text(&stop["moment"]).to_owned(), session.stack()));
            stop = session.ask("step");
        }
        assert_eq!(session.output.lines().count(), 1, "{stop}");
        assert!(walk.iter().any(|it| it.1[0].contains("optimized")));
        let mut at: Option<usize> = None;
        for _ in 0..moves {
            let target = random(&mut seed, walk.len());
            let commands = [
                "step",
                "reverse-step",
                "next",
                "reverse-next",
                "finish",
                "reverse-finish",
            ];
            let command = match commands.get(random(&mut seed, 7)) {
                Some(&command) if at.is_some() => command.to_owned(),
                _ => format!("goto {}", walk[target].0),
            };
            let stop = session.ask(&command);
            if command == "reverse-finish" && stop["error"].is_string() {
                assert_eq!(session.ask("backtrace")["depth"], 1);
                continue;
            }
            let index = walk.iter().position(|it| stop["moment"] == it.0);
            let is_right = match (&*command, at) {
                ("step", Some(at)) => index == Some(at + 1).filter(|&it| it < walk.len()),
                ("reverse-step", Some(at)) => index == at.checked_sub(1),
                ("next" | "finish", _) => index.is_none() || index > at,
                ("reverse-next" | "reverse-finish", _) => index < at,
                _ => index == Some(target),
            };
            assert!(
                is_right && stop["error"].is_null(),
                "{command} from {at:?}: {stop}"
            );
            if let Some(index) = index {
                assert_eq!(session.stack(), walk[index].1, "{command} from {at:?}");
            }
            at = index;
        }
    }
}

#[test]
fn a_watchpoint_tells_who_last_wrote_that_very_variable() {
    let script = Script::new(
        "const state = { level: 0 };
function counter() {
  let count = 0;
  return (by, stops) => {
    if (stops) debugger;
    count += by;
  };
}
const [first, second] = [counter(), counter()];
function main() {
  let rare = 0;
  for (let i = 0; i < 20000; i++) {
    if (i % 7000 === 5) first(i);
    if (i % 9000 === 1) state.level = i;
    if (i === 300) rare = 1;
    second(1);
  }
  first(0, true);
}
main();
",
    );
    for mut session in both(&script) {
        let here = session.expect("continue", "debugger");
        let back = format!("goto {}", text(&here["moment"]));
        session.ask("watch count");
        for by in ["14005", "7005"] {
            session.expect("reverse-continue", "watchpoint <anonymous>:6:5");
            assert_eq!(session.value("by"), by);
        }
        let forward = session.expect("continue", "watchpoint main:14:5");
        assert_eq!(forward["changes"][0]["new"], "7010");
        for (frame, expression, expected) in
            [(0, "state.level", "main:14:25"), (1, "rare", "main:15:20")]
        {
            session.ask("delete");
            session.ask(&back);
            session.ask(&format!("frame {frame}"));
            session.ask(&format!("watch {expression}"));
            session.expect("reverse-continue", &format!("watchpoint {expected}"));
        }
    }
}

#[test]
fn a_watchpoint_on_this_follows_its_object_through_other_methods() {
    let script = Script::new(
        "class Counter {
  count = 0;
  add(by) { this.count += by; }
  pause() { debugger; }
}
const [first, second] = [new Counter(), new Counter()];
first.add(5);
second.add(7);
first.pause();
second.add(1);
first.add(2);
",
    );
    for mut session in both(&script) {
        session.expect("continue", "debugger");
        assert_eq!(session.ask("watch this.count")["value"], "5");
        session.expect("reverse-continue", "watchpoint Counter.add:3");
        assert_eq!(session.value("by"), "5");
        session.expect("continue", "watchpoint <anonymous>:8:1");
    }
}

#[test]
fn a_watched_property_is_followed_back_to_before_its_variables() {
    let script = Script::new(
        "class Account {
  #pin = 1;
  constructor(id) { this.id = id; }
  setPin(pin) { this.#pin = pin; }
  audit(options, table, key) {
    const inner = options.inner;
    debugger;
  }
}
function main() {
  const all = [], table = new Map();
  for (let i = 0; i < 1000; i++) all.push(new Account(i));
  all[7].setPin(42);
  all[8].setPin(43);
  for (let i = 0; i < 8000; i++) all[i % 9].last = { i };
  const options = { inner: { x: 1 }, list: [1, 2] };
  options.inner.x = 2;
  options.list[1] = 9;
  table.set('k', 5);
  all[7].audit(options, table, 1);
}
main();
",
    );
    for mut session in both(&script) {
        let back = format!(
            "goto {}",
            text(&session.expect("continue", "debugger")["moment"])
        );
        for (expression, writers) in [
            ("inner.x", &["main:17", "main:16"][..]),
            ("options.list[key]", &["main:18", "main:16"]),
            ("table.get('k')", &["main:19", "main:11"]),
            ("this.#pin", &["Account.setPin:4"]),
            ("this.id", &["Account:3", "main:12"]),
        ] {
            session.ask("delete");
            session.ask(&back);
            session.ask(&format!("watch {expression}"));
            for writer in writers {
                session.expect("reverse-continue", &format!("watchpoint {writer}"));
            }
        }
        assert_eq!(session.value("i"), "7");
        session.expect("reverse-continue", "start");
        let made = session.expect("continue", "watchpoint");
        assert_eq!(made["changes"][0]["old"], "<not made yet>");
        assert_eq!(
            session.expect("continue", "watchpoint")["changes"][0]["new"],
            "7"
        );
    }
}

#[test]
fn a_property_that_is_watched_after_the_end_is_followed_into_its_maker() {
    let script = Script::new(
        "function load() {
  const made = { depth: 1 };
  made.depth = 2;
  return made;
}
const settings = load();
console.log(settings.depth);",
    );
    for mut session in both(&script) {
        session.ask("continue");
        session.ask("watch settings.depth");
        session.expect("reverse-continue", "watchpoint load:3");
    }
}

#[test]
fn an_object_that_the_optimizer_removed_is_followed_too() {
    let script = Script::new(
        "function leaf(q, i) { if (i === 29990) debugger; return q.x; }
let total = 0;
for (let i = 0; i < 30000; i++) {
  const p = { x: 1 };
  p.x = i & 15;
  total += leaf(p, i);
}
",
    );
    let mut session = Session::start(&[], &script.path());
    session.expect("continue", "debugger leaf:1:40 optimized");
    session.ask("watch q.x");
    for line in [5, 4] {
        session.expect(
            "reverse-continue",
            &format!("watchpoint <anonymous>:{line}"),
        );
        assert_eq!(session.value("i"), "29990");
    }
}

#[test]
fn checkpoints_that_are_short_of_memory_give_the_same_past() {
    let script = Script::new(
        "const kept = [], tree = (depth, seed) => (depth ? [tree(depth - 1, seed), tree(depth - 1, seed + 1)] : { seed });
const sum = (it) => (it.length ? sum(it[0]) + sum(it[1]) : it.seed);
for (let round = 0; round < 200000; round++) {
  kept[round % 1000] = tree(6, round);
  if (round % 50000 === 49999) debugger;
}",
    );
    let mut session = Session::start(&["--checkpoint-memory", "48"], &script.path());
    let total = "kept.reduce((all, it) => all + sum(it), 0)";
    let stops = [(); 4].map(|()| (session.expect("continue", "debugger"), session.value(total)));
    for (stop, expected) in stops.iter().rev().chain(&stops) {
        session.expect(&format!("goto {}", text(&stop["moment"])), "step");
        assert_eq!(&session.value(total), expected);
    }
}

#[test]
fn a_logpoint_added_afterwards_lists_its_hits_as_places_to_go() {
    for mut session in both(&Script::new(VARIED)) {
        session.ask("continue");
        session.ask("continue");
        let (hits, reply) = session.events("log 22 total is {total > 0}");
        assert_eq!(
            (hits.len(), &reply["reply"]),
            (1, &"log".into()),
            "{hits:?}"
        );
        assert_eq!(hits[0]["text"], "total is true");
        session.ask("break 14 if seed % 2000 === 1999");
        let (hits, reply) = session.events("hits");
        assert_eq!((hits.len(), &reply["count"]), (3, &3.into()), "{hits:?}");
        assert_eq!(
            session.expect("goto hit 2", "step work:14:3")["moment"],
            hits[1]["moment"]
        );
        assert_eq!(session.value("seed"), "3999");
    }
}

#[test]
fn a_set_in_the_past_starts_a_new_future_that_can_be_saved() {
    let script = Script::new(HOT);
    for mut session in both(&script) {
        session.expect("continue", "debugger");
        session.ask("continue");
        session.expect("reverse-continue", "debugger");
        let (notices, reply) = session.events("set total = 100000");
        assert!(
            text(&notices[0]["text"]).contains("new future"),
            "{notices:?}"
        );
        assert_eq!(reply["value"], "100000");
        session.output.clear();
        session.ask("continue");
        let output = std::mem::take(&mut session.output);
        assert!(output.starts_with("100003.5 "), "{output}");

        session.expect("goto start", "start");
        session.expect("continue", "debugger");
        session.ask("continue");
        assert_eq!(session.output, output);
        let saved = script.folder().join("saved.hst");
        assert_eq!(
            session.ask(&format!("save {}", saved.display()))["reply"],
            "save"
        );
        let replayed = Finished::of(hotstep().args(["replay", "--run"]).arg(&saved)).succeeded();
        assert_eq!((replayed.stdout, replayed.stderr), (output, String::new()));
    }
}

#[test]
fn effects_happen_once_and_open_files_come_back_to_the_present() {
    let script = Script::new("");
    let log = script.folder().join("log.txt");
    let text = format!(
        "const fs = require('fs');
const fd = fs.openSync({log:?}, 'w+');
fs.unlinkSync({log:?});
fs.writeSync(fd, 'one ');
debugger;
fs.writeSync(fd, 'two');
const bytes = Buffer.alloc(20);
console.log(bytes.toString('utf8', 0, fs.readSync(fd, bytes, 0, 20, 0)));
"
    );
    std::fs::write(script.path(), text).unwrap();
    let mut session = Session::start(&[], &script.path());
    session.expect("continue", "debugger");
    session.expect("reverse-continue", "start");
    session.expect("continue", "debugger");
    assert_eq!(session.ask("continue")["code"], 0);
    assert_eq!(session.output, "one two\n");
    assert!(!log.exists());
}

#[test]
fn a_replay_ends_at_a_cut_with_its_frames() {
    let script =
        Script::new("const ask = (n) => {\n  return n + Date.now();\n};\ndebugger;\nask(7);\n");
    let (mut live, saved) = (
        Session::start(&[], &script.path()),
        script.folder().join("a.hst"),
    );
    live.expect("continue", "debugger");
    live.ask(&format!("save {}", saved.display()));
    let mut session = Session::replay(&saved);
    session.expect("continue", "debugger");
    let end = session.expect("continue", "end ask:2");
    assert!(text(&end["note"]).contains("cut short"), "{end}");
    assert_eq!(session.value("n"), "7");
    session.expect("continue", "end");
    session.expect("reverse-step", "step ask:2:3");
}

fn descendants(pid: u32) -> Vec<u32> {
    let children = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
    let children = children.unwrap_or_default();
    let children = children.split_whitespace().map(|it| it.parse().unwrap());
    children
        .flat_map(|it| [descendants(it), vec![it]].concat())
        .collect()
}

#[test]
fn no_process_outlives_the_debugger() {
    let script = Script::new(HOT);
    for signal in [None, Some("TERM"), Some("KILL")] {
        let mut session = Session::start(&[], &script.path());
        session.expect("continue", "debugger");
        session.expect("reverse-step", "step");
        session.expect("goto 20000", "step");
        let family = descendants(session.process.id());
        assert!(family.len() > 3, "{family:?}");
        match signal {
            Some(signal) => common::send_signal(signal, session.process.id()),
            None => session.send("quit"),
        }
        session.process.wait().unwrap();
        // After SIGKILL the director is the system's to wait for, and it is the last.
        let (director, others) = family.split_last().unwrap();
        let exists = |pid: &u32| Path::new(&format!("/proc/{pid}")).exists();
        while signal == Some("KILL") && others.iter().any(exists) {
            std::thread::yield_now();
        }
        assert!(!others.iter().any(exists) && (signal == Some("KILL") || !exists(director)));
    }
}
