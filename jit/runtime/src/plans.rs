//! What an inline cache can do for a receiver of one shape.
//!
//! Asking changes nothing that a script can see, and runs no script. A plan never needs a check of a prototype:
//! it comes with assumptions instead, which are watched from then on.

use hotstep_layout::{CellKind, ElementsKind, PropertySlot, ShapeId, Value};
use smallvec::SmallVec;

use crate::object::PROTOTYPE_VARIES;
use crate::shape::{MAX_PROPERTIES, Overwrites, Storage, Transition};
use crate::{
    Assumption, Attributes, Body, Class, Global, JsObject, Original, Property, PropertyKey,
    ValueExt, Vm,
};

/// `plan` is right for every receiver of `shape`, until one of `assumptions` is broken.
///
/// The caller traces the shapes and objects that it keeps.
#[derive(Clone, Debug)]
pub struct Cacheable<Plan> {
    /// Making a plan may give a function its lazy properties, so this can differ from the receiver's shape before.
    pub shape: ShapeId,
    pub plan: Plan,
    pub assumptions: SmallVec<[Assumption; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadPlan {
    Own(PropertySlot),
    /// A prototype's slot, with its value if that has not been overwritten.
    Inherited {
        holder: JsObject,
        slot: PropertySlot,
        constant: Option<Value>,
    },
    /// Call this function with the receiver as `this`.
    Getter(JsObject),
    /// Likewise, the getter in an own slot, which is this one in this receiver.
    OwnGetter(PropertySlot, JsObject),
    /// The receiver is a module's namespace, and the first slot of this context holds the value.
    Export(Value),
    /// The result is `undefined`.
    Missing,
    DenseArrayLength,
    StringLength,
    TypedArrayLength,
    /// The receiver is the global object, and the cell holds the value.
    Global(Global),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorePlan {
    Existing(PropertySlot),
    /// If `grow`, call [`JsObject::grow_overflow`] first. See [`JsObject::add_slot`].
    Add {
        shape: ShapeId,
        slot: PropertySlot,
        grow: bool,
    },
    /// Call this function with the receiver as `this`.
    Setter(JsObject),
    /// The receiver is the global object. Store as the cell's state says.
    Global(Global),
}

/// The shape of the objects that `new` makes for one function, and the size of their cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstanceLayout {
    pub shape: ShapeId,
    pub size: u32,
}

/// A property in a slot of `holder`.
struct Located {
    holder: JsObject,
    slot: PropertySlot,
    property: Property,
    is_constant: bool,
}

/// The answer depends on more than the shape and what can be watched.
struct Uncacheable;

type Assumptions = SmallVec<[Assumption; 4]>;

impl Vm {
    /// How to read the named property `key` of `receiver`; none if that cannot be cached.
    pub fn load_plan(&mut self, receiver: Value, key: PropertyKey) -> Option<Cacheable<LoadPlan>> {
        let mut assumptions = Assumptions::new();
        let plan = self.plan_load(receiver, key, &mut assumptions)?;
        Some(self.cacheable(receiver, plan, assumptions))
    }

    /// How to assign to the named property `key` of `receiver`, asked before the assignment.
    pub fn store_plan(
        &mut self,
        receiver: Value,
        key: PropertyKey,
    ) -> Option<Cacheable<StorePlan>> {
        let mut assumptions = Assumptions::new();
        let plan = self.plan_store(receiver.as_object()?, key, &mut assumptions)?;
        Some(self.cacheable(receiver, plan, assumptions))
    }

    /// What `instanceof function` looks for in a chain of prototypes, if that is all it does.
    pub fn watch_instance_of(&mut self, function: JsObject) -> Option<(JsObject, Assumptions)> {
        let mut assumptions = Assumptions::new();
        let method = self
            .locate_inherited(Some(function), self.symbols.has_instance, &mut assumptions)
            .ok()??;
        if method.holder != self.prototype(Class::Function) {
            return None;
        }
        let (prototype, assumption) = self.watch_function_prototype(function)?;
        assumptions.push(assumption);
        assumptions
            .iter()
            .for_each(|&assumption| _ = self.watch(assumption));
        Some((prototype, assumptions))
    }

    /// The prototype of an object that is no proxy, or `null`. Changing it breaks all that is assumed of the object.
    pub fn watch_parent(&mut self, holder: JsObject) -> (Value, Assumption) {
        let key = self.key("__proto__");
        let parent = holder.prototype(self).map_or(Value::NULL, JsObject::value);
        (parent, self.watch(Assumption::Property { holder, key }))
    }

    /// The named property that a prototype has or inherits, if it has not been overwritten.
    pub fn watch_inherited(
        &mut self,
        prototype: JsObject,
        key: PropertyKey,
    ) -> Option<(Property, Assumptions)> {
        let mut assumptions = Assumptions::new();
        let first = Some(prototype).filter(|_| key.as_index().is_none());
        let found = self.locate_inherited(first, key, &mut assumptions).ok()??;
        found.is_constant.then(|| {
            assumptions.iter().for_each(|&it| _ = self.watch(it));
            (found.property, assumptions)
        })
    }

    /// What keeps it true that arrays' iterators have their original `next`, and no `return`.
    pub fn watch_array_iterators(&mut self) -> Option<Assumptions> {
        let prototype = self.built_prototype(Class::ArrayIterator)?;
        let (next, mut assumptions) = self.watch_inherited(prototype, self.names.next)?;
        let close = self.locate_inherited(Some(prototype), self.names.return_, &mut assumptions);
        let is_original = next.value() == Some(self.original(Original::ArrayIteratorNext));
        (is_original && close.ok()?.is_none()).then(|| {
            assumptions.iter().for_each(|&it| _ = self.watch(it));
            assumptions
        })
    }

    /// The `prototype` of a constructor that is not bound, if that is an object and does not keep changing.
    pub fn watch_function_prototype(
        &mut self,
        function: JsObject,
    ) -> Option<(JsObject, Assumption)> {
        if function.kind() != CellKind::Function
            || function.0.has_flag(PROTOTYPE_VARIES)
            || function.bound_target().is_some()
        {
            return None;
        }
        let property = function
            .own(self, self.names.prototype)
            .filter(|own| !own.attributes.is_configurable())?;
        let prototype = property.value()?.as_object()?;
        Some((
            prototype,
            self.watch(Assumption::FunctionPrototype(function)),
        ))
    }

    /// What `new function` starts from. None until a script constructor has made the few instances that settle its
    /// size, or if its `prototype` keeps changing.
    pub fn watch_instance_layout(
        &mut self,
        function: JsObject,
    ) -> Option<(InstanceLayout, Assumption)> {
        let layout = function
            .instance_layout()
            .filter(|_| matches!(function.template().body, Body::Script(_)))?;
        Some((layout, self.watch_function_prototype(function)?.1))
    }

    fn cacheable<Plan>(
        &mut self,
        receiver: Value,
        plan: Plan,
        assumptions: Assumptions,
    ) -> Cacheable<Plan> {
        for &assumption in &assumptions {
            self.watch(assumption);
        }
        Cacheable {
            shape: receiver.shape(),
            plan,
            assumptions,
        }
    }

    fn plan_load(
        &mut self,
        receiver: Value,
        key: PropertyKey,
        assumptions: &mut Assumptions,
    ) -> Option<LoadPlan> {
        if key.as_index().is_some() {
            return None;
        }
        let first_prototype = match receiver.as_object() {
            None if receiver.is_string() && key == self.names.length => {
                return Some(LoadPlan::StringLength);
            }
            None => Some(self.primitive_prototype(receiver)?),
            Some(object) if object.is_proxy() => {
                return Some(LoadPlan::Export(
                    object.as_proxy()?.export(self, key)?.value(),
                ));
            }
            Some(object) if object == self.global_object() => {
                return self.plan_global(key, assumptions).map(LoadPlan::Global);
            }
            Some(object) if object.is_array_length(self, key) => {
                return (object.elements_kind(self) == ElementsKind::Dense)
                    .then_some(LoadPlan::DenseArrayLength);
            }
            Some(object) => match self.locate_own(object, key).ok()? {
                Some(own) if own.property.value().is_some() => {
                    return Some(LoadPlan::Own(own.slot));
                }
                Some(own) if object.traits(self).is_prototype => {
                    return self.plan_getter(receiver, own);
                }
                Some(own) => {
                    let getter = own.property.accessors()?.getter.as_function()?;
                    return Some(LoadPlan::OwnGetter(own.slot, getter));
                }
                None => object.prototype(self),
            },
        };
        if key.is_private() {
            return None;
        }
        let Some(found) = self
            .locate_inherited(first_prototype, key, assumptions)
            .ok()?
        else {
            return Some(LoadPlan::Missing);
        };
        match found.property.value() {
            Some(value) => Some(LoadPlan::Inherited {
                holder: found.holder,
                slot: found.slot,
                constant: found.is_constant.then_some(value),
            }),
            None => self.plan_getter(receiver, found),
        }
    }

    fn plan_getter(&self, receiver: Value, found: Located) -> Option<LoadPlan> {
        let getter = found.property.accessors()?.getter;
        if getter == self.original(Original::TypedArrayLength)
            && receiver.cell_kind() == Some(CellKind::TypedArray)
        {
            return Some(LoadPlan::TypedArrayLength);
        }
        getter.as_function().map(LoadPlan::Getter)
    }

    fn plan_store(
        &mut self,
        object: JsObject,
        key: PropertyKey,
        assumptions: &mut Assumptions,
    ) -> Option<StorePlan> {
        // A function without `Symbol.hasInstance` is watched, though it is no prototype.
        if key.as_index().is_some() || key == self.symbols.has_instance {
            return None;
        }
        if object == self.global_object() {
            let is_writable = self.global_property(key)?.attributes.is_writable();
            return self
                .plan_global(key, assumptions)
                .filter(|_| is_writable)
                .map(StorePlan::Global);
        }
        if object.kind() == CellKind::Function && key == self.names.prototype {
            return None;
        }
        object.materialize(self);
        let is_prototype = object.traits(self).is_prototype;
        if let Some(own) = self.locate_own(object, key).ok()? {
            return match own.property.accessors() {
                Some(accessors) => accessors
                    .setter
                    .as_function()
                    .filter(|_| is_prototype)
                    .map(StorePlan::Setter),
                None => (own.property.attributes.is_writable() && !own.is_constant)
                    .then_some(StorePlan::Existing(own.slot)),
            };
        }
        let parent = object.prototype(self).filter(|_| !key.is_private());
        if let Some(found) = self.locate_inherited(parent, key, assumptions).ok()? {
            if let Some(accessors) = found.property.accessors() {
                return accessors.setter.as_function().map(StorePlan::Setter);
            }
            if !found.property.attributes.is_writable() {
                return None;
            }
        }
        let shape = object.layout(self);
        if is_prototype
            || !shape.traits.is_extensible && !key.is_private()
            || usize::from(shape.count) == MAX_PROPERTIES
        {
            return None;
        }
        let (slot, grow) = (shape.slot(shape.count.into()), shape.is_full());
        Some(StorePlan::Add {
            shape: self.next_shape(object.shape(), Transition::Add(key, Attributes::DEFAULT)),
            slot,
            grow,
        })
    }

    fn plan_global(&mut self, key: PropertyKey, assumptions: &mut Assumptions) -> Option<Global> {
        assumptions.push(Assumption::Property {
            holder: self.global_object(),
            key,
        });
        self.cell_of_global_property(key)
    }

    fn locate_own(
        &mut self,
        holder: JsObject,
        key: PropertyKey,
    ) -> Result<Option<Located>, Uncacheable> {
        holder.materialize_for(self, key);
        let in_slots = matches!(holder.traits(self).storage, Storage::Slots | Storage::Lazy);
        if !in_slots
            || holder.is_array_length(self, key)
            || holder.typed_array_for(self, key).is_some()
        {
            return Err(Uncacheable);
        }
        Ok(self.shapes.find(holder.shape(), key).map(|found| {
            let (shape, position) = (holder.layout(self), usize::from(found.position));
            let slot = shape.slot(position);
            Located {
                holder,
                slot,
                property: Property {
                    stored: holder.read_slot(slot),
                    attributes: found.attributes,
                },
                is_constant: shape.traits.is_prototype
                    && shape.entry(position).overwrites != Overwrites::Mutable,
            }
        }))
    }

    fn locate_inherited(
        &mut self,
        mut next: Option<JsObject>,
        key: PropertyKey,
        assumptions: &mut Assumptions,
    ) -> Result<Option<Located>, Uncacheable> {
        while let Some(holder) = next {
            assumptions.push(Assumption::Property { holder, key });
            if let Some(found) = self.locate_own(holder, key)? {
                return Ok(Some(found));
            }
            next = holder.prototype(self);
        }
        Ok(None)
    }
}
