//! `Symbol` and its prototype.

use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, JsString, JsSymbol, Lazy, Method, StringBuilder,
    Value, ValueExt, Vm,
};

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["Symbol"])
    .classes(&[Class::Symbol]);

const STATICS: &[Method] = &[
    Method::new("for", 1, |vm, args| {
        let name = vm.to_string(args.get(0))?;
        Ok(JsSymbol::registered(vm, name).value())
    }),
    Method::new("keyFor", 1, key_for),
];

const METHODS: &[Method] = &[
    Method::new("toString", 0, |vm, args| {
        let symbol = this_symbol(vm, args, "Symbol.prototype.toString")?;
        Ok(descriptive_string(vm, symbol)?.value())
    }),
    Method::new("valueOf", 0, |vm, args| {
        Ok(this_symbol(vm, args, "Symbol.prototype.valueOf")?.value())
    }),
    Method::getter("description", |vm, args| {
        let symbol = this_symbol(vm, args, "Symbol.prototype.description")?;
        Ok(symbol
            .description()
            .map_or(Value::UNDEFINED, JsString::value))
    }),
    Method::new("[Symbol.toPrimitive]", 1, |vm, args| {
        Ok(this_symbol(vm, args, "Symbol.prototype [ @@toPrimitive ]")?.value())
    })
    .attributes(Attributes::CONFIGURABLE),
];

fn install(vm: &mut Vm) {
    vm.define_tag(vm.prototype(Class::Symbol), "Symbol");
    let constructor = vm.define_class(
        Class::Symbol,
        Method::new("Symbol", 0, create),
        STATICS,
        METHODS,
    );
    for (name, key) in vm.symbols.all() {
        vm.define_value(constructor, name, key.to_word(), Attributes::NONE);
    }
}

fn create(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() {
        return Err(vm.type_error("Symbol is not a constructor"));
    }
    let description = (!args.get(0).is_undefined())
        .then(|| vm.to_string(args.get(0)))
        .transpose()?;
    Ok(JsSymbol::new(vm, description).value())
}

fn key_for(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(symbol) = args.get(0).as_symbol() else {
        let value = vm.describe(args.get(0));
        return Err(vm.type_error(format!("{value} is not a symbol")));
    };
    Ok(symbol
        .description()
        .filter(|_| symbol.is_registered())
        .map_or(Value::UNDEFINED, JsString::value))
}

fn this_symbol(vm: &mut Vm, args: Args, method: &str) -> JsResult<JsSymbol> {
    let primitive = args
        .this
        .as_object()
        .and_then(JsObject::wrapped)
        .unwrap_or(args.this);
    primitive
        .as_symbol()
        .ok_or_else(|| vm.type_error(format!("{method} requires that 'this' be a Symbol")))
}

/// `Symbol(description)`
pub fn descriptive_string(vm: &mut Vm, symbol: JsSymbol) -> JsResult<JsString> {
    let mut text = StringBuilder::new();
    text.push_str("Symbol(");
    if let Some(description) = symbol.description() {
        text.push_string(vm, description);
    }
    text.push_str(")");
    text.finish(vm)
}
