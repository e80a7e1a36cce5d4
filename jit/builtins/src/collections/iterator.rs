//! Going through a `Map` or a `Set`: their iterators and `forEach`, which read the table's list from JavaScript.
//!
//! Each class has its own copy of the sources, and so its own feedback.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, Cursor, JsObject, JsResult, Method, OrderedTable, Original, Rooted, Value,
    ValueExt, Vm,
};

use super::this_table;
use crate::iterator::model::{Model, slot};
use crate::iterator::{Yields, incompatible};

macro_rules! model {
    ($class:ident, $original:ident, $name:literal, $width:literal) => {
        Model {
            class: Class::$class,
            tag: concat!($name, " Iterator"),
            original: Original::$original,
            slots: &[
                concat!("$entriesOf", $name),
                concat!("$positionIn", $name),
                concat!("$yieldsOf", $name),
            ],
            next: concat!(
                "function () {\n",
                concat!(
                    "const width = ",
                    $width,
                    ", yields = this[$yieldsOf",
                    $name,
                    "];\n"
                ),
                concat!(
                    "let entries = this[$entriesOf",
                    $name,
                    "], position = this[$positionIn",
                    $name,
                    "];\n"
                ),
                "const before = entries;\n",
                include_str!("js/next.js"),
                concat!(
                    "if (entries !== before) this[$entriesOf",
                    $name,
                    "] = entries;\n"
                ),
                concat!("this[$positionIn", $name, "] = position;\n"),
                "return { value: value, done: done };\n}",
            ),
        }
    };
}

macro_rules! for_each {
    ($name:literal, $width:literal) => {
        Method::script(
            "forEach",
            1,
            concat!(
                "function (callback, receiver) {\n",
                concat!(
                    "const width = ",
                    $width,
                    ";\nlet entries = $lend",
                    $name,
                    "(this);\n"
                ),
                include_str!("js/for_each.js"),
                "}",
            ),
        )
    };
}

const MAP: Model = model!(MapIterator, MapIteratorModel, "Map", 2);
const SET: Model = model!(SetIterator, SetIteratorModel, "Set", 1);

pub const MAP_FOR_EACH: Method = for_each!("Map", 2);
pub const SET_FOR_EACH: Method = for_each!("Set", 1);

const PRIVATES: &[Method] = &[
    Method::new("$lendMap", 1, |vm, args| {
        lend(vm, args.get(0), CellKind::Map)
    }),
    Method::new("$lendSet", 1, |vm, args| {
        lend(vm, args.get(0), CellKind::Set)
    }),
    Method::new("$movedEntries", 1, |_, args| {
        Ok(moved(args.get(0), Value::int32(0))
            .map_or(Value::UNDEFINED, |cursor| cursor.list.value()))
    }),
    Method::new("$movedPosition", 2, |_, args| {
        Ok(Value::int32(
            moved(args.get(0), args.get(1)).map_or(0, |cursor| cursor.position as i32),
        ))
    }),
];

pub fn install(vm: &mut Vm, kind: CellKind) {
    vm.define_lazy_privates(PRIVATES);
    match kind {
        CellKind::Map => MAP.install(vm, Some(step::<2>)),
        _ => SET.install(vm, Some(step::<1>)),
    };
}

#[inline]
pub fn create(vm: &mut Vm, args: Args, kind: CellKind, yields: Yields) -> JsResult<Value> {
    let cursor = this_table(vm, args, kind)?.cursor(vm);
    let state = [
        cursor.list.value(),
        Value::int32(cursor.position as i32),
        Value::int32(yields as i32),
    ];
    let model = if kind == CellKind::Map { &MAP } else { &SET };
    Ok(model.instantiate(vm, &state))
}

fn lend(vm: &mut Vm, this: Value, kind: CellKind) -> JsResult<Value> {
    match OrderedTable::from_value(this).filter(|table| table.object().kind() == kind) {
        Some(table) => Ok(table.cursor(vm).list.value()),
        None => Err(incompatible(vm, &format!("{kind:?}"), "forEach", this)),
    }
}

/// None once the iterator is done.
#[inline]
fn cursor(list: Value, position: Value, width: usize) -> Option<Cursor> {
    let (list, position) = (list.as_object()?, position.as_exact_int32()? as usize);
    Some(Cursor {
        list,
        position,
        width,
    })
}

fn moved(list: Value, position: Value) -> Option<Cursor> {
    cursor(list, position, 1)?.successor()
}

#[inline]
fn yields_of(value: Value) -> Yields {
    match value.as_exact_int32() {
        Some(1) => Yields::Values,
        Some(2) => Yields::Keys,
        _ => Yields::Entries,
    }
}

#[inline]
fn item(vm: &mut Vm, yields: Yields, (key, value): (Value, Value)) -> Value {
    match yields {
        Yields::Keys => key,
        Yields::Values => value,
        Yields::Entries => vm.new_array(&[key, value]).value(),
    }
}

fn step<const WIDTH: usize>(vm: &mut Vm, iterator: JsObject) -> JsResult<Option<Value>> {
    let [list, position, yields] = [0, 1, 2].map(|position| iterator.read_slot(slot(position)));
    let found = cursor(list, position, WIDTH).and_then(|mut cursor| Some((cursor.next()?, cursor)));
    let Some((entry, cursor)) = found else {
        iterator.write_slot(vm, slot(0), Value::UNDEFINED);
        return Ok(None);
    };
    iterator.write_slot(vm, slot(0), cursor.list.value());
    iterator.write_slot(vm, slot(1), Value::int32(cursor.position as i32));
    Ok(Some(item(vm, yields_of(yields), entry)))
}

/// What an iterator of a `Map` or a `Set` has yet to yield.
pub struct Remaining {
    /// The first ones. A pair takes two places.
    pub items: Rooted,
    pub are_pairs: bool,
    /// How many come after those.
    pub others: usize,
}

/// Lists at most `limit`. The iterator is not advanced.
pub fn remaining_entries(vm: &mut Vm, iterator: JsObject, limit: usize) -> Option<Remaining> {
    let ([list, position, yields], width) = [(&MAP, 2), (&SET, 1)]
        .into_iter()
        .find_map(|(model, width)| Some((model.state_of(vm, iterator)?, width)))?;
    let (yields, mut items) = (yields_of(yields), vm.list());
    let mut entries = cursor(list, position, width).into_iter().flatten();
    for (key, value) in entries.by_ref().take(limit) {
        items.extend((yields != Yields::Values).then_some(key));
        items.extend((yields != Yields::Keys).then_some(value));
    }
    Some(Remaining {
        items,
        are_pairs: yields == Yields::Entries,
        others: entries.count(),
    })
}
