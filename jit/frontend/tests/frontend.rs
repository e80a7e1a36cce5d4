//! What the front end promises its users, beyond what running scripts shows.

use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, Export, Flow, FunctionIndex, Home, Op, Scope, ScopeKind, Slot, Source, SourceId,
    SourceKind, Variable, VariableKind,
};
use hotstep_frontend::{Goal, SyntaxError, Unit};

fn parse(text: &str, goal: Goal) -> Result<Unit, SyntaxError> {
    let source = Source::new(
        SourceId(0),
        SourceKind::Script,
        String::new(),
        text.to_owned(),
    );
    Unit::parse(Rc::new(source), goal)
}

fn compile(text: &str, goal: Goal, index: u32) -> Bytecode {
    let bytecode = parse(text, goal).unwrap().compile(FunctionIndex(index));
    Flow::of(&bytecode);
    bytecode
}

fn function(text: &str) -> Bytecode {
    compile(text, Goal::Script, 1)
}

/// Without the stop points.
fn listing(bytecode: &Bytecode) -> String {
    let ops = bytecode.ops.iter().filter(|op| !op.is_stop_point());
    ops.map(|&op| bytecode.describe(op))
        .collect::<Vec<_>>()
        .join("; ")
}

/// The message, and the text at the error.
fn error<'t>(text: &'t str, goal: Goal) -> (String, &'t str) {
    let SyntaxError { message, span, .. } = parse(text, goal).err().expect(text);
    (message, &text[span.start as usize..span.end as usize])
}

#[test]
fn conditions_are_jumps_and_unused_results_are_not_kept() {
    assert_eq!(
        listing(&function(
            "function f(a, b) { if (a != null && !(typeof b === 'string')) a++ }"
        )),
        "GetLocal 3; IsNullish; JumpIfTrue @11; GetLocal 4; TypeOfIs String; JumpIfTrue @11; \
         GetLocal 3; Unary Increment; SetLocal 3; Undefined; Return"
    );
    assert_eq!(
        listing(&function("function f() { while (!0) return void 0, -1 }")),
        "LoopHeader; Int32 -1; Return; JumpLoop @1"
    );
}

#[test]
fn only_a_dense_switch_is_a_table() {
    let tables = |last| {
        function(&format!(
            "function f(x) {{ switch (x) {{ case 1: case 2: case 4: case {last}: }} }}"
        ))
    };
    assert_eq!(tables("-1").switches[0].targets.len(), 6);
    assert!(tables("1000").switches.is_empty());
    assert!(tables("'3'").switches.is_empty());
}

#[test]
fn a_let_is_checked_only_where_it_may_be_uninitialized() {
    let checks = |body: &str, index| {
        listing(&compile(
            &format!("function f() {{ {body} }}"),
            Goal::Script,
            index,
        ))
        .contains("CheckInitialized")
    };
    assert!(!checks("let x = 1; x", 1));
    assert!(checks("x; let x", 1));
    assert!(checks("switch (f) { case 0: let x; case 1: x }", 1));
    assert!(!checks("let x = 1; () => x", 2));
    assert!(!checks("const x = () => x", 2));
    assert!(checks("let x = 1; function g() { x }", 2));
}

#[test]
fn a_variable_is_assigned_once_only_if_no_write_can_repeat() {
    let assigned_once = |body: &str| {
        let bytecode = function(&format!("function f(p) {{ {body} }}"));
        let (_, scope) = bytecode.scopes.last().unwrap();
        let variables = scope.iter().flat_map(|scope| &scope.variables);
        let once = variables.filter(|variable| variable.assigned_once);
        once.map(|variable| &*variable.name)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        assigned_once("var a = 1, b = 1; b = 2; function g() {}"),
        "p a g"
    );
    assert_eq!(assigned_once("while (p) var a = 1; for (var k in p);"), "p");
    assert_eq!(assigned_once("var a; p = function () { a = 1 }"), "");
    assert_eq!(assigned_once("const a = 1; eval(p)"), "");
    assert_eq!(assigned_once("f(arguments)"), "arguments");
}

#[test]
fn arguments_are_mapped_only_if_that_could_show() {
    let is_mapped =
        |body| listing(&function(&format!("function f(a) {{ {body} }}"))).contains("MapArguments");
    assert!(!is_mapped(
        "f(arguments.callee, arguments[arguments.length - 1])"
    ));
    assert!(!is_mapped("'use strict'; f(arguments)"));
    assert!(
        [
            "a = arguments[0]",
            "arguments[0]++",
            "arguments[0]()",
            "f(arguments)"
        ]
        .map(is_mapped)
            == [true; 4]
    );
}

#[test]
fn stop_points_span_their_statements() {
    let text = "function f(o) { 'use strict'; var u; let a = 1; { if (a) ; } for (var i = 0; i < 2; i++) continue; \
                for (u in o); do debugger; while (a); for (;;) return }";
    let bytecode = function(text);
    let stops = bytecode.iter().filter(|(_, op)| op.is_stop_point());
    let spans = stops.map(|(offset, _)| bytecode.span(offset));
    let texts: Vec<_> = spans
        .map(|span| &text[span.start as usize..span.end as usize])
        .collect();
    assert_eq!(
        texts.join("|"),
        "let a = 1;|if (a|for (var i = 0|i < 2|continue;|i++|for (u in o|u|debugger;|a|for (;;) |return"
    );
}

#[test]
fn scopes_follow_the_context_on_a_jump_out() {
    let bytecode =
        function("function f() { for (;;) { let x; f = () => x; if (x) break; debugger } }");
    let kind_at = |wanted: fn(Op) -> bool| {
        let (offset, _) = bytecode.iter().find(|&(_, op)| wanted(op)).unwrap();
        bytecode.scope_at(offset).unwrap().kind
    };
    assert_eq!(kind_at(|op| op == Op::PopContext), ScopeKind::Block);
    assert_eq!(kind_at(|op| matches!(op, Op::Jump(_))), ScopeKind::Function);
    assert_eq!(kind_at(|op| op == Op::Debugger), ScopeKind::Block);
}

#[test]
fn functions_are_named_by_where_they_stand() {
    let text = "A.prototype.f = function () {}; var g = () => {}; ({ get h() {}, 1e3() {} }); [function () {}]; \
                class P { x; norm() {} static {} }";
    let unit = parse(text, Goal::Script).unwrap();
    let names = unit
        .functions()
        .iter()
        .map(|header| format!("{}/{}", header.name, header.display_name));
    assert_eq!(
        names.collect::<Vec<_>>(),
        [
            "/<anonymous>",
            "/A.f",
            "g/g",
            "get h/get h",
            "1000/1000",
            "/<anonymous>",
            "P/P",
            "norm/P.norm",
            "<fields>/P.<fields>",
            "<static>/P.<static>"
        ]
    );
}

#[test]
fn eval_cannot_reach_another_frame_and_keeps_its_vars() {
    let variable = |name: &str, home| Variable {
        name: name.into(),
        kind: VariableKind::Var,
        home,
        assigned_once: false,
        declared_at: None,
    };
    let scope = Some(Rc::new(Scope {
        kind: ScopeKind::Function,
        parent: None,
        has_context: true,
        variables: vec![
            variable("here", Home::Context(0)),
            variable("lost", Home::Frame(Slot(3))),
        ],
    }));
    assert_eq!(
        listing(&compile(
            "var v = here; lost",
            Goal::Eval {
                scope,
                strict: false
            },
            0
        )),
        "GetContext 0:0; SetLocal 3; ThrowError \"lost is unavailable: no closure captured\""
    );
}

#[test]
fn builtins_call_directly_and_see_no_globals() {
    let bytecode = compile(
        "function (f, x) { return $call(f, $x, x) }",
        Goal::Builtin,
        1,
    );
    assert!(bytecode.header.strict && !bytecode.ops.contains(&Op::Statement));
    assert_eq!(
        listing(&bytecode),
        "GetGlobal \"$x\"; GetLocal 3; GetLocal 4; Call 1; Return"
    );
    assert_eq!(error("function () { Math.abs }", Goal::Builtin).1, "Math");
}

#[test]
fn the_function_constructor_keeps_its_parts_apart() {
    let is_valid = |parameters, body| {
        let head = format!("(function anonymous({parameters}\n");
        let goal = Goal::Function {
            parameters_end: head.len() as u32,
        };
        parse(&format!("{head}) {{\n{body}\n}})"), goal).is_ok()
    };
    assert!(is_valid("a, b // c", "return a"));
    assert!(!is_valid("/*", "*/) {"));
    assert!(!is_valid("", "}), (function () {"));
}

#[test]
fn errors_name_their_cause_and_place_even_in_code_that_never_runs() {
    for (text, message, place) in [
        (
            "function f() { class A { @d m() {} } }",
            "Unexpected token",
            "@d m() {}",
        ),
        ("class A { accessor x }", "Unexpected token", "accessor x"),
        (
            "if (0) new import('a').b",
            "Cannot use new with import",
            "import('a')",
        ),
        (
            "let ab; var ab",
            "Identifier 'ab' has already been declared",
            "ab",
        ),
    ] {
        assert_eq!(error(text, Goal::Script), (message.to_owned(), place));
    }
    assert_eq!(
        error(
            "with (a);",
            Goal::Eval {
                scope: None,
                strict: true
            }
        )
        .1,
        "with"
    );
}

#[test]
fn nesting_fits_the_stack_or_is_refused() {
    let check = || {
        let nested = |open: &str, close: &str, depth| {
            format!("{}a{}", open.repeat(depth), close.repeat(depth))
        };
        for (open, close, depth) in [
            ("", "+a", 49_000),
            ("a=", "", 49_000),
            ("if(a)a;else ", "", 49_000),
            ("a=>", "", 5_000),
            ("(function(){", "})", 1_000),
            ("`${", "}`", 2_000),
            ("(class{m(){", "}})", 600),
            ("[", "]=a", 2_000),
        ] {
            compile(&nested(open, close, depth), Goal::Script, 0);
            let (message, _) = error(&nested(open, close, 2 * depth), Goal::Script);
            assert!(
                message.starts_with("Code is nested too deeply"),
                "{message}"
            );
        }
        compile(&"a = /[(]/ + '(' // (\n".repeat(60_000), Goal::Script, 0);
    };
    std::thread::Builder::new()
        .stack_size(64 << 20)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_module_shares_only_what_it_imports_and_exports() {
    let text = "import a, * as b from 'x'; export * from 'y'; export { a as 'c d' }; \
                let own; export let e; export default await own; import 'x'";
    let unit = parse(text, Goal::EsModule).unwrap();
    let interface = unit.module_interface().unwrap();
    let exports = interface.exports.iter().map(|(name, export)| {
        let cell = match export {
            Export::Local(cell) => Some(*cell),
            Export::Indirect(_) => None,
        };
        (String::from_utf16_lossy(name), cell)
    });
    let expected = [("c d", None), ("e", Some(2)), ("default", Some(3))];
    assert_eq!(
        exports.collect::<Vec<_>>(),
        expected.map(|(name, cell)| (name.to_owned(), cell))
    );
    assert_eq!((interface.requests.len(), interface.cells.len()), (2, 4));
    assert!(interface.has_top_level_await && interface.star_exports == [1]);
    Flow::of(&unit.compile(FunctionIndex(0)));
}

#[test]
fn common_js_tells_module_syntax_from_other_mistakes() {
    let is_module = |text| {
        parse(text, Goal::Module { parameters: &[] })
            .err()
            .expect(text)
            .has_module_syntax
    };
    assert_eq!(
        [
            "import 'a'",
            "export let a",
            "import.meta",
            "f(await a)",
            "for await (a of b);"
        ]
        .map(is_module),
        [true; 5]
    );
    assert_eq!(
        ["a b", "function f() { await a }", "let await; let await"].map(is_module),
        [false; 3]
    );
}

#[test]
fn a_coroutine_resumes_through_the_headers_of_its_loops() {
    let bytecode = function(
        "function* f(a) { for (;;) { while (a) a = [a, yield 1, yield 2]; for (;;) if (a) break } }",
    );
    let flow = Flow::of(&bytecode);
    let loops: Vec<_> = bytecode
        .iter()
        .filter_map(|(end, op)| match op {
            Op::JumpLoop(header) => Some(header..=end),
            _ => None,
        })
        .collect();
    assert_eq!(loops.len(), 3);
    for (from, op) in bytecode
        .iter()
        .filter(|&(from, _)| flow.depth(from).is_some())
    {
        for to in bytecode.jump_targets(op) {
            let enters_sideways = |extent: &std::ops::RangeInclusive<_>| {
                extent.contains(&to) && !extent.contains(&from) && to != *extent.start()
            };
            assert!(
                !loops.iter().any(enters_sideways),
                "{from:?} in\n{bytecode}"
            );
        }
    }
}
