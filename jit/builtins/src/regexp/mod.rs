//! `RegExp` and its prototype. An object holds only its source and flags; programs are cached by those.

mod flags;
mod matching;
mod prefix;
mod program;
mod state;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, JsString, Method, StringBuilder, Throw, Units,
    Value, ValueExt, Vm,
};

pub use flags::Flags;
pub use program::Match;

/// The object's fields: an atom, and an int32.
const SOURCE: u32 = 0;
const FLAGS: u32 = 1;

const METHODS: &[Method] = &[
    Method::new("exec", 1, exec),
    Method::getter("dotAll", |vm, args| flag(vm, args, Flags::DOT_ALL)),
    Method::getter("flags", flags),
    Method::getter("global", |vm, args| flag(vm, args, Flags::GLOBAL)),
    Method::getter("hasIndices", |vm, args| flag(vm, args, Flags::HAS_INDICES)),
    Method::getter("ignoreCase", |vm, args| flag(vm, args, Flags::IGNORE_CASE)),
    Method::getter("multiline", |vm, args| flag(vm, args, Flags::MULTILINE)),
    Method::getter("source", source),
    Method::getter("sticky", |vm, args| flag(vm, args, Flags::STICKY)),
    Method::getter("unicode", |vm, args| flag(vm, args, Flags::UNICODE)),
    Method::getter("unicodeSets", |vm, args| {
        flag(vm, args, Flags::UNICODE_SETS)
    }),
    Method::new("compile", 2, compile),
    Method::new("toString", 0, to_string),
    Method::new("test", 1, test),
];

const EXEC: &str = "$regExpExec";

pub fn install(vm: &mut Vm) {
    let constructor = Method::new("RegExp", 2, construct);
    vm.define_class(Class::RegExp, constructor, state::STATICS, METHODS);
    let exec = vm.peek(vm.prototype(Class::RegExp), vm.names.exec);
    vm.define_private(EXEC, exec.expect("it was just defined"));
}

/// The object for one evaluation of a literal, whose flags the parser has checked. Nothing is compiled until it runs.
pub fn regexp_literal(vm: &mut Vm, source: JsString, flags: JsString) -> JsObject {
    let flags = Flags::parse(flags.units(vm)).expect("a literal's flags are valid");
    let regexp = RegExp::allocate(vm, vm.prototype(Class::RegExp));
    regexp.set_pattern(vm, source, flags);
    regexp.0
}

#[derive(Clone, Copy)]
pub struct RegExp(JsObject);

impl RegExp {
    pub fn from_value(value: Value) -> Option<RegExp> {
        value.as_kind(CellKind::RegExp).map(RegExp)
    }

    /// `new RegExp(pattern)`, for a pattern that is no regular expression.
    pub fn create(vm: &mut Vm, pattern: Value) -> JsResult<RegExp> {
        RegExp::allocate(vm, vm.prototype(Class::RegExp)).initialize(vm, pattern, Value::UNDEFINED)
    }

    fn allocate(vm: &mut Vm, prototype: JsObject) -> RegExp {
        let object = vm.new_object_of(CellKind::RegExp, Some(prototype));
        object.define(
            vm,
            vm.names.last_index,
            Value::int32(0),
            Attributes::WRITABLE,
        );
        RegExp(object)
    }

    fn set_pattern(self, vm: &mut Vm, source: JsString, flags: Flags) {
        let source = source.intern(vm);
        self.0.set_field(vm, SOURCE, source.value());
        self.0.set_field(vm, FLAGS, Value::int32(flags.0.into()));
    }

    /// Given a regular expression as `pattern`, it takes that one's source, and its flags unless there are others.
    fn initialize(self, vm: &mut Vm, pattern: Value, letters: Value) -> JsResult<RegExp> {
        let (source, mut flags) = match RegExp::from_value(pattern) {
            Some(other) => (other.source(), other.flags()),
            None if pattern.is_undefined() => (vm.empty_string(), Flags::default()),
            None => (vm.to_string(pattern)?.intern(vm), Flags::default()),
        };
        if !letters.is_undefined() {
            let letters = vm.to_string(letters)?;
            flags = Flags::parse(letters.units(vm)).ok_or_else(|| {
                let message = format!("Invalid flags supplied to RegExp constructor '{letters}'");
                vm.throw_error(Class::SyntaxError, message)
            })?;
        }
        state::check(vm, source, flags)?;
        self.set_pattern(vm, source, flags);
        Ok(self)
    }

    fn source(self) -> JsString {
        self.0.field(SOURCE).as_string().expect("it is initialized")
    }

    pub fn flags(self) -> Flags {
        Flags(self.0.field(FLAGS).as_int32().expect("it is initialized") as u8)
    }

    /// As a literal. Runs no script.
    pub fn text(self, vm: &mut Vm) -> String {
        let source = escape_source(self.source().units(vm));
        format!(
            "/{}/{}",
            source.units().to_string_lossy(),
            self.flags().letters()
        )
    }
}

/// The source as it can stand between slashes.
fn escape_source(source: Units) -> StringBuilder {
    let mut text = StringBuilder::new();
    let (mut is_escaped, mut in_class) = (false, false);
    for unit in source.iter() {
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let spelling = match character {
            '\n' => "\\n",
            '\r' => "\\r",
            '\u{2028}' => "\\u2028",
            '\u{2029}' => "\\u2029",
            '/' if !in_class => "\\/",
            _ => "",
        };
        match spelling {
            "" => text.push_unit(unit),
            _ => text.push_str(&spelling[usize::from(is_escaped)..]),
        }
        if !is_escaped && matches!(character, '[' | ']') {
            in_class = character == '[';
        }
        is_escaped = !is_escaped && character == '\\';
    }
    if text.is_empty() {
        text.push_str("(?:)");
    }
    text
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (pattern, letters) = (args.get(0), args.get(1));
    if !args.is_construct()
        && letters.is_undefined()
        && let Some(regexp) = RegExp::from_value(pattern)
        && regexp.0.get(vm, vm.names.constructor)? == args.callee.value()
    {
        return Ok(pattern);
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::RegExp)?;
    Ok(RegExp::allocate(vm, prototype)
        .initialize(vm, pattern, letters)?
        .0
        .value())
}

fn incompatible(vm: &mut Vm, this: Value, method: &str) -> Throw {
    let this = vm.describe(this);
    vm.type_error(format!(
        "Method RegExp.prototype.{method} called on incompatible receiver {this}"
    ))
}

fn this_regexp(vm: &mut Vm, args: Args, method: &str) -> JsResult<RegExp> {
    RegExp::from_value(args.this).ok_or_else(|| incompatible(vm, args.this, method))
}

fn this_object(vm: &mut Vm, args: Args, method: &str) -> JsResult<JsObject> {
    args.this
        .as_object()
        .ok_or_else(|| incompatible(vm, args.this, method))
}

fn exec(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (regexp, subject) = (this_regexp(vm, args, "exec")?, vm.to_string(args.get(0))?);
    regexp.exec(vm, subject)
}

fn test(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, subject) = (this_object(vm, args, "test")?, vm.to_string(args.get(0))?);
    let exec = object.get(vm, vm.names.exec)?;
    if Some(exec) == vm.private(EXEC) || !exec.is_callable() {
        return Ok(this_regexp(vm, args, "exec")?
            .next_match(vm, subject)?
            .is_some()
            .into());
    }
    let result = vm.call(exec, args.this, &[subject.value()])?;
    if !result.is_null() && !result.is_object() {
        let result = vm.describe(result);
        return Err(vm.type_error(format!("{result} is not an object or null")));
    }
    Ok(result.is_object().into())
}

fn compile(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let regexp = this_regexp(vm, args, "compile")?;
    if RegExp::from_value(args.get(0)).is_some() && !args.get(1).is_undefined() {
        return Err(vm.type_error("Cannot supply flags when constructing one RegExp from another"));
    }
    regexp
        .initialize(vm, args.get(0), args.get(1))?
        .set_last_index(vm, 0)?;
    Ok(args.this)
}

fn is_prototype(vm: &Vm, args: Args) -> bool {
    args.this == vm.prototype(Class::RegExp).value()
}

fn flag(vm: &mut Vm, args: Args, flag: Flags) -> JsResult<Value> {
    if is_prototype(vm, args) {
        return Ok(Value::UNDEFINED);
    }
    let (_, name) = Flags::NAMES[flag.0.ilog2() as usize];
    Ok(this_regexp(vm, args, name)?.flags().has(flag).into())
}

fn source(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let source = match is_prototype(vm, args) {
        true => vm.empty_string(),
        false => this_regexp(vm, args, "source")?.source(),
    };
    Ok(escape_source(source.units(vm)).finish(vm)?.value())
}

fn flags(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, mut letters) = (this_object(vm, args, "flags")?, String::new());
    for (letter, name) in Flags::NAMES {
        let key = vm.key(name);
        letters.extend(object.get(vm, key)?.to_boolean().then_some(letter));
    }
    Ok(vm.string(&letters).value())
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, mut text) = (this_object(vm, args, "toString")?, StringBuilder::new());
    for name in ["source", "flags"] {
        let key = vm.key(name);
        let part = object.get(vm, key)?;
        let part = vm.to_string(part)?;
        text.push_str("/");
        text.push_string(vm, part);
    }
    Ok(text.finish(vm)?.value())
}
