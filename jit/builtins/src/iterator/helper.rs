//! The iterators that `map`, `filter`, `take`, `drop`, `flatMap` and `Iterator.concat` return.
//!
//! The specification makes each a generator. Each yields in one place, so a few fields are all the state it needs.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, JsIterator, JsObject, JsResult, Lazy, MAX_SAFE_INTEGER, Method, Tuple, Value,
    ValueExt, Vm,
};

use super::{call_back, callback, expect_object, flattenable, incompatible, this_with};

// The fields of a helper.
const OPERATION: u32 = 0;
const STATE: u32 = 1;
/// The callback; how many are left to take or drop; or a tuple of the iterables to concatenate, each with its method.
const ARGUMENT: u32 = 2;
const COUNT: u32 = 3;
/// Each of these two is an iterator or empty, and is followed by its `next`.
const SOURCE: u32 = 4;
const INNER: u32 = 6;

#[derive(Clone, Copy)]
enum Operation {
    Map,
    Filter,
    Take,
    Drop,
    FlatMap,
    Concat,
}

type Step = fn(Helper, &mut Vm) -> JsResult<Option<Value>>;

/// By [`Operation`].
const STEPS: [Step; 6] = [
    Helper::map,
    Helper::filter,
    Helper::take,
    Helper::drop,
    Helper::flat_map,
    Helper::concat,
];

const UNSTARTED: Value = Value::EMPTY;
const SUSPENDED: Value = Value::int32(1);
const RUNNING: Value = Value::int32(2);
const DONE: Value = Value::int32(3);

pub const LAZY: Lazy = Lazy::new(install).classes(&[Class::IteratorHelper]);

pub const ITERATOR_METHODS: &[Method] = &[
    Method::new("map", 1, |vm, args| {
        create(vm, args, Operation::Map, callback)
    }),
    Method::new("filter", 1, |vm, args| {
        create(vm, args, Operation::Filter, callback)
    }),
    Method::new("take", 1, |vm, args| {
        create(vm, args, Operation::Take, limit)
    }),
    Method::new("drop", 1, |vm, args| {
        create(vm, args, Operation::Drop, limit)
    }),
    Method::new("flatMap", 1, |vm, args| {
        create(vm, args, Operation::FlatMap, callback)
    }),
];

const METHODS: &[Method] = &[
    Method::new("next", 0, |vm, args| {
        let item = this_helper(vm, args)?.step(vm)?;
        Ok(vm.iterator_result(item.unwrap_or(Value::UNDEFINED), item.is_none()))
    }),
    Method::new("return", 0, |vm, args| {
        this_helper(vm, args)?.close(vm)?;
        Ok(vm.iterator_result(Value::UNDEFINED, true))
    }),
];

fn install(vm: &mut Vm) {
    let prototype = vm.prototype(Class::IteratorHelper);
    vm.define_methods(prototype, METHODS);
    vm.define_tag(prototype, "Iterator Helper");
    let next = vm
        .peek(prototype, vm.names.next)
        .expect("it was just defined");
    let model = vm.new_object_of(CellKind::IteratorHelper, Some(prototype));
    vm.define_native_step(next, model, |vm, object| Helper(object).step(vm));
}

fn this_helper(vm: &mut Vm, args: Args) -> JsResult<Helper> {
    let helper = args.this.as_kind(CellKind::IteratorHelper).map(Helper);
    helper.ok_or_else(|| {
        incompatible(
            vm,
            "Iterator Helper",
            &args.callee.template().name,
            args.this,
        )
    })
}

fn limit(vm: &mut Vm, value: Value) -> JsResult<Value> {
    let limit = vm.to_number(value)?.trunc();
    if (0.0..=MAX_SAFE_INTEGER as f64).contains(&limit) || limit == f64::INFINITY {
        return Ok(Value::number(limit));
    }
    let value = vm.describe(value);
    let rule = if limit > 0.0 {
        "is too large"
    } else {
        "must be positive"
    };
    Err(vm.range_error(format!("{value} {rule}")))
}

fn create(
    vm: &mut Vm,
    args: Args,
    operation: Operation,
    check: fn(&mut Vm, Value) -> JsResult<Value>,
) -> JsResult<Value> {
    let (source, argument) = this_with(vm, args, check)?;
    let helper = Helper::new(vm, operation, argument);
    helper.keep(vm, SOURCE, source);
    Ok(helper.0.value())
}

pub fn concat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut parts = vm.list();
    for &iterable in args.values {
        expect_object(vm, iterable, "Iterator.concat")?;
        let Some(method) = vm.get_method(iterable, vm.symbols.iterator)? else {
            let iterable = vm.describe(iterable);
            return Err(vm.type_error(format!("{iterable} is not iterable")));
        };
        parts.extend([iterable, method.value()]);
    }
    let parts = Tuple::new(vm, &parts);
    Ok(Helper::new(vm, Operation::Concat, parts.value()).0.value())
}

#[derive(Clone, Copy)]
struct Helper(JsObject);

impl Helper {
    fn new(vm: &mut Vm, operation: Operation, argument: Value) -> Helper {
        let prototype = vm.class_prototype(Class::IteratorHelper);
        let object = vm.new_object_of(CellKind::IteratorHelper, Some(prototype));
        object.set_field(vm, OPERATION, Value::int32(operation as i32));
        object.set_field(vm, ARGUMENT, argument);
        object.set_field(vm, COUNT, Value::int32(0));
        Helper(object)
    }

    #[inline]
    fn number(self, field: u32) -> f64 {
        self.0
            .field(field)
            .as_number()
            .expect("the field is a number")
    }

    /// Adds `step` to a field, and returns what that held.
    #[inline]
    fn advance(self, vm: &mut Vm, field: u32, step: f64) -> f64 {
        let before = self.number(field);
        self.0.set_field(vm, field, Value::number(before + step));
        before
    }

    fn keep(self, vm: &mut Vm, field: u32, iterator: JsIterator) {
        self.0.set_field(vm, field, iterator.object.value());
        self.0.set_field(vm, field + 1, iterator.next);
    }

    #[inline]
    fn iterator(self, field: u32) -> Option<JsIterator> {
        let (object, next) = (self.0.field(field).as_object()?, self.0.field(field + 1));
        Some(JsIterator { object, next })
    }

    #[inline]
    fn source(self) -> JsIterator {
        self.iterator(SOURCE).expect("the operation has a source")
    }

    /// Whether there is anything left to do.
    #[inline]
    fn resume(self, vm: &mut Vm) -> JsResult<bool> {
        match self.0.field(STATE) {
            RUNNING => Err(vm.type_error("Generator is already running")),
            state => Ok(state != DONE),
        }
    }

    fn step(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        if !self.resume(vm)? {
            return Ok(None);
        }
        vm.check_stack()?;
        self.0.set_field(vm, STATE, RUNNING);
        let item = STEPS[self.number(OPERATION) as usize](self, vm);
        let state = if matches!(item, Ok(Some(_))) {
            SUSPENDED
        } else {
            DONE
        };
        self.0.set_field(vm, STATE, state);
        item
    }

    fn close(self, vm: &mut Vm) -> JsResult<()> {
        if !self.resume(vm)? {
            return Ok(());
        }
        let state = if self.0.field(STATE) == UNSTARTED {
            DONE
        } else {
            RUNNING
        };
        self.0.set_field(vm, STATE, state);
        let inner = self.iterator(INNER).map_or(Ok(()), |inner| inner.close(vm));
        let outcome = match (self.iterator(SOURCE), inner) {
            (Some(source), Ok(())) => source.close(vm),
            (Some(source), Err(throw)) => Err(source.close_after(vm, throw)),
            (None, inner) => inner,
        };
        self.0.set_field(vm, STATE, DONE);
        outcome
    }

    /// The source's next item, and what the callback makes of it.
    #[inline]
    fn next_with_result(self, vm: &mut Vm) -> JsResult<Option<(Value, Value)>> {
        let Some(item) = self.source().step(vm)? else {
            return Ok(None);
        };
        let count = Value::number(self.advance(vm, COUNT, 1.0));
        let result = call_back(vm, self.source(), self.0.field(ARGUMENT), &[item, count])?;
        Ok(Some((item, result)))
    }

    fn map(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        Ok(self.next_with_result(vm)?.map(|(_, result)| result))
    }

    fn filter(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        while let Some((item, result)) = self.next_with_result(vm)? {
            if result.to_boolean() {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    fn take(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        if self.advance(vm, ARGUMENT, -1.0) == 0.0 {
            return self.source().close(vm).map(|()| None);
        }
        self.source().step(vm)
    }

    fn drop(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let source = self.source();
        while self.number(ARGUMENT) > 0.0 {
            self.advance(vm, ARGUMENT, -1.0);
            // The value of what is dropped is not read.
            let result = vm.call(source.next, source.object.value(), &[])?;
            let result = vm.expect_iterator_result(result)?;
            if result.get(vm, vm.names.done)?.to_boolean() {
                return Ok(None);
            }
        }
        source.step(vm)
    }

    fn next_inner(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        self.iterator(INNER)
            .map_or(Ok(None), |inner| inner.step(vm))
    }

    fn flat_map(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        const NAME: &str = "Iterator.prototype.flatMap";
        loop {
            let item = self.next_inner(vm);
            if let Some(item) = item.map_err(|throw| self.source().close_after(vm, throw))? {
                return Ok(Some(item));
            }
            let Some((_, mapped)) = self.next_with_result(vm)? else {
                return Ok(None);
            };
            let inner = expect_object(vm, mapped, NAME)
                .and_then(|_| flattenable(vm, mapped, NAME))
                .map_err(|throw| self.source().close_after(vm, throw))?;
            self.keep(vm, INNER, inner);
        }
    }

    fn concat(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let parts = Tuple::from_value(self.0.field(ARGUMENT)).expect("the argument is a tuple");
        loop {
            if let Some(item) = self.next_inner(vm)? {
                return Ok(Some(item));
            }
            let start = self.advance(vm, COUNT, 2.0) as usize;
            let [iterable, method, ..] = parts.items()[start..] else {
                return Ok(None);
            };
            let method = vm.expect_function(method)?;
            let inner = vm.iterator_from_method(iterable, method)?;
            self.keep(vm, INNER, inner);
        }
    }
}
