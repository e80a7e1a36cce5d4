//! Debugging in the text that a script was generated from, and passing over library code.
//!
//! `mapped/shop.js` is from `tsc --target es2020 --module commonjs --sourceMap`, and `mapped/inline.js` from
//! `tsc --target es5 --inlineSourceMap --inlineSources`. `mapped/cart.min.js` is two files of ours after
//! `esbuild --bundle --minify-identifiers --minify-whitespace --sourcemap=inline`.

mod batch;
mod common;
mod session;

use std::fs;

use batch::{arguments, gist, messages};
use common::{Script, project_file};
use serde_json::Value;
use session::{Session, list, place, text};

fn mapped(name: &str) -> String {
    fs::read_to_string(project_file(&format!("tests/mapped/{name}"))).unwrap()
}

/// With these files beside it.
fn script(text: String, files: &[(&str, String)]) -> Script {
    let script = Script::new(text);
    for (name, text) in files {
        let path = script.folder().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    script
}

fn shop() -> Script {
    script(
        mapped("shop.js"),
        &["shop.js.map", "shop.ts"].map(|it| (it, mapped(it))),
    )
}

fn gists(script: &Script, commands: &[&str]) -> Vec<String> {
    let finished = script.finish(&arguments(&["--json"], commands));
    messages(&finished).iter().skip(1).map(gist).collect()
}

#[test]
fn variables_and_deopts_have_their_original_names() {
    let script = Script::new(mapped("cart.min.js"));
    let mut session = Session::start(&[], &script.path());
    session.ask("break cart.ts:5 if gross === 40 && count === 2");
    session.ask("continue");
    let variables = session.variables(0).join("; ");
    for expected in ["item = { price: 20 }", "count = 2", "gross = 40"] {
        assert!(variables.contains(expected), "{variables}");
    }
    // Each file of the bundle has a `label`.
    assert_eq!(session.ask("print label")["value"], "'cart'");
    session.ask("delete");
    session.ask("step");
    assert_eq!(
        session.ask("print [amount, label]")["value"],
        "[ 40, 'tax' ]"
    );
    session.ask("frame 2");
    assert_eq!(session.ask("set sum = sum + 1")["value"], "31");
    session.ask("watch sum");
    assert_eq!(session.ask("continue")["changes"][0]["old"], "31");
    session.ask("delete");
    assert_eq!(session.ask("continue")["reason"], "debugger");
    session.ask("catch deopt");
    assert_eq!(
        session.ask("continue")["deopt"]["detail"],
        "`item.price` expected {price}, made at cart.ts:12; `item` is {note, price}, made at cart.ts:14"
    );
}

#[test]
fn breakpoints_steps_stacks_and_listings_are_in_the_original() {
    for script in [shop(), Script::new(mapped("inline.js"))] {
        let mut session = Session::start(&[], &script.path());
        let moved = session.ask("break shop.ts:24");
        assert_eq!(moved["note"], "moved from line 24 to the next statement");
        session.ask("delete");
        session.ask("break shop.ts:13");
        let stop = session.ask("continue");
        assert!(text(&stop["frame"]["file"]).ends_with("/shop.ts"), "{stop}");
        assert!(text(&stop["frame"]["generated"]["file"]).ends_with("/a.js"));
        assert_eq!(stop["excerpt"]["span"], "let sum: number = 0;");
        assert_eq!(session.ask("next")["frame"]["line"], 14);

        session.ask("break 22 if price === 5");
        session.ask("continue");
        let lines = |stack: &Value| {
            Vec::from_iter(list(&stack["frames"]).iter().map(|it| it["line"].clone()))
        };
        assert_eq!(lines(&session.ask("backtrace")), [22, 15, 26]);
        let listed = session.ask("list");
        let current = list(&listed["lines"])
            .iter()
            .find(|it| it["current"] == true);
        assert_eq!(current.unwrap()["text"], "  return price * count;");
        assert_eq!(
            session.ask("list shop.ts:1")["lines"][0]["text"],
            "interface Item {"
        );
        assert!(text(&session.ask("break shop.ts:99")["error"]).contains("has no line 99"));

        session.ask("restart");
        assert_eq!(session.ask("continue")["frame"]["line"], 13);
        assert_eq!(place(&session.ask("continue")["frame"]), "cost:22:3");
    }
}

#[test]
fn no_step_ends_in_what_the_compiler_added() {
    let (mut session, mut last) = (
        Session::start(&[], &project_file("tests/mapped/inline.js")),
        String::new(),
    );
    loop {
        let stop = session.ask("step");
        if stop["event"] == "exited" {
            break;
        }
        assert!(text(&stop["frame"]["file"]).ends_with("/shop.ts"), "{stop}");
        let tick = text(&stop["moment"]).split('.').next();
        let here = format!("{} at {tick:?}", place(&stop["frame"]));
        assert_ne!(here, last);
        last = here;
    }
    assert_eq!(session.output, "12\n");
}

#[test]
fn a_missing_or_stale_map_is_named_and_the_generated_code_shown() {
    let stale = [
        ("shop.js.map", mapped("shop.js.map")),
        ("shop.ts", "// gone\n".to_owned()),
    ];
    for (files, why) in [
        (&[][..], "cannot read the source map"),
        (&stale, "is stale"),
    ] {
        let script = script(mapped("shop.js"), files);
        let all = messages(&script.finish(&arguments(&["--json"], &["step"])));
        let note = text(&all[0]["note"]);
        assert!(
            note.starts_with("showing the generated code of a.js") && note.contains(why),
            "{note}"
        );
        assert!(text(&all[1]["frame"]["file"]).ends_with("/a.js") && all[1]["note"].is_null());
    }
}

#[test]
fn steps_pass_through_skipped_files_into_their_callbacks() {
    let library = "exports.each = function each(list, f) {\n  for (const it of list) f(it);\n};";
    let script = script(
        "const { each } = require('tools');
each([1, 2], function show(it) {
  console.log(it);
});
console.log('done');"
            .to_owned(),
        &[("node_modules/tools/index.js", library.to_owned())],
    );
    assert_eq!(
        gists(
            &script,
            &[
                "skip node_modules",
                "s",
                "s",
                "s",
                "finish",
                "restart",
                "s",
                "d 1",
                "s"
            ]
        ),
        [
            "skip",
            "step <anonymous>:2:1",
            "step show:3:3",
            "stdout 1",
            "step show:3:3",
            "stdout 2",
            "step <anonymous>:5:1",
            "entry <anonymous>:1:1",
            "step <anonymous>:2:1",
            "delete",
            "step each:2:3",
        ]
    );
    assert_eq!(
        gists(&script, &["skip node_*", "b each", "c"])[2],
        "breakpoint each:2:3"
    );
}
