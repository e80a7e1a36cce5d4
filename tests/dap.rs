//! `hotstep dap`, as an editor uses it.

mod common;

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use common::{Script, hotstep};
use serde_json::{Value, json};

struct Editor {
    script: Script,
    adapter: Child,
    input: BufReader<ChildStdout>,
    sent: u64,
    events: VecDeque<Value>,
    output: String,
}

impl Editor {
    fn new(source: &str) -> Editor {
        let mut adapter = hotstep()
            .arg("dap")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let input = BufReader::new(adapter.stdout.take().unwrap());
        let mut editor = Editor {
            script: Script::new(source),
            adapter,
            input,
            sent: 0,
            events: VecDeque::new(),
            output: String::new(),
        };
        editor.ask("initialize", json!({"adapterID": "hotstep"}));
        editor
    }

    /// Returns where breakpoints can be set.
    fn launch(source: &str) -> Editor {
        let mut editor = Editor::new(source);
        editor.ask(
            "launch",
            json!({"program": "a.js", "cwd": editor.script.folder(), "args": ["x"]}),
        );
        editor.event("initialized");
        editor
    }

    fn read(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(
                self.input.read_line(&mut header).unwrap(),
                0,
                "the adapter has ended"
            );
        }
        let mut body = vec![0; header["Content-Length:".len()..].trim().parse().unwrap()];
        self.input.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn send(&mut self, command: &str, arguments: Value) {
        self.sent += 1;
        let text = json!({"seq": self.sent, "type": "request", "command": command, "arguments": arguments}).to_string();
        write!(
            self.adapter.stdin.as_ref().unwrap(),
            "Content-Length: {}\r\n\r\n{text}",
            text.len()
        )
        .unwrap();
    }

    fn response(&mut self) -> Value {
        loop {
            match self.read() {
                message if message["type"] == "response" => return message,
                event => self.events.push_back(event),
            }
        }
    }

    #[track_caller]
    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        let mut response = self.response();
        assert_eq!(
            (&response["success"], &response["request_seq"]),
            (&json!(true), &json!(self.sent)),
            "{response}"
        );
        response["body"].take()
    }

    fn refusal(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        self.response()["message"].take()
    }

    /// The next one that is no output, or else the next output.
    #[track_caller]
    fn event(&mut self, name: &str) -> Value {
        loop {
            let mut event = self.events.pop_front().unwrap_or_else(|| self.read());
            self.output += event["body"]["output"].as_str().unwrap_or_default();
            if event["event"] != "output" || name == "output" {
                assert_eq!(event["event"], name, "{event} after {}", self.output);
                return event["body"].take();
            }
        }
    }

    fn set_breakpoints(&mut self, breakpoints: Value) -> Value {
        let source = json!({"path": self.script.path()});
        self.ask(
            "setBreakpoints",
            json!({"source": source, "breakpoints": breakpoints}),
        )["breakpoints"]
            .take()
    }

    /// Runs to a stop, and gives its reason, function and line.
    #[track_caller]
    fn go(&mut self, command: &str) -> String {
        self.ask(command, json!({"threadId": 1}));
        let reason = self.event("stopped")["reason"].take();
        let top = self.top();
        format!(
            "{} {}:{}",
            reason.as_str().unwrap(),
            top["name"].as_str().unwrap(),
            top["line"]
        )
    }

    fn top(&mut self) -> Value {
        self.ask("stackTrace", json!({"threadId": 1, "levels": 1}))["stackFrames"][0].take()
    }

    fn locals(&mut self) -> Value {
        self.ask("scopes", json!({"frameId": 1}))["scopes"][0].take()
    }

    #[track_caller]
    fn child(&mut self, parent: &Value, name: &str) -> Value {
        let all = self.ask(
            "variables",
            json!({"variablesReference": parent["variablesReference"]}),
        );
        let found = all["variables"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name);
        found
            .unwrap_or_else(|| panic!("{name} is not in {all}"))
            .clone()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.adapter.kill();
        let _ = self.adapter.wait();
    }
}

#[test]
fn an_editor_stops_steps_and_writes_in_optimized_code() {
    let mut editor = Editor::launch(
        "function add(total, i) {
  const sum = (total + (i & 1)) | 0;
  return sum;
}
let total = 0;
for (let i = 0; i < 60000; i++)
  total = add(total, i);

console.log(total, process.argv[2]);",
    );
    let set = editor.set_breakpoints(json!([
        {"line": 2, "condition": "i >= 59990", "hitCondition": "9"},
        {"line": 8, "logMessage": "total is {total}"},
        {"line": 2, "condition": "i >"},
    ]));
    assert_eq!(
        (&set[0]["verified"], &set[1]["line"], &set[2]["verified"]),
        (&json!(true), &json!(9), &json!(false))
    );
    assert_eq!(editor.go("configurationDone"), "breakpoint add:2");
    assert_eq!(
        editor.ask("evaluate", json!({"expression": "String(i)", "frameId": 2}))["result"],
        "'59998'"
    );
    assert_eq!(editor.go("next"), "step add:3");

    let top = editor.top();
    assert_eq!(top["moduleId"], "optimized, inlined");
    let pc = &top["instructionPointerReference"];
    let code = editor.ask(
        "disassemble",
        json!({"memoryReference": pc, "instructionOffset": -2000, "instructionCount": 2001}),
    );
    assert_eq!(
        (
            &code["instructions"][0]["presentationHint"],
            &code["instructions"][2000]["address"]
        ),
        (&json!("invalid"), pc)
    );

    let locals = editor.locals();
    let written = json!({"variablesReference": locals["variablesReference"], "name": "sum", "value": "6 * 7"});
    assert_eq!(editor.ask("setVariable", written)["value"], "42");
    assert_eq!(editor.child(&locals, "sum")["value"], "42");
    editor.set_breakpoints(json!([{"line": 8, "logMessage": "total is {total}"}]));
    assert_eq!(editor.go("stepOut"), "step <anonymous>:6");
    editor.ask("continue", json!({"threadId": 1}));
    assert_eq!(editor.event("exited")["exitCode"], 0);
    editor.event("terminated");
    assert!(
        editor.output.ends_with("total is 43\n43 x\n"),
        "{}",
        editor.output
    );
    editor.ask("disconnect", json!({}));
    assert!(editor.adapter.wait().unwrap().success());
}

#[test]
fn variables_open_without_running_the_script() {
    let mut editor = Editor::launch(
        "const loud = () => console.log('ran');
class Box { #hidden = 1; items = [[5], 6]; map = new Map([['k', {}]]); get size() { loud(); } }
const box = new Box(), many = new Int32Array(1e7);
const proxy = new Proxy({ a: 1 }, { get: loud, ownKeys: loud, getPrototypeOf: loud });
debugger;
console.log(box.items[0][0]);",
    );
    assert_eq!(
        editor.go("configurationDone"),
        "debugger statement <anonymous>:5"
    );
    let locals = editor.locals();
    let mut open = |path: &[&str]| {
        path.iter()
            .fold(locals.clone(), |parent, name| editor.child(&parent, name))
    };
    assert_eq!(open(&["box", "#hidden"])["value"], "1");
    assert_eq!(
        open(&["box", "[[Prototype]]", "size"])["value"],
        "<an accessor>"
    );
    assert_eq!(open(&["box", "map", "[[Key 0]]"])["value"], "'k'");
    assert_eq!(open(&["proxy", "[[Target]]", "a"])["value"], "1");
    let (many, inner) = (open(&["many"]), open(&["box", "items", "0"]));
    assert_eq!(many["indexedVariables"], 10_000_000);
    let page = json!({"variablesReference": many["variablesReference"], "filter": "indexed", "start": 9_999_999, "count": 5});
    assert_eq!(
        editor.ask("variables", page)["variables"][0]["name"],
        "9999999"
    );
    editor.ask(
        "setVariable",
        json!({"variablesReference": inner["variablesReference"], "name": "0", "value": "'new'"}),
    );
    editor.ask("continue", json!({"threadId": 1}));
    editor.event("exited");
    assert_eq!(editor.output, "new\n");
}

#[test]
fn a_running_script_takes_breakpoints_and_a_pause() {
    let mut editor = Editor::launch("console.log('on');\nlet n = 0;\nfor (;;)\n  n++;");
    editor.ask("configurationDone", json!({}));
    editor.event("output");
    assert_eq!(
        editor.refusal("stackTrace", json!({"threadId": 1})),
        "the script is running"
    );
    let set = editor.set_breakpoints(json!([{"line": 4}]));
    assert_eq!(
        editor.event("stopped")["hitBreakpointIds"],
        json!([set[0]["id"]])
    );
    editor.set_breakpoints(json!([]));
    editor.ask("continue", json!({"threadId": 1}));
    assert!(editor.go("pause").starts_with("pause <anonymous>"));

    editor.send("evaluate", json!({"expression": "for (;;);", "frameId": 1}));
    editor.send("disconnect", json!({}));
    assert_eq!(
        editor.response()["message"],
        "the evaluation was interrupted"
    );
    assert!(editor.adapter.wait().unwrap().success());
}

#[test]
fn a_client_may_configure_before_it_launches() {
    let mut editor = Editor::new("function f() {\n  null.x;\n}\ntry { f(); } catch {}\nf();");
    editor.event("initialized");
    editor.ask(
        "setFunctionBreakpoints",
        json!({"breakpoints": [{"name": "f", "hitCondition": "> 1"}]}),
    );
    editor.ask("setExceptionBreakpoints", json!({"filters": ["uncaught"]}));
    editor.ask("configurationDone", json!({}));
    assert_eq!(
        editor.refusal("launch", json!({"program": "/nowhere.js"})),
        "cannot open /nowhere.js: no such file or directory"
    );
    editor.ask(
        "launch",
        json!({"program": editor.script.path(), "stopOnEntry": true}),
    );
    assert_eq!(editor.event("breakpoint")["breakpoint"]["line"], 2);
    editor.event("breakpoint");
    assert_eq!(editor.event("stopped")["reason"], "entry");
    assert_eq!(editor.go("continue"), "function breakpoint f:2");
    assert_eq!(editor.go("continue"), "exception f:2");
    assert_eq!(
        editor.ask("exceptionInfo", json!({"threadId": 1}))["exceptionId"],
        "TypeError"
    );
    assert_eq!(
        editor.refusal("attach", json!({})),
        "`attach` is not supported"
    );
    editor.ask("continue", json!({"threadId": 1}));
    assert_eq!(editor.event("exited")["exitCode"], 1);
}

#[test]
fn a_syntax_error_is_shown_and_ends_the_session() {
    let mut editor = Editor::launch("let 1;");
    assert_eq!(editor.event("exited")["exitCode"], 1);
    assert!(editor.output.contains("SyntaxError"), "{}", editor.output);
}

#[test]
fn a_recording_is_stepped_backwards_without_its_script() {
    let mut editor =
        Editor::new("let n = 0;\nfor (let i = 0; i < 9; i++)\n  n += i;\nn = -n;\ndebugger;");
    let trace = editor.script.folder().join("a.hst");
    editor
        .script
        .finish(&["record", "-o", trace.to_str().unwrap()])
        .succeeded();
    std::fs::remove_file(editor.script.path()).unwrap();
    editor.ask("launch", json!({"trace": trace}));
    editor.event("initialized");
    assert_eq!(
        editor.go("configurationDone"),
        "debugger statement <anonymous>:5"
    );
    assert_eq!(editor.go("stepBack"), "step <anonymous>:4");
    let source = editor.top()["source"].take();
    let text = editor.ask(
        "source",
        json!({"sourceReference": source["sourceReference"]}),
    );
    assert!(
        text["content"]
            .as_str()
            .unwrap()
            .ends_with("n = -n;\ndebugger;")
    );
    editor.ask(
        "setBreakpoints",
        json!({"source": source, "breakpoints": [{"line": 3, "condition": "i === 4"}]}),
    );
    assert_eq!(editor.go("reverseContinue"), "breakpoint <anonymous>:3");
    assert_eq!(
        editor.ask("evaluate", json!({"expression": "n"}))["result"],
        "6"
    );

    editor.ask(
        "evaluate",
        json!({"expression": ".goto nowhere", "context": "repl"}),
    );
    editor.event("continued");
    assert_eq!(editor.event("stopped")["reason"], "breakpoint");
    assert!(editor.output.contains("nowhere"), "{}", editor.output);
    assert_eq!(editor.go("reverseContinue"), "entry <anonymous>:1");
}
