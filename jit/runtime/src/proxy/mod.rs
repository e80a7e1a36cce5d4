//! Proxies: <https://tc39.es/ecma262/#sec-proxy-object-internal-methods-and-internal-slots>.
//!
//! To whatever must not run a script, a proxy is an empty dictionary without a prototype, so no inline cache takes it
//! and every walk up a chain ends at it. One that can be called is a native function. Only private symbols are stored
//! in it. A module's namespace is the exception: it has a shape of its own, and loads from it are cached.

mod keys;
mod properties;

use hotstep_layout::cell::function;
use hotstep_layout::{CellKind, Value};

use crate::object::IS_PROXY;
use crate::shape::{InlineRoom, Storage, Traits};
use crate::{Args, Context, JsObject, JsResult, PropertyKey, Throw, ValueExt, Vm};

/// The slots of the cell that a proxy keeps. Both are `null` once it is revoked.
const TARGET: u32 = 0;
const HANDLER: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proxy(JsObject);

/// What a proxy had when an operation began.
#[derive(Clone, Copy)]
struct Trap {
    name: PropertyKey,
    target: JsObject,
    handler: JsObject,
    function: Option<JsObject>,
}

impl Trap {
    /// None if the handler has no such trap.
    #[inline]
    fn call(self, vm: &mut Vm, values: &[Value]) -> JsResult<Option<Value>> {
        self.function
            .map(|function| vm.call(function.value(), self.handler.value(), values))
            .transpose()
    }

    /// For the traps that take the target and a key.
    fn call_with_key(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Option<Value>> {
        let key = key.to_value(vm);
        self.call(vm, &[self.target.value(), key])
    }

    #[cold]
    fn violation(self, vm: &mut Vm, what: impl AsRef<str>) -> Throw {
        vm.type_error(format!("'{}' on proxy: {}", self.name, what.as_ref()))
    }
}

impl Proxy {
    pub fn new(vm: &mut Vm, target: JsObject, handler: JsObject) -> Proxy {
        vm.note_proxy();
        let parts = Context::new(vm, Value::UNDEFINED, 2);
        parts.set(vm, TARGET, target.value());
        parts.set(vm, HANDLER, handler.value());
        let kind = if target.value().is_callable() {
            CellKind::Function
        } else {
            CellKind::Proxy
        };
        let shape = vm.empty_shape(Traits {
            storage: Storage::Dictionary,
            ..Traits::new(kind, None)
        });
        let proxy = vm.allocate_object(shape);
        proxy.0.change_flags(0, IS_PROXY);
        if kind == CellKind::Function {
            let templates = vm.realm.proxy_templates.expect("the realm is built");
            proxy.0.store(
                function::TEMPLATE,
                templates[usize::from(target.is_constructor())],
            );
        }
        proxy.0.store(function::CONTEXT, parts.value());
        Proxy(proxy)
    }

    /// A module's namespace. `cells` has a context for each export, whose first slot is what the `get` trap gives.
    pub fn namespace(vm: &mut Vm, target: JsObject, handler: JsObject, cells: JsObject) -> Proxy {
        let proxy = Proxy::new(vm, target, handler).0;
        let parts = Context::new(vm, cells.value(), 2);
        parts.set(vm, TARGET, target.value());
        parts.set(vm, HANDLER, handler.value());
        proxy.0.store(function::CONTEXT, parts.value());
        vm.barrier(proxy.0);
        proxy.set_shape(vm.new_root_shape(*proxy.traits(vm), InlineRoom::new(0, 0), ""));
        Proxy(proxy)
    }

    /// The cell of a namespace's export, once that is initialized. This can never run a script.
    #[inline]
    pub fn export(self, vm: &mut Vm, key: PropertyKey) -> Option<Context> {
        let cell = self.parts().parent().as_object()?.own(vm, key)?.value()?;
        Context::from_value(cell).filter(|cell| !cell.get(0).is_empty())
    }

    pub fn object(self) -> JsObject {
        self.0
    }

    #[inline]
    fn parts(self) -> Context {
        Context::from_value(self.0.0.load(function::CONTEXT)).expect("a proxy keeps its parts")
    }

    /// None once it is revoked.
    #[inline]
    pub fn target(self) -> Option<JsObject> {
        self.parts().get(TARGET).as_object()
    }

    /// None once it is revoked.
    #[inline]
    pub fn handler(self) -> Option<JsObject> {
        self.parts().get(HANDLER).as_object()
    }

    pub fn revoke(self, vm: &mut Vm) {
        self.parts().set(vm, TARGET, Value::NULL);
        self.parts().set(vm, HANDLER, Value::NULL);
    }

    #[inline]
    fn trap(self, vm: &mut Vm, name: PropertyKey) -> JsResult<Trap> {
        vm.check_stack()?;
        let Some((target, handler)) = self.target().zip(self.handler()) else {
            return Err(revoked(vm, name));
        };
        let function = vm.get_method(handler.value(), name)?;
        Ok(Trap {
            name,
            target,
            handler,
            function,
        })
    }

    pub(crate) fn get_prototype_of(self, vm: &mut Vm) -> JsResult<Option<JsObject>> {
        let trap = self.trap(vm, vm.names.get_prototype_of)?;
        let Some(result) = trap.call(vm, &[trap.target.value()])? else {
            return trap.target.get_prototype_of(vm);
        };
        if !result.is_object() && !result.is_null() {
            return Err(trap.violation(vm, "trap returned neither object nor null"));
        }
        if !trap.target.is_extensible(vm)?
            && trap.target.get_prototype_of(vm)? != result.as_object()
        {
            return Err(trap.violation(
                vm,
                "proxy target is non-extensible but the trap did not return its actual prototype",
            ));
        }
        Ok(result.as_object())
    }

    pub(crate) fn set_prototype_of(
        self,
        vm: &mut Vm,
        prototype: Option<JsObject>,
    ) -> JsResult<bool> {
        let trap = self.trap(vm, vm.names.set_prototype_of)?;
        let values = [
            trap.target.value(),
            prototype.map_or(Value::NULL, JsObject::value),
        ];
        let Some(result) = trap.call(vm, &values)?.map(Value::to_boolean) else {
            return trap.target.set_prototype_of(vm, prototype);
        };
        if result
            && !trap.target.is_extensible(vm)?
            && trap.target.get_prototype_of(vm)? != prototype
        {
            return Err(trap.violation(vm, "trap returned truish for setting a new prototype on the non-extensible proxy target"));
        }
        Ok(result)
    }

    pub(crate) fn is_extensible(self, vm: &mut Vm) -> JsResult<bool> {
        let trap = self.trap(vm, vm.names.is_extensible)?;
        let result = trap.call(vm, &[trap.target.value()])?;
        let actual = trap.target.is_extensible(vm)?;
        if result.is_some_and(|result| result.to_boolean() != actual) {
            return Err(trap.violation(vm, format!("trap result does not reflect extensibility of proxy target (which is '{actual}')")));
        }
        Ok(actual)
    }

    pub(crate) fn prevent_extensions(self, vm: &mut Vm) -> JsResult<bool> {
        let trap = self.trap(vm, vm.names.prevent_extensions)?;
        let Some(result) = trap
            .call(vm, &[trap.target.value()])?
            .map(Value::to_boolean)
        else {
            return trap.target.prevent_extensions(vm);
        };
        if result && trap.target.is_extensible(vm)? {
            return Err(trap.violation(
                vm,
                "trap returned truish but the proxy target is extensible",
            ));
        }
        Ok(result)
    }
}

#[cold]
fn revoked(vm: &mut Vm, operation: impl std::fmt::Display) -> Throw {
    vm.type_error(format!(
        "Cannot perform '{operation}' on a proxy that has been revoked"
    ))
}

/// The body of every proxy that can be called.
pub(crate) fn call_proxy(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let name = if args.is_construct() {
        vm.names.construct
    } else {
        vm.names.apply
    };
    let trap = Proxy(args.callee).trap(vm, name)?;
    let target = trap.target.value();
    let Some(function) = trap.function.map(JsObject::value) else {
        return if args.is_construct() {
            vm.construct(target, args.values, args.new_target)
        } else {
            vm.call(target, args.this, args.values)
        };
    };
    let (handler, list) = (trap.handler.value(), vm.new_array(args.values).value());
    if !args.is_construct() {
        return vm.call(function, handler, &[target, args.this, list]);
    }
    match vm.call(function, handler, &[target, list, args.new_target])? {
        result if result.is_object() => Ok(result),
        _ => Err(vm.type_error("proxy [[Construct]] must return an object")),
    }
}

impl JsObject {
    #[inline]
    pub fn as_proxy(self) -> Option<Proxy> {
        self.0.has_flag(IS_PROXY).then_some(Proxy(self))
    }

    #[inline]
    pub fn is_proxy(self) -> bool {
        self.as_proxy().is_some()
    }

    /// The proxy, if this is one and its traps see `key`.
    #[inline]
    pub(crate) fn proxy_for(self, key: PropertyKey) -> Option<Proxy> {
        self.as_proxy().filter(|_| !key.is_private())
    }
}

impl Vm {
    /// All that <https://tc39.es/ecma262/#sec-getfunctionrealm> does with one realm: it throws at a revoked proxy.
    #[inline]
    pub(crate) fn check_function_realm(&mut self, function: Value) -> JsResult<()> {
        let mut next = function.as_function();
        while let Some(function) = next {
            next = match function.as_proxy() {
                Some(proxy) => Some(
                    proxy
                        .target()
                        .ok_or_else(|| revoked(self, "GetFunctionRealm"))?,
                ),
                None => function.bound_target(),
            };
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-isarray>
    #[inline]
    pub fn is_array(&mut self, value: Value) -> JsResult<bool> {
        let Some(mut object) = value.as_object() else {
            return Ok(false);
        };
        while let Some(proxy) = object.as_proxy() {
            object = proxy.target().ok_or_else(|| revoked(self, "IsArray"))?;
        }
        Ok(object.kind() == CellKind::Array)
    }
}
