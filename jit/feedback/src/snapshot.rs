//! All that the optimizer may know of a running program.
//!
//! No script runs and nothing is collected during a compilation, so answers do not change. Each answer that could
//! change later registers a dependency by being given: the code is invalidated when it stops being true. Every value
//! and shape in an answer stays alive as long as the code. So ask only for what you will use.

use std::rc::Rc;

use hotstep_bytecode::{Bytecode, BytecodeOffset, ConstantIndex, Flow, FunctionId, FunctionIndex};
use hotstep_layout::{
    CellKind, DenseKind, ElementsKind, FieldKind, Intrinsic, PropertySlot, ShapeId, TypedArrayKind,
    Value,
};

use crate::{Action, Case, Feedback};

/// A function that has been called, as both compilers see it.
pub struct Prepared {
    pub id: FunctionId,
    pub bytecode: Bytecode,
    pub flow: Flow,
    /// The value of each constant that is a number or a string, which is an atom; `Value::EMPTY` for the others.
    pub constants: Box<[Value]>,
    /// Read a site's cases through [`Snapshot::cases`], which registers what they assume.
    pub feedback: Feedback,
    /// The address of the function's template.
    pub template: usize,
    /// A builtin written in JavaScript has no stop sites, and does not tick.
    pub is_builtin: bool,
}

/// What all closures of one function have in common.
#[derive(Clone)]
pub struct Callee {
    /// The address in their template field.
    pub template: usize,
    /// `None` for a native function, and for one that has never been called.
    pub script: Option<Rc<Prepared>>,
    pub intrinsic: Option<Intrinsic>,
    pub is_constructor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Global {
    /// Loads give this value. Stores must take the slow path.
    Constant(Value),
    /// The address of a cell that holds a value, and may be loaded and stored without a check or a barrier.
    Mutable(usize),
    Slow,
}

/// What to allocate for an object. Whatever is not written must stay zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blueprint {
    pub shape: ShapeId,
    /// The cell's first word.
    pub header: u64,
    pub bytes: u32,
    /// For an object literal, where each of its values goes. All are inline.
    pub slots: Vec<PropertySlot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedArrayView {
    pub kind: TypedArrayKind,
    pub data: usize,
    pub length: u32,
}

/// What an array literal has learnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayAdvice {
    /// What its arrays have come to hold.
    pub kind: DenseKind,
    /// By which they remember it.
    pub tag: Value,
    pub shared: Option<SharedElements>,
}

/// The elements that the arrays of a literal share until they are written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedElements {
    pub shape: ShapeId,
    /// The address of element 0.
    pub first: usize,
    pub owner: Value,
}

pub trait Snapshot {
    /// The cases of a site. It also registers what the site's `HOLE` and `OUT_OF_BOUNDS` flags assume.
    fn cases(&mut self, function: &Prepared, offset: BytecodeOffset) -> Vec<Case>;

    /// What a load of `key` does on a receiver that is known to have `shape`, whatever any site has seen.
    fn load_action(&mut self, shape: ShapeId, key: Value) -> Option<Action>;

    /// Likewise for a store.
    fn store_action(&mut self, shape: ShapeId, key: Value) -> Option<Action>;

    /// What a load of the own property `key` gives, on any receiver of `shape`.
    fn loaded_kind(&mut self, _shape: ShapeId, _key: Value) -> FieldKind {
        FieldKind::Any
    }

    /// What may be stored there. It only widens, so this registers nothing.
    fn storable_kind(&mut self, _shape: ShapeId, _slot: PropertySlot) -> FieldKind {
        FieldKind::Any
    }

    /// For an `ArrayLiteral` or a `ConstantArray`.
    fn array_advice(&mut self, _site: &crate::Site) -> Option<ArrayAdvice> {
        None
    }

    /// Whether code must not store in the dense elements of this shape's objects.
    fn protects_elements(&mut self, _shape: ShapeId) -> bool {
        false
    }

    fn global(&mut self, function: &Prepared, name: ConstantIndex) -> Global;

    /// Likewise for a property of `receiver`, a constant. It is `Slow` unless that is the global object.
    fn global_property(
        &mut self,
        _receiver: Value,
        _function: &Prepared,
        _name: ConstantIndex,
    ) -> Global {
        Global::Slow
    }

    /// For tools: why the call at `offset` stays a call.
    fn not_inlined(
        &mut self,
        _caller: &Prepared,
        _offset: BytecodeOffset,
        _callee: &Prepared,
        _why: &'static str,
    ) {
    }

    /// What a sloppy function gets for a receiver of `undefined`.
    fn global_object(&mut self) -> Value;

    /// Keeps alive a value that was read from a site.
    fn keep(&mut self, value: Value);

    /// The kind of a constant, if it is a cell.
    fn cell_kind(&mut self, value: Value) -> Option<CellKind>;

    /// The value of a constant, if it is a BigInt whose magnitude fits 64 bits.
    fn small_bigint(&mut self, _value: Value) -> Option<i128> {
        None
    }

    /// The units of a constant, if it is a string of no more than `most`.
    fn short_string(&mut self, _value: Value, _most: usize) -> Option<Vec<u16>> {
        None
    }

    /// The kind of all cells of a shape, and how they store elements. `None` for what stands for a primitive's shape.
    fn shape_kinds(&mut self, shape: ShapeId) -> Option<(CellKind, ElementsKind)>;

    /// The shape that a constant has now. It may change, so only a guard can rely on it.
    fn current_shape(&mut self, value: Value) -> Option<ShapeId>;

    /// `None` unless the constant is a function.
    fn callee(&mut self, function: Value) -> Option<Callee>;

    /// For a constant that is a bound function: its target, its receiver, then its leading arguments.
    fn bound(&mut self, function: Value) -> Option<Vec<Value>>;

    /// The context of a constant closure.
    fn closure_context(&mut self, closure: Value) -> Value;

    /// The function's closure, if only one was ever made.
    fn sole_closure(&mut self, function: &Prepared) -> Option<Value>;

    /// The parent of a constant context.
    fn context_parent(&mut self, context: Value) -> Value;

    /// The value in a slot of a constant context that is assigned once, if it has been.
    fn context_constant(&mut self, context: Value, index: u32) -> Option<Value>;

    /// `None` unless the constant is a typed array.
    fn typed_array(&mut self, value: Value) -> Option<TypedArrayView>;

    /// The receiver that `new` makes for a constant script function. `None` while its size is still being learnt.
    fn instance(&mut self, constructor: Value) -> Option<Blueprint>;

    /// What an `ObjectLiteral` makes, if it has run and its values all fit inline.
    fn object_literal(&mut self, function: &Prepared, offset: BytecodeOffset) -> Option<Blueprint>;

    /// A dense array, and the elements pointer of one that has no room.
    fn array(&mut self) -> (Blueprint, usize);

    /// The elements of a `ConstantArray` that has run, if they are no more than `most`.
    fn constant_array(&mut self, _site: &crate::Site, _most: usize) -> Option<Vec<Value>> {
        None
    }

    /// The address of a value that changes whenever any object loses a named property, or changes its prototype.
    fn removals(&mut self) -> Option<usize> {
        None
    }

    /// An array's iterator, if one has been made. Its slots are the array, the next index and a mode, zero for values.
    fn array_iterator(&mut self) -> Option<Blueprint>;

    /// `Array.prototype.values`, if its iterators only count: they have their original `next`, and no `return`.
    fn counting_method(&mut self) -> Option<Value>;

    /// The prototype of a constant that is an object and no proxy, or `null`.
    fn parent(&mut self, object: Value) -> Option<Value>;

    /// What a load of `key` that starts at a prototype does, if that is a constant or a getter.
    fn inherited(&mut self, prototype: Value, key: Value) -> Option<Action>;

    /// What a `Closure` makes, and its template. `None` while the slow path has to see each, as one is still the only.
    fn closure(&mut self, function: &Prepared, index: FunctionIndex)
    -> Option<(Blueprint, Callee)>;

    /// The `prototype` that `instanceof` looks for, given a constant on its right.
    fn instance_prototype(&mut self, constructor: Value) -> Option<Value>;

    /// The address of the word that holds the address of a table of `Value`s, by `ShapeId`: each shape's prototype or
    /// `null`.
    fn prototype_table(&mut self) -> usize;

    /// None while there is no proxy. From then on `Object.prototype`: in the table a chain ends at a proxy, so one that
    /// reaches this has none.
    fn proof_of_no_proxy(&mut self) -> Option<Value>;

    /// Whether no prototype has elements, so that a hole reads as `undefined` and appending runs no setter.
    fn prototypes_have_no_elements(&mut self) -> bool;
}
