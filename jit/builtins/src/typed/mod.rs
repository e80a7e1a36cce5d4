//! The typed arrays, and the `%TypedArray%` from which they inherit.
//!
//! Any conversion of an argument may resize or detach the buffer, so each method looks at the length again after the
//! last one.

mod base64;
mod buffer;
mod create;
mod data_view;
mod methods;
mod order;

use std::cell::Cell;
use std::ops::Range;

use hotstep_layout::TypedArrayKind as Kind;
use hotstep_runtime::{
    Attributes, Class, JsResult, Lazy, Method, Original, Property, Throw, TypedArray, Value, Vm,
};

use crate::array::callbacks;
use buffer::size;
pub use buffer::{require_new, to_index};
use create::construct;
pub use create::{from_list, new_like};
pub use order::{find, sort_numbers};

/// By the number of the kind.
const CONSTRUCTORS: [Method; 12] = [
    Method::new("Int8Array", 3, |vm, args| construct(vm, args, Kind::Int8)),
    Method::new("Uint8Array", 3, |vm, args| construct(vm, args, Kind::Uint8)),
    Method::new("Uint8ClampedArray", 3, |vm, args| {
        construct(vm, args, Kind::Uint8Clamped)
    }),
    Method::new("Int16Array", 3, |vm, args| construct(vm, args, Kind::Int16)),
    Method::new("Uint16Array", 3, |vm, args| {
        construct(vm, args, Kind::Uint16)
    }),
    Method::new("Int32Array", 3, |vm, args| construct(vm, args, Kind::Int32)),
    Method::new("Uint32Array", 3, |vm, args| {
        construct(vm, args, Kind::Uint32)
    }),
    Method::new("Float32Array", 3, |vm, args| {
        construct(vm, args, Kind::Float32)
    }),
    Method::new("Float64Array", 3, |vm, args| {
        construct(vm, args, Kind::Float64)
    }),
    Method::new("Float16Array", 3, |vm, args| {
        construct(vm, args, Kind::Float16)
    }),
    Method::new("BigInt64Array", 3, |vm, args| {
        construct(vm, args, Kind::BigInt64)
    }),
    Method::new("BigUint64Array", 3, |vm, args| {
        construct(vm, args, Kind::BigUint64)
    }),
];

const RARE_KINDS: Lazy = Lazy::new(|vm| {
    for kind in [Kind::Float16, Kind::BigInt64, Kind::BigUint64] {
        install_kind(vm, kind);
    }
})
.globals(&["Float16Array", "BigInt64Array", "BigUint64Array"])
.classes(&[
    Class::Float16Array,
    Class::BigInt64Array,
    Class::BigUint64Array,
]);

const GETTERS: &[Method] = &[
    Method::getter("buffer", |vm, args| {
        Ok(expect_any(vm, args.this)?.buffer().object().value())
    }),
    Method::getter("byteLength", |vm, args| {
        Ok(size(expect_any(vm, args.this)?.bytes().len()))
    }),
    Method::getter("byteOffset", |vm, args| {
        let array = expect_any(vm, args.this)?;
        Ok(size(if array.is_out_of_bounds() {
            0
        } else {
            array.byte_offset()
        }))
    }),
    Method::getter("length", |vm, args| {
        Ok(size(expect_any(vm, args.this)?.len()))
    }),
    Method::getter("[Symbol.toStringTag]", |vm, args| {
        Ok(
            TypedArray::from_value(vm, args.this).map_or(Value::UNDEFINED, |array| {
                vm.atom(name(array.kind())).value()
            }),
        )
    }),
];

/// After `Array`, whose `toString` typed arrays share.
pub fn install(vm: &mut Vm) {
    buffer::install(vm);
    vm.define_lazy(data_view::LAZY);
    let abstract_constructor = Method::new("TypedArray", 0, |vm, _| {
        Err(vm.type_error("Abstract class TypedArray not directly constructable"))
    });
    vm.define_hidden_class(
        Class::TypedArray,
        abstract_constructor,
        create::STATICS,
        GETTERS,
    );
    let prototype = vm.prototype(Class::TypedArray);
    for methods in [
        crate::iterator::array::TYPED_METHODS,
        methods::METHODS,
        callbacks::TYPED_METHODS,
    ] {
        vm.define_methods(prototype, methods);
    }
    vm.define_alias(prototype, "[Symbol.iterator]", "values");
    vm.define_lazy_privates(methods::PRIVATES);
    let sort = vm.key("sort");
    let sort = vm.peek(prototype, sort).expect("it was just defined");
    vm.define_private("$typedSort", sort);
    let to_string = vm
        .peek(vm.prototype(Class::Array), vm.names.to_string)
        .expect("arrays are installed");
    prototype.define(vm, vm.names.to_string, to_string, Attributes::HIDDEN);
    let length = prototype
        .own(vm, vm.names.length)
        .and_then(Property::accessors)
        .expect("it was just defined");
    vm.set_original(Original::TypedArrayLength, length.getter);

    for kind in Kind::IN_CODE {
        install_kind(vm, kind);
    }
    vm.define_lazy(RARE_KINDS);
    base64::install(vm);
}

fn install_kind(vm: &mut Vm, kind: Kind) {
    let class = Class::of_typed_array(kind);
    let function = vm.define_class(class, CONSTRUCTORS[kind as usize], &[], &[]);
    function
        .set_prototype_of(vm, vm.constructor(Class::TypedArray))
        .expect("a function is ordinary");
    for holder in [function, vm.prototype(class)] {
        vm.define_constants(
            holder,
            &[("BYTES_PER_ELEMENT", f64::from(1 << kind.size_log2()))],
        );
    }
}

/// That of the constructor.
pub fn name(kind: Kind) -> &'static str {
    CONSTRUCTORS[kind as usize].name()
}

/// A typed array, even if it is out of bounds.
#[inline]
fn expect_any(vm: &mut Vm, value: Value) -> JsResult<TypedArray> {
    TypedArray::from_value(vm, value).ok_or_else(|| vm.type_error("this is not a typed array."))
}

/// <https://tc39.es/ecma262/#sec-validatetypedarray>
#[inline]
pub fn expect(vm: &mut Vm, value: Value) -> JsResult<TypedArray> {
    let array = expect_any(vm, value)?;
    length_in_bounds(vm, array)?;
    Ok(array)
}

#[inline]
fn length_in_bounds(vm: &mut Vm, array: TypedArray) -> JsResult<usize> {
    if array.is_out_of_bounds() {
        Err(out_of_bounds(vm))
    } else {
        Ok(array.len())
    }
}

#[cold]
fn out_of_bounds(vm: &mut Vm) -> Throw {
    vm.type_error("Cannot perform this operation on a detached or out-of-bounds ArrayBuffer")
}

fn bytes_of(array: TypedArray, range: Range<usize>) -> &'static [Cell<u8>] {
    let shift = array.kind().size_log2();
    &array.bytes()[range.start << shift..range.end << shift]
}

/// The bits of every element.
fn elements(array: TypedArray) -> impl Iterator<Item = u64> {
    (0..array.len()).map(move |index| array.bits(index).expect("it is within the length"))
}
