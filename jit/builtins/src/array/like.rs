//! The receiver of a generic array method, and the methods that arrays and typed arrays share.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Body, JsObject, JsResult, JsString, StringBuilder, TypedArray, Value, ValueExt, Vm,
};

use super::walk::{Lane, Walk};
use crate::object::require_coercible;
use crate::typed;

/// Whose method is running, which decides what `this` may be.
#[derive(Clone, Copy)]
pub enum Family {
    Array,
    Typed,
}

/// An object, and its length when the method started.
#[derive(Clone, Copy)]
pub struct ArrayLike {
    pub object: JsObject,
    pub length: u64,
}

impl ArrayLike {
    #[inline]
    pub fn of(vm: &mut Vm, object: JsObject) -> JsResult<ArrayLike> {
        let length = vm.length_of(object)?;
        Ok(ArrayLike { object, length })
    }

    /// What an integer means to `at` and `with`, which count negative ones from the end. None if it is out of range.
    #[inline]
    pub fn position_of(self, index: f64) -> Option<u64> {
        let position = if index < 0.0 {
            index + self.length as f64
        } else {
            index
        };
        (0.0..self.length as f64)
            .contains(&position)
            .then_some(position as u64)
    }

    #[inline]
    pub fn this(vm: &mut Vm, args: Args, family: Family) -> JsResult<ArrayLike> {
        match family {
            Family::Array => {
                let object = this_object(vm, args)?;
                ArrayLike::of(vm, object)
            }
            Family::Typed => typed::expect(vm, args.this).map(|array| ArrayLike {
                object: array.object(),
                length: array.len() as u64,
            }),
        }
    }

    /// The elements, if this is a plain array that has not changed its length.
    #[inline]
    pub fn plain(self, vm: &Vm) -> Option<&'static [Cell<Value>]> {
        self.object
            .dense_elements(vm)
            .filter(|items| self.object.is_plain_array(vm) && items.len() as u64 == self.length)
    }

    /// Whether it is that, and not frozen.
    #[inline]
    pub fn is_writable(self, vm: &Vm) -> bool {
        self.plain(vm).is_some() && self.object.is_writable_array(vm)
    }

    pub fn get(self, vm: &mut Vm, position: u64) -> JsResult<Value> {
        let key = vm.integer_key(position);
        match key.as_index() {
            Some(index) => self.object.get_index(vm, index),
            None => self.object.get(vm, key),
        }
    }

    /// None for a hole.
    pub fn get_present(self, vm: &mut Vm, position: u64) -> JsResult<Option<Value>> {
        let dense = self
            .object
            .dense_elements(vm)
            .and_then(|items| items.get(position as usize));
        if let Some(value) = dense.map(Cell::get).filter(|value| !value.is_empty()) {
            return Ok(Some(value));
        }
        let key = vm.integer_key(position);
        self.object
            .has_property(vm, key)?
            .then(|| self.object.get(vm, key))
            .transpose()
    }

    /// Assigns an element, or deletes it.
    pub fn put(self, vm: &mut Vm, position: u64, value: Option<Value>) -> JsResult<()> {
        let key = vm.integer_key(position);
        match value {
            Some(value) => self.object.set(vm, key, value),
            None => self.object.delete_or_throw(vm, key),
        }
    }

    pub fn set_length(self, vm: &mut Vm, length: u64) -> JsResult<Value> {
        let length = Value::natural(length);
        self.object.set(vm, vm.names.length, length)?;
        Ok(length)
    }

    /// Whether reading its elements runs no script and follows no prototype.
    fn is_flat(self, vm: &Vm) -> bool {
        self.plain(vm).is_some() || self.object.kind() == CellKind::TypedArray
    }

    /// The first or last position in `range` that holds `wanted`, or -1.
    fn find(
        self,
        vm: &mut Vm,
        range: Range<u64>,
        backward: bool,
        wanted: Value,
    ) -> JsResult<Value> {
        let found = match (self.is_flat(vm), backward) {
            (true, false) => self.find_flat(vm, range, wanted),
            (true, true) => self.find_flat(vm, range.rev(), wanted),
            (false, _) => {
                let mut walk = Walk::over(self.object, range, backward);
                loop {
                    let Some([position]) = walk.next(vm) else {
                        break None;
                    };
                    let value = self.get_present(vm, position)?;
                    if value.is_some_and(|value| vm.strict_equals(wanted, value)) {
                        break Some(position);
                    }
                }
            }
        };
        Ok(found.map_or(Value::int32(-1), Value::natural))
    }

    fn find_flat(
        self,
        vm: &mut Vm,
        mut positions: impl Iterator<Item = u64>,
        wanted: Value,
    ) -> Option<u64> {
        match self.plain(vm) {
            Some(_) if wanted.as_number().is_some_and(f64::is_nan) => None,
            Some(items) if wanted.is_number() => {
                // A number has at most three encodings: zero is an int32 and two doubles.
                let n = wanted.as_number().expect("it is a number");
                let encodings = [
                    Value::number(n + 0.0),
                    Value::double(n + 0.0),
                    Value::double(if n == 0.0 { -0.0 } else { n }),
                ];
                positions.find(|&position| encodings.contains(&items[position as usize].get()))
            }
            None => {
                let array = TypedArray::from_value(vm, self.object.value()).expect("it is typed");
                typed::find(vm, array, positions, wanted)
            }
            Some(items) if wanted.is_string() => {
                let text = wanted.as_string().expect("it is a string");
                positions.find(|&position| {
                    let item = items[position as usize].get().as_string();
                    item.is_some_and(|item| text.equals(vm, item))
                })
            }
            Some(items) if wanted.is_bigint() => {
                positions.find(|&position| vm.strict_equals(wanted, items[position as usize].get()))
            }
            Some(items) => positions.find(|&position| items[position as usize].get() == wanted),
        }
    }
}

#[inline]
pub fn this_object(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    if let Some(object) = args.this.as_object() {
        return Ok(object);
    }
    // V8 names these two, and those that call back.
    let name = &args.callee.template().name;
    if matches!(&**name, "concat" | "indexOf") {
        require_coercible(vm, args.this, format_args!("Array.prototype.{name}"))?;
    }
    vm.to_object(args.this)
}

pub fn at(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    let position = this.position_of(vm.to_integer(args.get(0))?);
    position.map_or(Ok(Value::UNDEFINED), |position| this.get(vm, position))
}

/// The first of `items` for which `is_it`. Each block is tested without a branch, so that the compiler uses vectors.
#[inline(always)]
fn position_in(items: &[Cell<Value>], is_it: impl Fn(Value) -> bool) -> Option<usize> {
    const BLOCK: usize = 16;
    let lacks_it =
        |block: &&[Cell<Value>; BLOCK]| !block.iter().fold(false, |has, it| has | is_it(it.get()));
    let start = BLOCK * items.as_chunks().0.iter().take_while(lacks_it).count();
    Some(start + items[start..].iter().position(|it| is_it(it.get()))?)
}

/// What `indexOf` and `includes` both find, if they look through a whole plain array for an int32, a string or an object.
#[inline(always)]
pub fn usual_search(vm: &mut Vm, args: Args) -> Option<Option<usize>> {
    let (items, &[wanted]) = (
        super::as_plain(vm, args.this)?.dense_elements(vm)?,
        args.values,
    ) else {
        return None;
    };
    if let Some(n) = wanted.as_int32() {
        let doubles = [f64::from(n), if n == 0 { -0.0 } else { n.into() }].map(Value::double);
        return Some(position_in(items, |it| {
            (it == wanted) | (it == doubles[0]) | (it == doubles[1])
        }));
    }
    if let Some(text) = wanted.as_string() {
        let is_it = |it: &Cell<Value>| it.get().as_string().is_some_and(|it| text.equals(vm, it));
        return Some(items.iter().position(is_it));
    }
    wanted
        .is_object()
        .then(|| position_in(items, |it| it == wanted))
}

pub fn index_of(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    let start = if this.length == 0 {
        0
    } else {
        vm.to_relative_index(args.get(1), this.length, 0)?
    };
    this.find(vm, start..this.length, false, args.get(0))
}

pub fn last_index_of(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    let mut end = this.length;
    if end > 0 && args.len() > 1 {
        let last = vm.to_integer(args.get(1))?;
        end = end.min((if last < 0.0 { end as f64 + last } else { last } + 1.0) as u64);
    }
    this.find(vm, 0..end, true, args.get(0))
}

pub fn includes(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    let start = if this.length == 0 {
        0
    } else {
        vm.to_relative_index(args.get(1), this.length, 0)?
    };
    // Only these two are found where strict equality finds nothing: in a hole, and in a NaN.
    let is_special = args.get(0).is_undefined() || args.get(0).as_number().is_some_and(f64::is_nan);
    if !is_special && this.is_flat(vm) {
        return Ok(
            (this.find(vm, start..this.length, false, args.get(0))? != Value::int32(-1)).into(),
        );
    }
    let (mut walk, mut expected) = (Walk::over(this.object, start..this.length, false), start);
    loop {
        let next = walk.next(vm).map(|[position]| position);
        if args.get(0).is_undefined() && next.unwrap_or(this.length) > expected {
            return Ok(Value::TRUE);
        }
        let Some(position) = next else {
            return Ok(Value::FALSE);
        };
        let value = this.get(vm, position)?;
        if vm.same_value_zero(value, args.get(0)) {
            return Ok(Value::TRUE);
        }
        expected = position + 1;
    }
}

pub fn reverse(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    if this.is_writable(vm) {
        this.object.dense_reverse(vm);
        return Ok(this.object.value());
    }
    let lanes = [false, true].map(|backward| Lane::new(0..this.length, backward));
    let mut walk = Walk::new(this.object, this.length / 2, lanes);
    while let Some([lower, upper]) = walk.next(vm) {
        let (lower_value, upper_value) =
            (this.get_present(vm, lower)?, this.get_present(vm, upper)?);
        if lower_value.or(upper_value).is_some() {
            this.put(vm, lower, upper_value)?;
            this.put(vm, upper, lower_value)?;
        }
    }
    Ok(this.object.value())
}

pub fn join(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    let separator = if args.get(0).is_undefined() {
        vm.string(",")
    } else {
        vm.to_string(args.get(0))?
    };
    join_with(vm, this, separator, Vm::to_string)
}

pub fn to_locale_string(vm: &mut Vm, args: Args, family: Family) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, family)?;
    let separator = vm.string(",");
    join_with(vm, this, separator, |vm, element| {
        let method = vm.get_property(element, vm.names.to_locale_string)?;
        // Without `Intl`, a script's method gets no arguments. Numbers and dates still get the locale and its options.
        let is_native = (method.as_function()).is_some_and(|method| {
            matches!(method.template().body, Body::Native(_))
                && method.bound_target().is_none()
                && !method.is_proxy()
        });
        let text = vm.call(method, element, if is_native { args.values } else { &[] })?;
        vm.to_string(text)
    })
}

/// The objects that are being joined, each of which a caller's frame keeps alive.
#[derive(Default)]
struct Joining(RefCell<Vec<JsObject>>);

/// Like every engine, and unlike the specification, joins an array that contains itself as the empty string.
fn join_with(
    vm: &mut Vm,
    this: ArrayLike,
    separator: JsString,
    to_text: impl Fn(&mut Vm, Value) -> JsResult<JsString>,
) -> JsResult<Value> {
    let joining = vm.extension::<Joining>();
    if joining.0.borrow().contains(&this.object) {
        return Ok(vm.empty_string().value());
    }
    joining.0.borrow_mut().push(this.object);
    let joined = join_elements(vm, this, separator, to_text);
    joining.0.borrow_mut().pop();
    Ok(joined?.value())
}

fn join_elements(
    vm: &mut Vm,
    this: ArrayLike,
    separator: JsString,
    to_text: impl Fn(&mut Vm, Value) -> JsResult<JsString>,
) -> JsResult<JsString> {
    vm.check_string_length(
        (this.length.saturating_sub(1) as usize).saturating_mul(separator.len()),
    )?;
    let separator = separator.units(vm);
    let mut text = StringBuilder::new();
    let (mut walk, mut separators) = (Walk::over(this.object, 0..this.length, false), 0);
    loop {
        let next = walk.next(vm).map(|[position]| position);
        let due = next.unwrap_or(this.length.saturating_sub(1));
        if !separator.is_empty() {
            (separators..due).for_each(|_| text.push_units(separator));
            separators = due;
        }
        let Some(position) = next else { break };
        let element = this.get(vm, position)?;
        if !element.is_nullish() {
            let element = to_text(vm, element)?;
            text.push_string(vm, element);
        }
        if text.is_too_long() {
            break;
        }
    }
    text.finish(vm)
}
