//! The iterator protocol, for builtins written in Rust: <https://tc39.es/ecma262/#sec-operations-on-iterator-objects>.

use hotstep_layout::{CellKind, ShapeId, Value};

use crate::{Class, JsObject, JsResult, Original, Rooted, Throw, ValueExt, Vm};

/// Does what a builtin iterator's `next` does, without an object for the result.
pub type NativeStep = fn(&mut Vm, JsObject) -> JsResult<Option<Value>>;

/// Each with the `next` that it stands for, and the shape of the iterators that it takes.
pub(crate) type NativeSteps = Vec<(Value, ShapeId, NativeStep)>;

/// An iterator, with the `next` that it had at the start.
#[derive(Clone, Copy, Debug)]
pub struct JsIterator {
    pub object: JsObject,
    pub next: Value,
}

impl JsIterator {
    /// <https://tc39.es/ecma262/#sec-getiteratordirect>
    pub fn direct(vm: &mut Vm, object: JsObject) -> JsResult<JsIterator> {
        let next = object.get(vm, vm.names.next)?;
        Ok(JsIterator { object, next })
    }

    /// The next value; none when it is done. An iterator that throws here is not to be closed.
    pub fn step(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let is_known = |known: &&(_, _, _)| (known.0, known.1) == (self.next, self.object.shape());
        if let Some(&(_, _, step)) = vm.native_steps.iter().find(is_known) {
            return step(vm, self.object);
        }
        let result = vm.call(self.next, self.object.value(), &[])?;
        let result = vm.expect_iterator_result(result)?;
        if result.get(vm, vm.names.done)?.to_boolean() {
            return Ok(None);
        }
        result.get(vm, vm.names.value).map(Some)
    }

    /// Leaves the iterator before it is done.
    pub fn close(self, vm: &mut Vm) -> JsResult<()> {
        if let Some(result) = self.call_return(vm)? {
            vm.expect_iterator_result(result)?;
        }
        Ok(())
    }

    /// Leaves the iterator because of the pending exception, which stays pending whatever `return` does.
    #[cold]
    pub fn close_after(self, vm: &mut Vm, _: Throw) -> Throw {
        let exception = vm.take_exception();
        _ = self.call_return(vm);
        vm.throw(exception)
    }

    fn call_return(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let method = vm.get_method(self.object.value(), vm.names.return_)?;
        method
            .map(|method| vm.call(method.value(), self.object.value(), &[]))
            .transpose()
    }
}

impl Vm {
    /// Has [`JsIterator::step`] call `step` in place of `next`, for iterators that have the shape of `model`.
    pub fn define_native_step(&mut self, next: Value, model: JsObject, step: NativeStep) {
        self.pin(next);
        self.pin(model.value());
        self.native_steps.push((next, model.shape(), step));
    }

    fn iterator_method(&mut self, iterable: Value) -> JsResult<JsObject> {
        let method = if iterable.is_nullish() {
            iterable
        } else {
            self.get_property(iterable, self.symbols.iterator)?
        };
        method
            .as_function()
            .ok_or_else(|| self.not_iterable(iterable))
    }

    #[cold]
    pub fn not_iterable(&mut self, value: Value) -> Throw {
        let mut subject = self.type_of(value).to_string();
        if !value.is_object() && !value.is_undefined() && !value.is_symbol() {
            subject = format!("{subject} {}", self.describe(value));
        }
        self.type_error(format!(
            "{subject} is not iterable (cannot read property Symbol(Symbol.iterator))"
        ))
    }

    pub fn iterator_from_method(
        &mut self,
        iterable: Value,
        method: JsObject,
    ) -> JsResult<JsIterator> {
        match self.call(method.value(), iterable, &[])?.as_object() {
            Some(object) => JsIterator::direct(self, object),
            None => Err(self.type_error("Result of the Symbol.iterator method is not an object")),
        }
    }

    #[inline]
    pub fn expect_iterator_result(&mut self, result: Value) -> JsResult<JsObject> {
        result.as_object().ok_or_else(|| {
            let result = self.describe(result);
            self.type_error(format!("Iterator result {result} is not an object"))
        })
    }

    /// Calls `visit` with each item. If that throws, the iterator is closed.
    pub fn iterate(
        &mut self,
        iterable: Value,
        visit: impl FnMut(&mut Vm, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let method = self.iterator_method(iterable)?;
        self.iterate_with(iterable, method, visit)
    }

    /// As [`Vm::iterate`], for a caller that has read `iterable[Symbol.iterator]`.
    pub fn iterate_with(
        &mut self,
        iterable: Value,
        method: JsObject,
        mut visit: impl FnMut(&mut Vm, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        if let Some(array) = iterable.as_kind(CellKind::Array)
            && method.value() == self.original(Original::ArrayValues)
            && self.array_iterators_are_untouched()
        {
            let mut index = 0;
            while index < array.array_length(self) {
                let item = array.get_index(self, index)?;
                visit(self, item)?;
                index += 1;
                self.poll();
            }
            return Ok(());
        }
        let iterator = self.iterator_from_method(iterable, method)?;
        while let Some(item) = iterator.step(self)? {
            visit(self, item).map_err(|throw| iterator.close_after(self, throw))?;
            self.poll();
        }
        Ok(())
    }

    /// All the items.
    pub fn list_from_iterable(&mut self, iterable: Value) -> JsResult<Rooted> {
        let mut items = self.list();
        self.iterate(iterable, |_, item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Whether the iterators of arrays have their original `next`, and no `return`. Runs no script.
    pub fn array_iterators_are_untouched(&mut self) -> bool {
        let prototype = self.class_prototype(Class::ArrayIterator);
        self.peek(prototype, self.names.next) == Some(self.original(Original::ArrayIteratorNext))
            && !self.has_indexed_prototypes()
            && prototype.lookup(self, self.names.return_).is_none()
    }

    /// `{ value, done }`
    #[inline]
    pub fn iterator_result(&mut self, value: Value, done: bool) -> Value {
        self.new_object_with(self.realm.iterator_result_shape, &[value, done.into()])
            .value()
    }
}
