//! `RegExp` and its prototype. An object holds only its source and flags; programs are cached by those.

mod aside;
mod escape;
mod iterator;
mod legacy;
mod matching;
mod programs;
mod protocol;
mod replace;
mod result;
mod search;
mod untouched;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, JsString, Method, Original, StringBuilder, Value, ValueExt, Vm,
};

pub use aside::Aside;
pub use hotstep_regex::Flags;
pub use protocol::{call_original, is_regexp};
pub use replace::Replacing;
pub use result::{Bounds, Match};
pub use search::watch_regexps;
pub use untouched::Hook;

use crate::iterator::incompatible;
use escape::escape_source;
use search::State;

/// The object's fields: an atom, an int32, and `true` if a subclass made it.
const SOURCE: u32 = 0;
const FLAGS: u32 = 1;
const IS_OF_SUBCLASS: u32 = 2;

const STATICS: &[Method] = &[Method::new("escape", 1, escape::escape), Method::SPECIES];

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
    Method::new("test", 1, protocol::test),
    Method::new("[Symbol.match]", 1, |vm, args| {
        protocol::method(vm, args, Hook::Match)
    }),
    Method::new("[Symbol.matchAll]", 1, iterator::match_all),
    Method::new("[Symbol.replace]", 2, |vm, args| {
        protocol::method(vm, args, Hook::Replace)
    }),
    Method::new("[Symbol.search]", 1, |vm, args| {
        protocol::method(vm, args, Hook::Search)
    }),
    Method::new("[Symbol.split]", 2, |vm, args| {
        protocol::method(vm, args, Hook::Split)
    }),
];

pub fn install(vm: &mut Vm) {
    let constructor = Method::new("RegExp", 2, construct);
    let constructor = vm.define_class(Class::RegExp, constructor, legacy::STATICS, METHODS);
    vm.define_methods(constructor, STATICS);
    vm.define_lazy(iterator::LAZY);
    untouched::install(vm);
}

/// The object for one evaluation of a literal, from two atoms that the parser has checked. Nothing is compiled until it runs.
pub fn regexp_literal(vm: &mut Vm, source: JsString, flags: JsString) -> JsObject {
    let flags = Flags::parse(flags.units(vm).iter()).expect("a literal's flags are valid");
    let regexp = RegExp::allocate(vm, vm.prototype(Class::RegExp));
    regexp.set_pattern(vm, source, flags);
    regexp.0
}

#[derive(Clone, Copy)]
pub struct RegExp(JsObject);

impl RegExp {
    #[inline]
    pub fn from_value(value: Value) -> Option<RegExp> {
        value.as_kind(CellKind::RegExp).map(RegExp)
    }

    /// <https://tc39.es/ecma262/#sec-regexpcreate>
    pub fn create(vm: &mut Vm, pattern: Value, flags: Flags) -> JsResult<JsObject> {
        let (regexp, source) = (
            RegExp::allocate(vm, vm.prototype(Class::RegExp)),
            to_source(vm, pattern)?,
        );
        check(vm, source, flags)?;
        regexp.set_pattern(vm, source, flags);
        Ok(regexp.0)
    }

    #[inline]
    fn allocate(vm: &mut Vm, prototype: JsObject) -> RegExp {
        RegExp(match prototype == vm.prototype(Class::RegExp) {
            true => vm.new_object_with(
                vm.original(Original::RegExpModel).shape(),
                &[Value::int32(0)],
            ),
            false => untouched::allocate(vm, prototype),
        })
    }

    #[inline]
    fn set_pattern(self, vm: &mut Vm, source: JsString, flags: Flags) {
        debug_assert!(source.is_atom());
        self.0.set_field(vm, SOURCE, source.value());
        self.0.set_field(vm, FLAGS, flags_value(flags));
    }

    /// `flags` hold unless there are `letters`.
    fn initialize(
        self,
        vm: &mut Vm,
        (pattern, mut flags): (Value, Flags),
        letters: Value,
    ) -> JsResult<()> {
        let source = to_source(vm, pattern)?;
        if !letters.is_undefined() {
            let letters = vm.to_string(letters)?;
            flags = Flags::parse(letters.units(vm).iter()).ok_or_else(|| {
                let message = format!("Invalid flags supplied to RegExp constructor '{letters}'");
                vm.throw_error(Class::SyntaxError, message)
            })?;
        }
        check(vm, source, flags)?;
        self.set_pattern(vm, source, flags);
        Ok(())
    }

    #[inline]
    fn source(self) -> JsString {
        self.0.field(SOURCE).as_string().expect("it is initialized")
    }

    #[inline]
    fn flags(self) -> Flags {
        flags_from(self.0.field(FLAGS))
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

/// As an object's field.
fn flags_value(flags: Flags) -> Value {
    Value::int32(flags.0.into())
}

#[inline]
fn flags_from(field: Value) -> Flags {
    Flags(field.as_int32().expect("the field holds flags") as u8)
}

/// Throws a `SyntaxError` if the source, an atom, is invalid.
fn check(vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<()> {
    State::of(vm)
        .programs
        .borrow_mut()
        .get(vm, source, flags)
        .map(drop)
}

fn to_source(vm: &mut Vm, pattern: Value) -> JsResult<JsString> {
    let source = if pattern.is_undefined() {
        vm.empty_string()
    } else {
        vm.to_string(pattern)?
    };
    Ok(source.intern(vm))
}

/// A regular expression's source and flags; anything else is a source without flags.
fn parts(pattern: Value) -> (Value, Flags) {
    RegExp::from_value(pattern).map_or((pattern, Flags::default()), |regexp| {
        (regexp.source().value(), regexp.flags())
    })
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (mut pattern, mut letters) = (args.get(0), args.get(1));
    if is_regexp(vm, pattern)? {
        if !args.is_construct()
            && letters.is_undefined()
            && vm.get_property(pattern, vm.names.constructor)? == args.callee.value()
        {
            return Ok(pattern);
        }
        if RegExp::from_value(pattern).is_none() {
            pattern = vm.get_property(pattern, vm.names.source)?;
            if letters.is_undefined() {
                letters = vm.get_property(args.get(0), vm.names.flags)?;
            }
        }
    }
    let parts = if pattern == args.get(0) {
        parts(pattern)
    } else {
        (pattern, Flags::default())
    };
    let prototype = vm.prototype_for_new(args.new_target, Class::RegExp)?;
    let regexp = RegExp::allocate(vm, prototype);
    let is_of_subclass = args.is_construct() && args.new_target != args.callee.value();
    regexp
        .0
        .set_field(vm, IS_OF_SUBCLASS, is_of_subclass.into());
    regexp.initialize(vm, parts, letters)?;
    Ok(regexp.0.value())
}

#[inline]
fn this_regexp(vm: &mut Vm, this: Value, method: &str) -> JsResult<RegExp> {
    RegExp::from_value(this).ok_or_else(|| incompatible(vm, "RegExp", method, this))
}

#[inline(always)]
fn this_object(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    let (this, callee) = (args.this, args.callee);
    this.as_object()
        .ok_or_else(|| incompatible(vm, "RegExp", &callee.template().name, this))
}

fn exec(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (regexp, subject) = (
        this_regexp(vm, args.this, "exec")?,
        vm.to_string(args.get(0))?,
    );
    let state = State::of(vm);
    Ok(regexp
        .exec(vm, &state, subject)?
        .map_or(Value::NULL, JsObject::value))
}

fn compile(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let regexp = this_regexp(vm, args.this, "compile")?;
    if regexp.0.field(IS_OF_SUBCLASS) == Value::TRUE {
        return Err(incompatible(vm, "RegExp", "compile", args.this));
    }
    if RegExp::from_value(args.get(0)).is_some() && !args.get(1).is_undefined() {
        return Err(vm.type_error("Cannot supply flags when constructing one RegExp from another"));
    }
    regexp.initialize(vm, parts(args.get(0)), args.get(1))?;
    let state = State::of(vm);
    regexp.set_last_index(vm, &state, 0)?;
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
    Ok(this_regexp(vm, args.this, name)?.flags().has(flag).into())
}

fn source(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let source = match is_prototype(vm, args) {
        true => vm.empty_string(),
        false => this_regexp(vm, args.this, "source")?.source(),
    };
    Ok(escape_source(source.units(vm)).finish(vm)?.value())
}

fn flags(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, mut letters) = (this_object(vm, args)?, String::new());
    if let Some(regexp) = State::of(vm).untouched(vm, object) {
        return Ok(vm.string(&regexp.flags().letters()).value());
    }
    for (letter, name) in Flags::NAMES {
        let key = vm.key(name);
        letters.extend(object.get(vm, key)?.to_boolean().then_some(letter));
    }
    Ok(vm.string(&letters).value())
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, mut text) = (this_object(vm, args)?, StringBuilder::new());
    for key in [vm.names.source, vm.names.flags] {
        let part = protocol::get_text(vm, object, key)?;
        text.push_str("/");
        text.push_string(vm, part);
    }
    Ok(text.finish(vm)?.value())
}
