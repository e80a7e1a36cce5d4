//! Calling and constructing from Rust, and bound functions.

use hotstep_layout::Value;

use crate::{Activity, Body, JsObject, JsResult, PropertyKey, Throw, Tuple, ValueExt, Vm};

/// It is passed by reference: a copy would be made with wide loads of what was just stored in words, which stalls the CPU.
pub type Args<'a> = &'a Invocation<'a>;

/// What a function is called with.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub callee: JsObject,
    /// A native that is constructed makes its own object, and must ignore this.
    pub this: Value,
    /// `undefined` in a plain call.
    pub new_target: Value,
    /// They must be where the collector sees them: on the stack, in a cell or in a rooted list.
    pub values: &'a [Value],
}

impl<'a> Invocation<'a> {
    /// `undefined` past the end.
    #[inline]
    pub fn get(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `start` on.
    #[inline]
    pub fn rest(&self, start: usize) -> &'a [Value] {
        self.values.get(start..).unwrap_or_default()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn is_construct(&self) -> bool {
        !self.new_target.is_undefined()
    }
}

impl Vm {
    /// Throws a `TypeError` if `callee` is no function.
    pub fn call(&mut self, callee: Value, this: Value, values: &[Value]) -> JsResult<Value> {
        let callee = self.expect_function(callee)?;
        self.invoke(&Invocation {
            callee,
            this,
            new_target: Value::UNDEFINED,
            values,
        })
    }

    /// `new callee(...values)`. `new_target` is a constructor, usually `callee` itself.
    pub fn construct(
        &mut self,
        callee: Value,
        values: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        let constructors = callee
            .as_function()
            .filter(|callee| callee.is_constructor())
            .zip(new_target.as_function());
        let Some((callee, target)) = constructors else {
            return Err(self.not_constructor(callee));
        };
        let this = if callee.template().takes_receiver() {
            self.create_this(target)?.value()
        } else {
            Value::UNDEFINED
        };
        let result = self.invoke(&Invocation {
            callee,
            this,
            new_target,
            values,
        })?;
        Ok(if result.is_object() { result } else { this })
    }

    #[inline(always)]
    fn invoke(&mut self, args: Args) -> JsResult<Value> {
        self.check_stack()?;
        match args.callee.template().body {
            Body::Native(native) => self.call_native(native, args),
            Body::Script(_) => self.during(Activity::SCRIPT, |vm| vm.executor().call(vm, args)),
        }
    }

    /// <https://tc39.es/ecma262/#sec-getmethod>
    #[inline]
    pub fn get_method(&mut self, base: Value, key: PropertyKey) -> JsResult<Option<JsObject>> {
        let method = self.get_property(base, key)?;
        (!method.is_nullish())
            .then(|| self.expect_function(method))
            .transpose()
    }

    #[inline]
    pub fn expect_function(&mut self, value: Value) -> JsResult<JsObject> {
        value.as_function().ok_or_else(|| self.not_function(value))
    }

    #[cold]
    fn not_function(&mut self, value: Value) -> Throw {
        let (kind, described) = (self.type_of(value), self.describe(value));
        let subject = match value.cell_kind() {
            Some(_) if value.is_string() => format!("string \"{described}\""),
            None if !value.is_undefined() => format!("{kind} {described}"),
            _ => kind.to_string(),
        };
        self.type_error(format!("{subject} is not a function"))
    }

    #[cold]
    fn not_constructor(&mut self, value: Value) -> Throw {
        let described = self.describe(value);
        self.type_error(format!("{described} is not a constructor"))
    }

    /// A function that calls `target` with `this` and the leading `values`. The caller defines `length` and `name`.
    pub fn new_bound_function(
        &mut self,
        target: JsObject,
        this: Value,
        values: &[Value],
    ) -> JsResult<JsObject> {
        let prototype = target.get_prototype_of(self)?;
        let bound = if values.is_empty() {
            Tuple::new(self, &[target.value(), this])
        } else {
            let mut bound = self.list();
            bound.extend([target.value(), this].iter().chain(values).copied());
            Tuple::new(self, &bound)
        };
        let templates = self.realm.bound_templates.expect("the realm is built");
        let function = self.new_closure(
            templates[usize::from(target.is_constructor())],
            bound.value(),
        );
        function.0.change_flags(0, IS_BOUND);
        function.set_prototype_of(self, prototype)?;
        Ok(function)
    }
}

/// Flag of a function: its context is a tuple of the target, `this` and the leading arguments.
const IS_BOUND: u8 = 8;

impl JsObject {
    /// What a bound function calls.
    #[inline]
    pub fn bound_target(self) -> Option<JsObject> {
        if self.0.has_flag(IS_BOUND) {
            Tuple::from_value(self.context())?.items()[0].as_function()
        } else {
            None
        }
    }
}

pub(crate) fn call_bound(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let bound = Tuple::from_value(args.callee.context())
        .expect("a bound function keeps a tuple")
        .items();
    let (target, this, leading) = (bound[0], bound[1], &bound[2..]);
    let mut joined;
    let values = if leading.is_empty() {
        args.values
    } else {
        joined = vm.list();
        joined.extend(leading.iter().chain(args.values).copied());
        &joined
    };
    if args.is_construct() {
        vm.construct(
            target,
            values,
            if args.new_target == args.callee.value() {
                target
            } else {
                args.new_target
            },
        )
    } else {
        vm.call(target, this, values)
    }
}
