//! `Function` and its prototype.

use hotstep_layout::Intrinsic;
use hotstep_runtime::{
    Args, Attributes, Class, JsResult, Method, Original, StringBuilder, Value, ValueExt, Vm,
};

const METHODS: &[Method] = &[
    Method::new("apply", 2, apply).intrinsic(Intrinsic::FunctionApply),
    Method::new("bind", 1, bind),
    Method::new("call", 1, |vm, args| {
        vm.call(args.this, args.get(0), args.rest(1))
    })
    .intrinsic(Intrinsic::FunctionCall),
    Method::new("toString", 0, to_string),
    Method::new("[Symbol.hasInstance]", 1, |vm, args| {
        Ok(vm.ordinary_has_instance(args.this, args.get(0))?.into())
    })
    .attributes(Attributes::NONE),
];

pub fn install(vm: &mut Vm) {
    vm.define_class(
        Class::Function,
        Method::new("Function", 1, construct),
        &[],
        METHODS,
    );
    let key = vm.key("apply");
    let apply = vm.peek(vm.prototype(Class::Function), key);
    vm.define_private("$apply", apply.expect("it was just defined"));
    let has_instance = vm.peek(vm.prototype(Class::Function), vm.symbols.has_instance);
    vm.set_original(
        Original::HasInstance,
        has_instance.expect("it was just defined"),
    );
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    create_dynamically(vm, args, "function", Class::Function)
}

/// <https://tc39.es/ecma262/#sec-createdynamicfunction>
pub fn create_dynamically(vm: &mut Vm, args: Args, keyword: &str, class: Class) -> JsResult<Value> {
    let empty = vm.empty_string().value();
    let (&body, names) = args.values.split_last().unwrap_or((&empty, &[]));
    let mut parameters = StringBuilder::new();
    for (position, &name) in names.iter().enumerate() {
        if position > 0 {
            parameters.push_str(",");
        }
        let name = vm.to_string(name)?;
        parameters.push_string(vm, name);
    }
    let parameters = parameters.finish(vm)?;
    let body = vm.to_string(body)?;
    let function = vm
        .executor()
        .create_function(vm, keyword, parameters, body)?;
    let prototype = vm.prototype_for_new(args.new_target, class)?;
    function
        .as_object()
        .expect("it is a function")
        .set_prototype_of(vm, Some(prototype))?;
    Ok(function)
}

fn apply(vm: &mut Vm, args: Args) -> JsResult<Value> {
    vm.expect_function(args.this)?;
    if args.get(1).is_nullish() {
        return vm.call(args.this, args.get(0), &[]);
    }
    call_with_list(vm, args.this, args.get(0), args.get(1))
}

/// Calls with the elements of an array-like. A few of them are copied to the stack, where they need no rooting.
pub(crate) fn call_with_list(
    vm: &mut Vm,
    callee: Value,
    this: Value,
    list: Value,
) -> JsResult<Value> {
    let mut few = [Value::EMPTY; 12];
    let dense = list
        .as_kind(hotstep_layout::CellKind::Array)
        .and_then(|it| it.dense_elements(vm));
    if let Some(items) = dense
        && let Some(values) = few.get_mut(..items.len())
    {
        values
            .iter_mut()
            .zip(items)
            .for_each(|(to, item)| *to = item.get());
        if !values.contains(&Value::EMPTY) {
            return vm.call(callee, this, values);
        }
    }
    let values = vm.list_from_array_like(list)?;
    vm.call(callee, this, &values)
}

fn bind(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = args
        .this
        .as_function()
        .ok_or_else(|| vm.type_error("Bind must be called on a function"))?;
    let leading = args.rest(1);
    let bound = vm.new_bound_function(target, args.get(0), leading)?;

    let mut length = 0.0;
    if target.has_own_property(vm, vm.names.length)? {
        let own = target.get(vm, vm.names.length)?;
        if own.is_number() {
            length = (vm.to_integer(own)? - leading.len() as f64).max(0.0);
        }
    }

    let name = target
        .get(vm, vm.names.name)?
        .as_string()
        .unwrap_or(vm.empty_string());
    let name = vm.names.bound_prefix.atom().concat(vm, name)?;
    bound.define_length_and_name(vm, length.into(), name);
    Ok(bound.value())
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(function) = args.this.as_function() else {
        return Err(vm.type_error("Function.prototype.toString requires that 'this' be a Function"));
    };
    let text = vm.function_text(function);
    Ok(vm.string(&text).value())
}
