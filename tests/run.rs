//! `hotstep run` and `disasm` as people meet them: errors, exit statuses and options.

mod common;

use common::{Finished, Script, hotstep};

fn failure(text: &str, words: &[&str]) -> String {
    let run = Script::new(text).finish(words);
    assert_eq!(run.status, Some(1), "{run:?}");
    run.stderr
}

#[test]
fn a_missing_file_is_named() {
    let run = Finished::of(hotstep().args(["run", "no/such.js"]));
    assert_eq!(
        (run.status, &*run.stderr),
        (
            Some(1),
            "hotstep: cannot open no/such.js: no such file or directory\n"
        )
    );
}

#[test]
fn wrong_usage_exits_2() {
    for words in [
        &["run"][..],
        &["run", "--tier", "warp", "a.js"],
        &["run", "--deopt-every", "0", "a.js"],
        &["walk"],
    ] {
        assert_eq!(
            Finished::of(hotstep().args(words)).status,
            Some(2),
            "{words:?}"
        );
    }
}

#[test]
fn a_syntax_error_shows_its_line_and_a_caret_and_nothing_runs() {
    let run = Script::new("console.log(1);\n\tlet 名 = (1 +;\n").finish(&["run"]);
    assert_eq!((run.status, &*run.stdout), (Some(1), ""));
    assert!(
        run.stderr
            .contains("a.js:2:14\n\tlet 名 = (1 +;\n\t             ^\n\nSyntaxError: "),
        "{}",
        run.stderr
    );
}

#[test]
fn an_uncaught_exception_shows_its_stack_through_inlined_frames() {
    let text = "function inner(i) {\n  if (i === 90000) throw new RangeError('too far');\n}\n\
                function outer(i) { inner(i); }\nfor (let i = 0; i < 1e5; i++) outer(i);\n";
    for tier in ["baseline", "auto", "eager"] {
        let stderr = failure(text, &["run", "--tier", tier]);
        let frames: Vec<_> = stderr
            .lines()
            .filter_map(|line| line.strip_prefix("    at "))
            .collect();
        assert!(stderr.contains("RangeError: too far"), "{stderr}");
        assert!(
            frames[0].starts_with("inner (") && frames[0].ends_with("a.js:2:26)"),
            "{stderr}"
        );
        assert!(
            frames[1].starts_with("outer (") && frames[1].ends_with("a.js:4:21)"),
            "{stderr}"
        );
        assert!(frames[2].contains("a.js:5:31"), "{stderr}");
    }
}

#[test]
fn a_thrown_primitive_is_shown_with_its_line() {
    let stderr = failure(
        "try { throw 'oops'; } finally { console.log(1); }",
        &["run"],
    );
    assert!(
        stderr.contains("a.js:1:7\n") && stderr.ends_with("Uncaught oops\n"),
        "{stderr}"
    );
}

#[test]
fn what_follows_the_file_belongs_to_the_script() {
    let script = Script::new(
        "console.log(process.argv.slice(2).join('|')); debugger; process.exitCode = 3;",
    );
    let run = Finished::of(script.command(&["run"]).args(["--tier", "a b", "--help"]));
    assert_eq!((run.status, &*run.stdout), (Some(3), "--tier|a b|--help\n"));
}

#[test]
fn nothing_runs_after_exit() {
    let text = "try { new Promise(() => [1].forEach(() => process.exit(4))); console.log('on'); } finally { console.log('no'); }";
    for tier in ["baseline", "eager"] {
        let run = Script::new(text).finish(&["run", "--tier", tier]);
        assert_eq!((run.status, &*run.stdout), (Some(4), ""));
    }
}

#[test]
fn endless_recursion_is_a_range_error_in_every_tier() {
    let text = "function f(n) { return [n].map(f)[0] + 1; } function g(n) { return g(n + 1) + 1; }\n\
                for (const h of [f, g]) try { h(0); } catch (error) { console.log(error.name); }";
    for tier in ["baseline", "auto", "eager"] {
        assert_eq!(
            Script::new(text)
                .finish(&["run", "--tier", tier])
                .succeeded()
                .stdout,
            "RangeError\nRangeError\n"
        );
    }
}

#[test]
fn calls_are_traced_alike_in_every_tier() {
    let script = Script::new(
        "function add(a, b) { return a + b; }\nfunction twice(a) { return add(a, a); }\ntwice('x');",
    );
    for tier in ["baseline", "eager"] {
        let stderr = script
            .finish(&["run", "--trace-calls", "--tier", tier])
            .succeeded()
            .stderr;
        let expected = "[call]   > twice('x')\n[call]     > add('x', 'x')\n[call]     < add = 'xx'\n[call]   < twice = 'xx'\n";
        assert!(stderr.contains(expected), "{stderr}");
    }
}

const HOT: &str = "function mix(a, b) {\n  const sum = a + b;\n  return sum >> 1;\n}\n\
                   function total(n) {\n  let t = 0;\n  for (let i = 0; i < n; i++) t = mix(t, i);\n  return t;\n}\ntotal(1e5);\n";

#[test]
fn a_listing_shows_source_guards_and_frame_states_for_either_isa() {
    for (target, instruction) in [("aarch64", "adds w"), ("x86-64", "jo ")] {
        let listing = Script::new(HOT)
            .finish(&["disasm", "--function", "mix", "--target", target])
            .succeeded()
            .stdout;
        for part in [
            "mix [baseline]",
            "total [optimized",
            "const sum = a + b;",
            "overflow",
            "safepoint",
            instruction,
        ] {
            assert!(listing.contains(part), "no {part:?} in\n{listing}");
        }
    }
    assert!(failure(HOT, &["disasm", "--function", "nix"]).contains("no function named nix"));
}

#[test]
fn a_regular_expression_is_listed_under_its_pattern_for_either_isa() {
    for (target, instruction) in [("aarch64", "ldrb w"), ("x86-64", "movzx ")] {
        let listing = Script::new("/a+b/gi.test('caab');")
            .finish(&["disasm", "--function", "RegExp", "--target", target])
            .succeeded()
            .stdout;
        assert!(listing.starts_with("== RegExp /a+b/i"), "{listing}");
        assert!(listing.contains(instruction), "{listing}");
    }
}

#[test]
fn addr2line_finds_an_inlined_function_in_the_emitted_elf() {
    use addr2line::gimli;
    use object::{Object, ObjectSection, ObjectSymbol};
    let script = Script::new(HOT);
    script
        .finish(&["disasm", "--emit-elf", "a.elf"])
        .succeeded();
    let path = script.folder().join("a.elf");
    let bytes = std::fs::read(&path).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let section = |id: gimli::SectionId| {
        let data = file
            .section_by_name(id.name())
            .map_or(&[][..], |section| section.data().unwrap());
        Ok::<_, ()>(gimli::EndianSlice::new(data, gimli::LittleEndian))
    };
    let loader = addr2line::Context::from_dwarf(gimli::Dwarf::load(section).unwrap()).unwrap();
    let code = file
        .symbols()
        .find(|symbol| {
            symbol
                .name()
                .is_ok_and(|name| name.starts_with("total [optimized"))
        })
        .unwrap();
    let stack_at = |pc| {
        let (mut frames, mut stack) =
            (loader.find_frames(pc).skip_all_loads().unwrap(), Vec::new());
        while let Some(frame) = frames.next().unwrap() {
            stack.push((
                frame.function.unwrap().raw_name().unwrap().into_owned(),
                frame.location.unwrap().line.unwrap(),
            ));
        }
        stack
    };
    let stacks: Vec<_> = (code.address()..code.address() + code.size())
        .map(stack_at)
        .collect();
    assert!(
        stacks
            .iter()
            .all(|stack| stack.last().is_some_and(|(name, _)| name == "total"))
    );
    assert!(
        stacks.contains(&vec![("mix".to_owned(), 2), ("total".to_owned(), 7)]),
        "{stacks:?}"
    );
}

#[test]
fn the_debugger_meets_the_same_deopts_as_a_run_and_shows_a_sum_that_was_never_computed() {
    let script = Script::new(
        "function wrap(total, i) {\n  const sum = total + 2e9;\n  if (i === 99999) debugger;\n  return sum | 0;\n}\n\
         for (let i = 0; i < 1e5; i++) exports.last = wrap(i < 9e4 ? 1 : 2e9, i);\n",
    );
    let debugged = script
        .finish(&[
            "debug",
            "--trace-deopt",
            "--batch",
            "-e",
            "c",
            "-e",
            "bt",
            "-e",
            "p sum",
            "-e",
            "c",
        ])
        .succeeded();
    assert!(
        debugged.stdout.contains("[optimized, inlined]") && debugged.stdout.contains("4000000000"),
        "{debugged:?}"
    );
    assert_eq!(
        debugged.stderr,
        script.finish(&["run", "--trace-deopt"]).stderr
    );
    assert!(!debugged.stderr.contains("overflow"), "{debugged:?}");
}

#[test]
fn a_function_that_was_entered_in_mid_loop_is_optimized_for_its_later_calls_too() {
    let text = "function spin(n) { let t = 0; for (let i = 0; i < n; i++) t = (t + i) | 0; return t; }\n\
                for (let round = 0; round < 50; round++) spin(20000);";
    let listing = Script::new(text)
        .finish(&["disasm", "--function", "spin"])
        .succeeded()
        .stdout;
    assert!(listing.contains("spin [optimized]"), "{listing}");
}
