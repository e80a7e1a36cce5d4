//! Making arrays of a class that a script chooses: species, `Array.from` and `Array.of`.

use std::ops::Range;

use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsObject, JsResult, Method, Original, Value, ValueExt, Vm};

use super::like::ArrayLike;
use super::walk::Walk;

pub const STATICS: &[Method] = &[
    Method::new("from", 1, from),
    Method::script("fromAsync", 1, include_str!("js/from_async.js")),
    Method::new("of", 0, of),
    Method::SPECIES,
];

pub const PRIVATES: &[Method] = &[
    Method::new("$customSpecies", 2, |vm, args| {
        let original = args.get(0).as_object().expect("it is the receiver");
        let length = args.get(1).as_natural().expect("it is a length");
        Ok(custom_species(vm, original, length)?.map_or(Value::UNDEFINED, JsObject::value))
    }),
    Method::new("$toInteger", 1, |vm, args| {
        Ok(Value::number(vm.to_integer(args.get(0))?))
    }),
    Method::new("$defineElement", 3, |vm, args| {
        let (object, key) = (vm.to_object(args.get(0))?, vm.to_property_key(args.get(1))?);
        object.create_data_property(vm, key, args.get(2))?;
        Ok(Value::UNDEFINED)
    }),
    Method::new("$constructArray", 2, |vm, args| {
        let length = args
            .values
            .get(1)
            .map(|&length| vm.to_length(length))
            .transpose()?;
        Ok(Filling::of_class(vm, args.get(0), length)?.object.value())
    }),
    Method::new("$iteratorMethod", 2, |vm, args| {
        let key = if args.get(1).to_boolean() {
            vm.symbols.async_iterator
        } else {
            vm.symbols.iterator
        };
        Ok(vm
            .get_method(args.get(0), key)?
            .map_or(Value::UNDEFINED, JsObject::value))
    }),
    Method::new("$iterableOf", 3, |vm, args| {
        let key = if args.get(2).to_boolean() {
            vm.symbols.async_iterator
        } else {
            vm.symbols.iterator
        };
        let method = vm.expect_function(args.get(1))?;
        let method = vm.new_bound_function(method, args.get(0), &[])?;
        let iterable = vm.new_object_of(CellKind::Object, None);
        iterable.create_data_property(vm, key, method.value())?;
        Ok(iterable.value())
    }),
];

/// Whether `array.constructor[Symbol.species]` is sure to be `Array`, without a script running.
#[inline]
fn has_usual_species(vm: &mut Vm, array: JsObject) -> bool {
    let constructor = vm.class_constructor(Class::Array);
    array.shape() == vm.array_shape() && array.has_species(vm, constructor)
}

/// <https://tc39.es/ecma262/#sec-arrayspeciescreate>, but none where that would be a plain array.
#[inline]
pub fn custom_species(vm: &mut Vm, original: JsObject, length: u64) -> JsResult<Option<JsObject>> {
    if has_usual_species(vm, original) || !vm.is_array(original.value())? {
        return Ok(None);
    }
    let mut species = original.get(vm, vm.names.constructor)?;
    if let Some(constructor) = species.as_object() {
        species = constructor.get(vm, vm.symbols.species)?;
        if species.is_null() {
            return Ok(None);
        }
    }
    if species.is_undefined() || species == vm.class_constructor(Class::Array).value() {
        return Ok(None);
    }
    if !species.as_object().is_some_and(JsObject::is_constructor) {
        return Err(vm.type_error("object.constructor[Symbol.species] is not a constructor"));
    }
    let made = vm.construct(species, &[Value::natural(length)], species)?;
    Ok(made.as_object())
}

#[inline]
fn array_length(vm: &mut Vm, length: u64) -> JsResult<u32> {
    u32::try_from(length).or_else(|_| vm.check_array_length(length as f64))
}

/// A new object that gets its elements in ascending order.
pub struct Filling {
    pub object: JsObject,
    /// The index of the next element.
    pub count: u64,
    /// It is a plain array that no script has seen.
    is_fresh: bool,
}

impl Filling {
    /// `expected` elements are about to come, which an array must be able to have.
    #[inline(always)]
    pub fn plain(vm: &mut Vm, expected: u64) -> JsResult<Filling> {
        /// More room is made only as elements come: they may be holes, or reading them may throw.
        const MOST_RESERVED: u32 = 1 << 22;
        let capacity = array_length(vm, expected)?.min(MOST_RESERVED);
        let object = vm.new_array_with_capacity(capacity as usize);
        Ok(Filling {
            object,
            count: 0,
            is_fresh: true,
        })
    }

    fn custom(object: JsObject) -> Filling {
        Filling {
            object,
            count: 0,
            is_fresh: false,
        }
    }

    /// A constructor is asked for `length` elements; a plain array gets room for `expected`.
    #[inline(always)]
    pub fn of_species(
        vm: &mut Vm,
        original: JsObject,
        length: u64,
        expected: u64,
    ) -> JsResult<Filling> {
        match custom_species(vm, original, length)? {
            Some(object) => Ok(Filling::custom(object)),
            None => {
                array_length(vm, length)?;
                Filling::plain(vm, expected)
            }
        }
    }

    /// For a static method, whose receiver `class` may be anything.
    fn of_class(vm: &mut Vm, class: Value, length: Option<u64>) -> JsResult<Filling> {
        if class == vm.class_constructor(Class::Array).value()
            || !class.as_object().is_some_and(JsObject::is_constructor)
        {
            return Filling::plain(vm, length.unwrap_or(0));
        }
        let length = length.map(Value::natural);
        let made = vm.construct(class, length.as_slice(), class)?;
        Ok(Filling::custom(vm.to_object(made)?))
    }

    /// Whether appending to its dense elements does what defining the next ones would.
    #[inline]
    fn can_append(&self, vm: &Vm) -> bool {
        /// Well within what dense elements can hold.
        const LONGEST: u64 = 1 << 28;
        self.is_fresh
            && self.count < LONGEST
            && (self.object.dense_elements(vm))
                .is_some_and(|items| items.len() as u64 == self.count)
    }

    #[inline]
    pub fn push(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        if self.can_append(vm) {
            self.object.dense_push(vm, value);
        } else {
            super::check_length(vm, self.count + 1)?;
            let key = vm.integer_key(self.count);
            self.object.create_data_property(vm, key, value)?;
        }
        self.count += 1;
        Ok(())
    }

    /// Copies elements, and leaves a hole for each that is missing.
    #[inline(always)]
    pub fn copy(&mut self, vm: &mut Vm, source: ArrayLike, range: Range<u64>) -> JsResult<()> {
        let is_dense =
            (source.object.dense_elements(vm)).is_some_and(|items| range.end <= items.len() as u64);
        if is_dense && !vm.has_indexed_prototypes() && self.can_append(vm) {
            self.object
                .dense_append(vm, source.object, super::narrow(&range));
            self.count += range.end - range.start;
            return Ok(());
        }
        self.copy_one_by_one(vm, source, range)
    }

    fn copy_one_by_one(
        &mut self,
        vm: &mut Vm,
        source: ArrayLike,
        range: Range<u64>,
    ) -> JsResult<()> {
        let (first, mut walk) = (self.count, Walk::over(source.object, range.clone(), false));
        while let Some([position]) = walk.next(vm) {
            if let Some(value) = source.get_present(vm, position)? {
                self.count = first + (position - range.start);
                self.push(vm, value)?;
            }
        }
        self.count = first + (range.end - range.start);
        Ok(())
    }

    /// Copies elements, with `undefined` for each that is missing.
    pub fn copy_values(
        &mut self,
        vm: &mut Vm,
        source: ArrayLike,
        range: Range<u64>,
    ) -> JsResult<()> {
        let items = source.plain(vm).map(|items| &items[super::narrow(&range)]);
        if items.is_some_and(|items| items.iter().all(|item| !item.get().is_empty())) {
            return self.copy(vm, source, range);
        }
        for position in range {
            let value = source.get(vm, position)?;
            self.push(vm, value)?;
        }
        Ok(())
    }

    /// Sets the length.
    #[inline]
    pub fn finish(self, vm: &mut Vm) -> JsResult<Value> {
        if !self.can_append(vm) {
            self.object
                .set(vm, vm.names.length, Value::natural(self.count))?;
        }
        Ok(self.object.value())
    }
}

fn of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut result = Filling::of_class(vm, args.this, Some(args.len() as u64))?;
    args.values
        .iter()
        .try_for_each(|&value| result.push(vm, value))?;
    result.finish(vm)
}

fn from(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (items, map) = (args.get(0), args.get(1));
    if !map.is_undefined() {
        vm.expect_function(map)?;
    }
    let add = |vm: &mut Vm, result: &mut Filling, mut item| {
        if !map.is_undefined() {
            item = vm.call(map, args.get(2), &[item, Value::natural(result.count)])?;
        }
        result.push(vm, item)
    };
    if items.is_nullish() {
        return Err(vm.not_iterable(items));
    }
    if let Some(method) = vm.get_method(items, vm.symbols.iterator)? {
        let mut result = Filling::of_class(vm, args.this, None)?;
        let array = super::as_plain(vm, items).filter(|_| {
            map.is_undefined()
                && result.is_fresh
                && method.value() == vm.original(Original::ArrayValues)
        });
        match array {
            Some(array) if vm.array_iterators_are_untouched() => {
                let source = ArrayLike::of(vm, array)?;
                result.copy_values(vm, source, 0..source.length)?;
            }
            _ => vm.iterate_with(items, method, |vm, item| add(vm, &mut result, item))?,
        }
        return result.finish(vm);
    }
    let object = vm.to_object(items)?;
    let source = ArrayLike::of(vm, object)?;
    let mut result = Filling::of_class(vm, args.this, Some(source.length))?;
    for position in 0..source.length {
        let item = source.get(vm, position)?;
        add(vm, &mut result, item)?;
    }
    result.finish(vm)
}
