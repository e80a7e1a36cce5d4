//! Scripts as they are really saved and handed over: in TypeScript, by any editor, behind links, and through pipes.

mod common;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use common::{Finished, Script, hotstep, project_file};

fn run_named(name: &str, text: &str) -> Finished {
    let script = Script::new("");
    let path = script.folder().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    Finished::of(hotstep().arg("run").arg(path))
}

#[test]
fn typescript_prints_what_it_does_under_node() {
    let expected = fs::read_to_string(project_file("tests/typescript/main.out")).unwrap();
    let main = project_file("tests/typescript/main.ts");
    let run = Finished::of(hotstep().arg("run").arg(main)).succeeded();
    assert_eq!(run.stdout, expected);
}

#[test]
fn typescript_that_needs_a_transform_is_refused_in_place() {
    for (text, column, cause) in [
        ("enum Color { Red }", 1, "enum is not supported"),
        ("namespace N { export let a; }", 1, "namespace declaration"),
        (
            "class A { constructor(private a) {} }",
            31,
            "parameter property",
        ),
        ("import fs = require('fs');", 1, "import equals"),
        ("export = 1;", 1, "export assignment"),
        ("let a = <any>1;", 9, "angle-bracket"),
    ] {
        let run = run_named("a.ts", &format!("console.log(1);\n{text}"));
        assert_eq!((run.status, &*run.stdout), (Some(1), ""));
        let place = format!("a.ts:2:{column}\n{text}\n");
        for part in [&place, cause, "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX"] {
            assert!(run.stderr.contains(part), "no {part} in {}", run.stderr);
        }
    }
    for (name, text, code) in [
        ("a.ts", "let a: = 1;", "ERR_INVALID_TYPESCRIPT_SYNTAX"),
        ("a.ts", "1 + 1 as number / 2;", "SyntaxError"),
        ("node_modules/a.ts", "", "NODE_MODULES_TYPE_STRIPPING"),
        ("a.js", "let a: number;", "SyntaxError"),
    ] {
        let run = run_named(name, text);
        assert!(run.stderr.contains(code), "{run:?}");
    }
}

#[test]
fn a_script_can_strip_types_itself() {
    let text = "console.log(require('module').stripTypeScriptTypes('let a: 1 = f<A>(b!);'));";
    assert_eq!(run_named("a.js", text).stdout, "let a    = f   (b );\n");
}

#[test]
fn the_debugger_shows_typescript_with_its_types() {
    let script = Script::new("");
    let text = "interface P { x: number }\nconst p: P = { x: 7 };\nconsole.log(p.x as number);\n";
    fs::write(script.folder().join("a.ts"), text).unwrap();
    let words = [
        "debug", "--batch", "-e", "b 3", "-e", "c", "-e", "p p", "a.ts",
    ];
    let run = Finished::of(hotstep().current_dir(script.folder()).args(words)).succeeded();
    for part in ["a.ts:3", "p.x as number", "x: 7"] {
        assert!(run.stdout.contains(part), "no {part} in {}", run.stdout);
    }
}

const PLACE: &str =
    "const é = '😀'; console.log(/\\d+:\\d+\\)?$/m.exec(new Error().stack)[0].replace(')', ''));";

#[test]
fn positions_survive_a_byte_order_mark_a_hashbang_and_any_line_ending() {
    for (name, mark, ending) in [
        ("a.js", "", "\r"),
        ("a b#%/größe 😀.mjs", "\u{FEFF}", "\r\n"),
        ("a b#%/größe 😀.cts", "\u{FEFF}", "\r\n"),
    ] {
        let run = run_named(name, &format!("{mark}#!/usr/bin/env node{ending}\t{PLACE}"));
        assert_eq!(run.succeeded().stdout, "2:50\n", "{name}");
    }
}

#[test]
fn a_link_runs_in_the_folder_and_the_package_of_its_target() {
    let script = Script::new("import b from './b.json' with { type: 'json' }; console.log(b);");
    let (folder, elsewhere) = (script.folder(), Script::new(""));
    fs::write(folder.join("b.json"), "\u{FEFF}[1,\r\n2]").unwrap();
    fs::write(
        folder.join("package.json"),
        "\u{FEFF}{\r\n\t\"type\": \"module\"\r\n}",
    )
    .unwrap();
    let link = elsewhere.folder().join("link.js");
    std::os::unix::fs::symlink(script.path(), &link).unwrap();
    let run = Finished::of(hotstep().arg("run").arg(link)).succeeded();
    assert_eq!(run.stdout, "[ 1, 2 ]\n");
}

#[test]
fn standard_input_runs_in_the_current_folder() {
    let script = Script::new("module.exports = 'near';");
    for (file, load) in [
        ("-", "const a = require('./a.js');"),
        ("/dev/stdin", "import a from './a.js';"),
        ("/dev/fd/0", "const a = 'near';"),
    ] {
        let mut command = hotstep();
        command
            .current_dir(script.folder())
            .args(["run", file, "x"]);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap();
        let text = format!("\u{FEFF}{PLACE}\n{load} console.log(a, process.argv.slice(1).join());");
        child
            .stdin
            .take()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap().stdout;
        assert_eq!(
            String::from_utf8(output).unwrap(),
            format!("1:49\nnear {file},x\n")
        );
    }
}
