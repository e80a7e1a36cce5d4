//! node's part as programs meet it: finding modules, the two kinds importing each other, errors, and the process.
//!
//! What one file can show is in `scripts/node_*.js`, beside node's output.

mod common;

use std::fs;
use std::process::Command;

use common::{Finished, Script};

/// Prints the class and code of what an action throws, or of its promise's rejection.
const ATTEMPT: &str = "const attempt = async (action) => { try { console.log(await action()); } \
                       catch (error) { console.log(error.constructor.name, error.code); } };\n";

/// `a.js`, and other files in its folder.
fn project(main: &str, files: &[(&str, &str)]) -> Script {
    let script = Script::new(format!("{ATTEMPT}{main}"));
    for (name, text) in files {
        let path = script.folder().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    script
}

fn output(main: &str, files: &[(&str, &str)]) -> String {
    project(main, files).finish(&["run"]).succeeded().stdout
}

fn with_input(script: &Script, input: &str) -> Command {
    let path = script.folder().join("input");
    fs::write(&path, input).unwrap();
    let mut command = script.command(&["run"]);
    command.stdin(fs::File::open(path).unwrap());
    command
}

#[test]
fn a_hook_in_require_extensions_compiles_what_is_required() {
    let main = "const Module = require('module'), js = Module._extensions['.js'];
        require.extensions['.word'] = (module, file) => module._compile(`module.exports = '${require('fs').readFileSync(file)}'`, file);
        require.extensions['.js'] = (module, file) => {
          module._compile = (text) => Module.prototype._compile.call(module, text.replace('1', '2'), file);
          js(module, file);
        };
        const made = new Module('made', module);
        made.filename = __filename;
        made._compile('exports.b = require(`./b`)', __filename);
        console.log(require('./hello'), require('./folder'), require('./data'), made.exports, Module._nodeModulePaths('/a'));
        attempt(() => require('./missing'));";
    let files = [
        ("hello.word", "hi"),
        ("folder/index.word", "there"),
        ("b.js", "module.exports = 1;"),
        ("data.json", "[1]"),
    ];
    assert_eq!(
        output(main, &files),
        "hi there [ 1 ] { b: 2 } [ '/a/node_modules', '/node_modules' ]\nError MODULE_NOT_FOUND\n"
    );
}

#[test]
fn a_folder_runs_as_a_package() {
    let files = [
        ("package.json", r#"{"main": "lib/start"}"#),
        ("lib/start.js", "console.log(require.main === module)"),
    ];
    let script = project("", &files);
    let run = |folder| {
        Finished::of(
            common::hotstep()
                .current_dir(script.folder())
                .args(["run", folder]),
        )
    };
    assert_eq!(run(".").succeeded().stdout, "true\n");
    assert!(run("lib").stderr.contains("no index.js"));
}

#[test]
fn require_finds_files_folders_and_the_nearest_package() {
    let main = "console.log(require('./b'), require('./data'), require('./folder'), require('outer'), require('inner'));";
    let files = [
        ("b.js", "module.exports = 'b';"),
        ("data.json", "[1]"),
        (
            "folder/index.js",
            "module.exports = require('path').basename(__dirname);",
        ),
        ("node_modules/outer/package.json", r#"{"main": "lib/main"}"#),
        (
            "node_modules/outer/lib/main.js",
            "module.exports = require('inner');",
        ),
        (
            "node_modules/outer/node_modules/inner/index.js",
            "module.exports = 'near';",
        ),
        ("node_modules/inner/index.js", "module.exports = 'far';"),
    ];
    assert_eq!(output(main, &files), "b [ 1 ] folder near far\n");
}

#[test]
fn exports_choose_by_condition_and_hide_the_rest() {
    let main = "(async () => {
        console.log(require('dual'), (await import('dual')).default, require('dual/parts/x'));
        await attempt(() => require('dual/old.cjs'));
    })();";
    let manifest = r##"{"type": "module", "imports": {"#own": "./src/x.cjs"},
        "exports": {".": {"import": "./new.js", "require": "./old.cjs"}, "./parts/*": "./src/*.cjs"}}"##;
    let files = [
        ("node_modules/dual/package.json", manifest),
        (
            "node_modules/dual/new.js",
            "import x from '#own'; export default `imported ${x}`;",
        ),
        ("node_modules/dual/old.cjs", "module.exports = 'required';"),
        ("node_modules/dual/src/x.cjs", "module.exports = 'x';"),
    ];
    assert_eq!(
        output(main, &files),
        "required imported x x\nError ERR_PACKAGE_PATH_NOT_EXPORTED\n"
    );
}

#[test]
fn the_two_kinds_of_module_import_each_other() {
    let main = "console.log(require('./es.mjs').all); attempt(() => require('./waits.mjs'));";
    let es = "import common, { named } from './common.cjs';
        import data from './data.json' with { type: 'json' };
        import { basename } from 'node:path';
        import { createRequire } from 'module';
        export const all = [named, data, basename(import.meta.url), createRequire(import.meta.url)('./common.cjs') === common];";
    let files = [
        ("es.mjs", es),
        ("common.cjs", "#!/usr/bin/env node\nexports.named = 1;"),
        ("data.json", "2"),
        ("waits.mjs", "await 0;"),
    ];
    assert_eq!(
        output(main, &files),
        "[ 1, 2, 'es.mjs', true ]\nError ERR_REQUIRE_ASYNC_MODULE\n"
    );
}

#[test]
fn a_cycle_sees_what_is_there_so_far() {
    let main = "exports.early = 1; console.log(require('./b').seen); exports.late = 2; attempt(() => import('./c.mjs'));";
    let files = [
        ("b.js", "exports.seen = Object.keys(require('./a'));"),
        (
            "c.mjs",
            "import './d.mjs'; export function hoisted() { return 3; } export let late;",
        ),
        (
            "d.mjs",
            "import { hoisted, late } from './c.mjs'; console.log(hoisted()); late;",
        ),
    ];
    assert_eq!(
        output(main, &files),
        "[ 'early' ]\n3\nReferenceError undefined\n"
    );
}

#[test]
fn a_module_that_cannot_be_loaded_gives_nodes_class_and_code() {
    let main = "(async () => {
        for (const name of ['./none', 'none', 'node:none', 'internal/checks', './bad.json', 1]) await attempt(() => require(name));
        for (const name of ['./none.js', 'none', './folder', './bad.json', './wants.mjs']) await attempt(() => import(name));
    })();";
    let files = [
        ("bad.json", "{,"),
        ("folder/index.js", ""),
        ("wants.mjs", "import { none } from 'node:fs';"),
    ];
    let expected = [
        "Error MODULE_NOT_FOUND",
        "Error MODULE_NOT_FOUND",
        "Error ERR_UNKNOWN_BUILTIN_MODULE",
        "Error MODULE_NOT_FOUND",
        "SyntaxError undefined",
        "TypeError ERR_INVALID_ARG_TYPE",
        "Error ERR_MODULE_NOT_FOUND",
        "Error ERR_MODULE_NOT_FOUND",
        "Error ERR_UNSUPPORTED_DIR_IMPORT",
        "TypeError ERR_IMPORT_ATTRIBUTE_MISSING",
        "SyntaxError undefined",
    ];
    assert_eq!(output(main, &files).lines().collect::<Vec<_>>(), expected);
}

#[test]
fn a_failed_file_call_that_nothing_catches_is_reported_at_the_scripts_line() {
    let run = Script::new("\nrequire('fs').readFileSync('none');").finish(&["run"]);
    assert_eq!(run.status, Some(1));
    for part in [
        "a.js:2:",
        "Error: ENOENT: no such file or directory, open 'none'",
        "errno: -2",
        "syscall: 'open'",
    ] {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
}

/// A factory that names a global does not parse, and a deferred name that its module lacks is undefined.
#[test]
fn every_module_and_global_loads_and_has_what_it_lists() {
    let main = "const owners = require('module').builtinModules.map((name) => [name, require(`node:${name}`)]);
        for (const [name, owner] of [...owners, ['global', globalThis], ['stdout', Object.getPrototypeOf(process.stdout)]]) {
            for (const key of Object.getOwnPropertyNames(owner)) if (owner[key] === undefined) console.log(name, key);
        }
        console.log(owners.length > 50);";
    assert_eq!(
        output(main, &[]),
        "process exitCode\nglobal undefined\ntrue\n"
    );
}

#[test]
fn an_unsupported_module_can_be_required_but_its_use_names_it() {
    let main = "const { Agent, get } = require('http'), { spawn } = require('node:child_process');
        class Mine extends Agent {}
        console.log(require('worker_threads').isMainThread);
        for (const use of [() => new Mine(), get, spawn, require('zlib').gzipSync, fetch]) {
            try { use(); } catch (error) { console.log(error.code, error.message); }
        }";
    let refusals = [
        "http.Agent",
        "http.get",
        "child_process.spawn",
        "zlib.gzipSync",
        "fetch",
    ]
    .map(|name| format!("ERR_FEATURE_UNAVAILABLE_ON_PLATFORM hotstep does not support {name}\n"));
    assert_eq!(output(main, &[]), format!("true\n{}", refusals.concat()));
}

#[test]
fn standard_input_can_be_read_in_every_usual_way() {
    // The two bytes of a character fall on both sides of a chunk's end.
    let input = format!("{}\r\nlast", format_args!("a{}", "é".repeat(40_000)));
    for main in [
        "console.log(require('fs').readFileSync(0, 'utf8').length);",
        "let n = 0; process.stdin.setEncoding('utf8').on('data', (text) => n += text.length).on('end', () => console.log(n));",
        "let n = 0; process.stdin.setEncoding('utf8').on('readable', () => n += process.stdin.read()?.length ?? 0).on('end', () => console.log(n));",
        "(async () => console.log(Buffer.concat(await Array.fromAsync(process.stdin)).toString().length))();",
        "let n = 2; require('readline').createInterface(process.stdin).on('line', (line) => n += line.length).on('close', () => console.log(n));",
    ] {
        let run = Finished::of(&mut with_input(&Script::new(main), &input)).succeeded();
        assert_eq!(run.stdout, "40007\n", "{main}");
    }
}

#[test]
fn timers_run_while_input_is_awaited_and_a_pause_ends_the_wait() {
    let script = Script::new(
        "process.stdin.on('data', () => {}); setTimeout(() => { console.log('due'); process.stdin.pause(); }, 5);",
    );
    let (reader, _kept_open) = std::io::pipe().unwrap();
    assert_eq!(
        Finished::of(script.command(&["run"]).stdin(reader))
            .succeeded()
            .stdout,
        "due\n"
    );
}

#[test]
fn the_environment_can_be_read_changed_and_listed() {
    let script = Script::new(
        "const { env } = process;
        env.X_ADDED = 1;
        delete env.X_GONE;
        console.log(env.X_GIVEN, env.X_ADDED === '1', 'X_GONE' in env, Object.keys({ ...env }).filter((name) => name.startsWith('X_')));",
    );
    let run = Finished::of(
        script
            .command(&["run"])
            .env("X_GIVEN", "é")
            .env("X_GONE", ""),
    );
    assert_eq!(
        run.succeeded().stdout,
        "é true false [ 'X_GIVEN', 'X_ADDED' ]\n"
    );
}

#[test]
fn the_process_hears_of_failures_and_of_its_end_in_order() {
    let run = Script::new(
        "for (const type of ['uncaughtException', 'unhandledRejection', 'beforeExit', 'exit']) process.on(type, (it) => console.log(type, it));
        process.on('exit', () => process.exitCode++);
        process.exitCode = '3';
        Promise.reject(2);
        process.emitWarning('careful', { code: 'C' });
        throw 1;",
    )
    .finish(&["run"]);
    assert_eq!(
        (run.status, &*run.stdout),
        (
            Some(4),
            "uncaughtException 1\nunhandledRejection 2\nbeforeExit 3\nexit 3\n"
        )
    );
    assert!(
        run.stderr.contains(") [C] Warning: careful\n"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_script_that_changes_its_folder_does_not_move_the_tools_output() {
    let script = project(
        "process.chdir('inner'); require('fs').writeFileSync('made', '');",
        &[("inner/kept", "")],
    );
    script
        .finish(&["disasm", "--emit-elf", "code.elf"])
        .succeeded();
    assert!(
        script.folder().join("inner/made").exists() && script.folder().join("code.elf").exists()
    );
}

#[test]
fn the_debugger_shows_a_buffer_as_node_does_and_hides_the_librarys_frames() {
    let text = "const emitter = new (require('events'))();\n\
                emitter.on('a', function heard(bytes) { debugger; return bytes; });\n\
                emitter.emit('a', Buffer.from('hi'));";
    let commands = ["continue", "print bytes", "backtrace"].map(|command| ["-e", command]);
    let words = [&["debug", "--batch"], commands.as_flattened()].concat();
    let shown = Script::new(text).finish(&words).succeeded().stdout;
    assert!(shown.contains("<Buffer 68 69>"), "{shown}");
    assert!(shown.contains("#1  <anonymous> at a.js:3:1"), "{shown}");
}
