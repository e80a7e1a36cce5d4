//! Array patterns, spread elements and arguments, and the checks of `for … of`.
//!
//! Where a private takes a `text`, that is the source of the iterable for a message, or `undefined`.

use hotstep_layout::Intrinsic;
use hotstep_runtime::{
    Args, JsIterator, JsObject, JsResult, Method, Original, Value, ValueExt, Vm,
};

use super::object;

pub const PRIVATES: &[Method] = &[
    Method::new("$iteratesByIndex", 1, |vm, args| {
        Ok(iterates_by_index(vm, args.get(0)).into())
    })
    .intrinsic(Intrinsic::IteratesByIndex),
    Method::new("$expectIterator", 1, |vm, args| {
        match args.get(0).is_object() {
            true => Ok(Value::UNDEFINED),
            false => Err(vm.type_error("Result of the Symbol.iterator method is not an object")),
        }
    }),
    Method::new("$expectIteratorResult", 1, |vm, args| {
        Ok(vm.expect_iterator_result(args.get(0))?.value())
    }),
    Method::new("$expectIterable", 3, |vm, args| {
        Ok(expect_method(vm, args.get(0), args.get(1), args.get(2))?.value())
    }),
    // These three serve an array pattern. Its record's `iterator` is undefined once that is done or has thrown.
    Method::script(
        "$openIterator",
        3,
        "function (iterable, method, text) {
          if (typeof method !== 'function') $expectIterable(iterable, method, text);
          const iterator = $call(method, iterable);
          if (typeof iterator !== 'object' || iterator === null) $expectIterator(iterator);
          return { iterator, next: iterator.next };
        }",
    ),
    Method::script(
        "$stepIterator",
        2,
        "function (record, reads) {
          const iterator = record.iterator;
          if (iterator === undefined) return;
          record.iterator = undefined;
          const result = $call(record.next, iterator);
          if (typeof result !== 'object' || result === null) $expectIteratorResult(result);
          if (result.done) return;
          const item = reads ? result.value : undefined;
          record.iterator = iterator;
          return item;
        }",
    ),
    // After an exception, nothing that closing throws counts.
    Method::script(
        "$finishIterator",
        2,
        "function (record, threw) {
          const iterator = record.iterator;
          if (iterator === undefined) return;
          try {
            const close = iterator.return;
            if (close !== undefined && close !== null) $expectIteratorResult($call(close, iterator));
          } catch (error) {
            if (!threw) throw error;
          }
        }",
    ),
    Method::new("$restElements", 3, rest),
    Method::new("$spread", 4, |vm, args| {
        spread(vm, args, object(args.get(3)))
    }),
    Method::new("$argumentList", 3, argument_list).intrinsic(Intrinsic::ArgumentList),
    Method::new("$applyList", 2, |vm, args| {
        crate::function::call_with_list(vm, args.this, args.get(0), args.get(1))
    })
    .intrinsic(Intrinsic::FunctionApply),
    Method::new("$constructList", 3, |vm, args| {
        let values = vm.list_from_array_like(args.get(2))?;
        vm.construct(args.get(1), &values, args.get(0))
    }),
    // The `callee` of a function whose parameters are not plain names throws, even in sloppy code.
    Method::new("$strictArguments", 1, |vm, args| {
        let values = vm.list_from_array_like(args.get(0))?;
        Ok(vm.new_arguments(None, &values).value())
    }),
];

/// Whether the iterator that `method` makes would only read `length` and the elements, and has nothing to close.
fn iterates_by_index(vm: &mut Vm, method: Value) -> bool {
    method == vm.original(Original::ArrayValues) && vm.array_iterators_are_untouched()
}

fn expect_method(vm: &mut Vm, iterable: Value, method: Value, text: Value) -> JsResult<JsObject> {
    method.as_function().ok_or_else(|| match text.as_string() {
        Some(text) => vm.type_error(format!("{text} is not iterable")),
        None => vm.not_iterable(iterable),
    })
}

/// `(record, array, start)`, where an array that is read by index has no record.
fn rest(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let rest = vm.new_array(&[]);
    if args.get(0).is_undefined() {
        let (source, start) = (
            vm.to_object(args.get(1))?,
            args.get(2).as_exact_int32().expect("it is an index"),
        );
        append_elements(vm, rest, source, start as usize)?;
    } else {
        let (record, key) = (object(args.get(0)), vm.builtin_key("iterator"));
        if let Some(object) = record.get(vm, key)?.as_object() {
            record.set(vm, key, Value::UNDEFINED)?;
            let next = record.get(vm, vm.names.next)?;
            while let Some(item) = (JsIterator { object, next }).step(vm)? {
                push(vm, rest, item)?;
            }
        }
    }
    Ok(rest.value())
}

/// An endless iterator is an error, not the end of the process.
fn push(vm: &mut Vm, array: JsObject, item: Value) -> JsResult<()> {
    const LONGEST: u32 = 1 << 26;
    if array.array_length(vm) >= LONGEST {
        return Err(vm.range_error("Invalid array length"));
    }
    array.dense_push(vm, item);
    Ok(())
}

/// The elements of an array from which they can just be copied.
fn packed_length(vm: &Vm, source: JsObject) -> Option<usize> {
    let elements = source
        .dense_elements(vm)
        .filter(|_| source.is_plain_array(vm))?;
    elements
        .iter()
        .all(|element| !element.get().is_empty())
        .then_some(elements.len())
}

/// Does what an array's iterator would, from `start` on.
fn append_elements(vm: &mut Vm, array: JsObject, source: JsObject, start: usize) -> JsResult<()> {
    if let Some(length) = packed_length(vm, source).filter(|_| array.is_plain_array(vm)) {
        array.dense_append(vm, source, start.min(length)..length);
        return Ok(());
    }
    let mut index = start as u64;
    while index < vm.length_of(source)? {
        let key = vm.integer_key(index);
        let item = source.get(vm, key)?;
        push(vm, array, item)?;
        index += 1;
    }
    Ok(())
}

/// `(iterable, method, text)`
fn spread(vm: &mut Vm, args: Args, array: JsObject) -> JsResult<Value> {
    let iterable = args.get(0);
    let method = expect_method(vm, iterable, args.get(1), args.get(2))?;
    match iterable.as_object() {
        Some(source) if iterates_by_index(vm, method.value()) => {
            append_elements(vm, array, source, 0)?
        }
        _ => vm.iterate_with(iterable, method, |vm, item| push(vm, array, item))?,
    }
    Ok(array.value())
}

/// `(iterable, method, text)`: an array for a call that follows at once, which may be the iterable itself.
fn argument_list(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let is_plain = args
        .get(0)
        .as_object()
        .is_some_and(|array| array.is_plain_array(vm));
    if is_plain && iterates_by_index(vm, args.get(1)) {
        return Ok(args.get(0));
    }
    let array = vm.new_array(&[]);
    spread(vm, args, array)
}
