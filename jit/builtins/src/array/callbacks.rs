//! The methods of arrays and typed arrays that call back. They are JavaScript, so that the optimizer inlines them.
//!
//! Each is a prologue, which sets `object` and `length`, and a body that both families share. Results are built in a
//! list: an array without a prototype, in which a plain assignment can meet no setter.

use hotstep_layout::Intrinsic;
use hotstep_runtime::{Args, JsObject, JsResult, Method, Value, ValueExt, Vm};

use crate::object::require_coercible;
use crate::typed;

macro_rules! array_prologue {
    ($name:literal) => {
        concat!(
            "const object = typeof this === 'object' && this !== null ? this : $toObject(this, '",
            $name,
            "');\n",
            "let length = object.length;\n",
            "if (typeof length !== 'number' || (length | 0) !== length || length <= 0) length = $toLength(length);\n",
            "const typed = false;\n",
        )
    };
}

macro_rules! typed_prologue {
    ($name:literal) => {
        "const object = this, length = $typedLength(object), typed = true;\n"
    };
}

macro_rules! with_callback {
    ($prologue:ident, $name:literal, $second:literal) => {
        with_callback!($prologue, $name, $second, $name)
    };
    ($prologue:ident, $name:literal, $second:literal, $file:literal $(, $setting:literal)?) => {
        Method::script(
            $name,
            1,
            concat!(
                "function (callback, ",
                $second,
                ") {\n",
                $prologue!($name),
                "if (typeof callback !== 'function') $expectFunction(callback);\n",
                $("const ", $setting, ";\n",)?
                include_str!(concat!("js/", $file, ".js")),
                "}",
            ),
        )
    };
}

macro_rules! sorting {
    ($name:literal, $prologue:expr) => {
        Method::script(
            $name,
            1,
            concat!(
                "function (compare) {\n",
                "if (compare !== void 0 && typeof compare !== 'function')\n",
                "  $throwTypeError('The comparison function must be either a function or undefined: ', compare);\n",
                $prologue,
                include_str!("js/sort.js"),
                "}",
            ),
        )
    };
}

macro_rules! methods {
    ($prologue:ident) => {
        &[
            with_callback!($prologue, "forEach", "receiver", "for_each"),
            with_callback!($prologue, "filter", "receiver"),
            with_callback!($prologue, "map", "receiver"),
            with_callback!($prologue, "every", "receiver"),
            with_callback!($prologue, "some", "receiver"),
            with_callback!($prologue, "reduce", "initial"),
            with_callback!($prologue, "reduceRight", "initial", "reduce_right"),
            with_callback!($prologue, "find", "receiver", "find", "givesIndex = false"),
            with_callback!(
                $prologue,
                "findIndex",
                "receiver",
                "find",
                "givesIndex = true"
            ),
            with_callback!(
                $prologue,
                "findLast",
                "receiver",
                "find_last",
                "givesIndex = false"
            ),
            with_callback!(
                $prologue,
                "findLastIndex",
                "receiver",
                "find_last",
                "givesIndex = true"
            ),
            sorting!("sort", $prologue!("sort")),
        ]
    };
}

pub const ARRAY_METHODS: &[Method] = methods!(array_prologue);
/// It calls nothing back, but is so small that a call would cost more than its work.
pub const ARRAY_AT: Method = Method::script(
    "at",
    1,
    concat!(
        "function (index) {\n",
        array_prologue!("at"),
        include_str!("js/at.js"),
        "}"
    ),
);
pub const ARRAY_TO_SORTED: &[Method] = &[sorting!(
    "toSorted",
    "const object = $copyOf($toObject(this, 'toSorted')), length = object.length, typed = false;\n"
)];
pub const TYPED_METHODS: &[Method] = methods!(typed_prologue);

pub const PRIVATES: &[Method] = &[
    Method::new("$call", 2, |vm, args| {
        vm.call(args.get(0), args.get(1), args.rest(2))
    })
    .intrinsic(Intrinsic::Call),
    Method::new("$toObject", 2, to_object),
    Method::new("$toLength", 1, |vm, args| {
        Ok(Value::natural(vm.to_length(args.get(0))?))
    }),
    Method::new("$typedLength", 1, |vm, args| {
        Ok(Value::int32(typed::expect(vm, args.get(0))?.len() as i32))
    }),
    Method::new("$expectFunction", 1, |vm, args| {
        Ok(vm.expect_function(args.get(0))?.value())
    }),
    Method::new("$throwTypeError", 1, throw_type_error),
    Method::new("$copyOf", 1, |vm, args| {
        let source = super::like::ArrayLike::of(vm, list(args.get(0)))?;
        super::copies::copy_of(vm, source)
    }),
    Method::new("$lastHole", 3, last_hole),
    Method::new("$newList", 1, new_list),
    Method::new("$finishList", 1, |vm, args| {
        Ok(list(args.get(0)).finish_list(vm).value())
    }),
    Method::new("$newTyped", 2, new_typed),
    Method::new("$typedFromList", 2, typed::from_list),
    Method::new("$sortNumbers", 1, typed::sort_numbers),
    Method::new("$sortStrings", 1, sort_strings),
    Method::script("$mergeSort", 3, include_str!("js/merge_sort.js")),
];

fn list(value: Value) -> JsObject {
    value.as_object().expect("a builtin passes a list")
}

fn to_object(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let name = vm.to_string(args.get(1))?;
    require_coercible(vm, args.get(0), format_args!("Array.prototype.{name}"))?;
    Ok(vm.to_object(args.get(0))?.value())
}

/// `$throwTypeError(message)`, or with a value that ends the message.
fn throw_type_error(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let message = vm.to_string(args.get(0))?;
    let culprit = args.values.get(1).map(|&value| vm.describe(value));
    Err(vm.type_error(format!("{message}{}", culprit.unwrap_or_default())))
}

/// `$lastHole(object, hole, last)`: how far the holes go that follow one, towards `last`.
///
/// The methods ask only if they are longer than a new dense array gets. So in other programs the call never runs, and
/// their index stays a plain counter for the optimizer.
fn last_hole(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let [hole, last] = [1, 2].map(|it| args.get(it).as_number().expect("it is a position") as u64);
    let (backward, most) = (last < hole, last.abs_diff(hole));
    let step = |count| if backward { hole - count } else { hole + count };
    let holes = list(args.get(0)).holes_from(vm, step(1), backward, most);
    Ok(Value::number(step(holes) as f64))
}

fn new_list(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let length = match args.get(0).as_int32() {
        Some(length @ 0..) => length as u32,
        _ => {
            let length = vm.to_number(args.get(0))?;
            vm.check_array_length(length)?
        }
    };
    Ok(vm.new_list(length).value())
}

/// `$newTyped(model, length)`
fn new_typed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (model, length) = (typed::expect(vm, args.get(0))?, vm.to_length(args.get(1))?);
    Ok(typed::new_like(vm, model, length)?.object().value())
}

/// The default order of `sort`. Each item's text is taken once.
fn sort_strings(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let items = list(args.get(0));
    let length = items.array_length(vm);
    if length < 2 {
        return Ok(items.value());
    }
    let mut texts = vm.list();
    let mut keyed = Vec::with_capacity(length as usize);
    for index in 0..length {
        let item = items.get_index(vm, index)?;
        texts.push(vm.to_string(item)?);
    }
    // No script runs from here on, so the units stay where the rooted strings have them.
    keyed.extend(texts.iter().map(|text| text.units(vm)).zip(0..));
    keyed.sort_by_key(|&(units, _)| units);
    let sorted = vm.new_list(0);
    for (_, index) in keyed {
        let item = items.get_index(vm, index)?;
        sorted.dense_push(vm, item);
    }
    Ok(sorted.value())
}
