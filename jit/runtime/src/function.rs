//! Function objects: their templates, the properties that they make lazily, and the shapes of their instances.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use hotstep_layout::cell::{function, header};
use hotstep_layout::{CellKind, Intrinsic, ShapeId, Value};

use crate::object::PROTOTYPE_VARIES;
use crate::shape::{InlineRoom, MAX_INLINE_SLOTS, Storage, Traits, Transition};
use crate::{
    Args, Assumption, Attributes, Class, InstanceLayout, JsObject, JsResult, JsString, PropertyKey,
    ValueExt, Vm,
};

/// How many instances a constructor makes with all the inline room there is, before it knows how much they use.
const TRIAL_INSTANCES: u8 = 8;

pub type NativeFn = fn(&mut Vm, Args) -> JsResult<Value>;

#[derive(Clone, Copy, Debug)]
pub enum Body {
    Native(NativeFn),
    /// The executor's number for the function.
    Script(u32),
}

/// What kind of function object it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Plain,
    /// Its `prototype` is defined by the class, not made lazily.
    Class,
    /// Likewise, and it makes no receiver.
    DerivedClass,
    Generator,
    Async,
    AsyncGenerator,
}

/// What all closures of one function share. It lives outside the heap.
#[derive(Debug)]
#[repr(C)]
pub struct FunctionTemplate {
    /// The address of the code to call.
    pub entry: Cell<usize>,
    /// See [`function::SCRIPT`]. The template goes with its script.
    pub script: u32,
    pub name: Cow<'static, str>,
    pub length: u32,
    /// A script constructor also has a `prototype` property.
    pub is_constructor: bool,
    pub is_strict: bool,
    pub flavor: Flavor,
    pub intrinsic: Option<Intrinsic>,
    pub body: Body,
}

const _: () = assert!(std::mem::offset_of!(FunctionTemplate, entry) == function::ENTRY as usize);
const _: () = assert!(std::mem::offset_of!(FunctionTemplate, script) == function::SCRIPT as usize);

impl Vm {
    /// Keeps `template` in place for as long as the `Vm` and its script live.
    pub fn keep_template(&mut self, template: FunctionTemplate) -> &'static FunctionTemplate {
        let template = Rc::new(template);
        let address = Rc::as_ptr(&template);
        self.templates.push(template);
        // SAFETY: the `Vm` keeps the template while any closure or frame of its script is left, and no handle outlives it.
        unsafe { &*address }
    }

    /// The shape of every new function of a flavor.
    #[inline]
    pub fn closure_shape(&mut self, flavor: Flavor) -> ShapeId {
        let (index, class) = match flavor {
            Flavor::Plain | Flavor::Class | Flavor::DerivedClass => {
                return self.realm.closure_shape;
            }
            Flavor::Generator => (0, Class::GeneratorFunction),
            Flavor::Async => (1, Class::AsyncFunction),
            Flavor::AsyncGenerator => (2, Class::AsyncGeneratorFunction),
        };
        if self.realm.coroutine_shapes[index] == ShapeId::NONE {
            self.realm.coroutine_shapes[index] = self.lazy_function_shape(class);
        }
        self.realm.coroutine_shapes[index]
    }

    #[cold]
    fn lazy_function_shape(&mut self, class: Class) -> ShapeId {
        let traits = Traits::new(CellKind::Function, Some(self.class_prototype(class)));
        self.empty_shape(Traits {
            storage: Storage::Lazy,
            ..traits
        })
    }

    /// The shape of a new dense array.
    #[inline]
    pub fn array_shape(&self) -> ShapeId {
        self.realm.array_shape
    }

    /// A new function. `context` is a closure's context, or anything that a native wants to keep.
    #[inline]
    pub fn new_closure(&mut self, template: &'static FunctionTemplate, context: Value) -> JsObject {
        let header = header::word(self.closure_shape(template.flavor), CellKind::Function, 0);
        let closure = JsObject(self.allocate(function::SIZE as usize, header));
        closure.0.store(function::TEMPLATE, template);
        closure.0.store(function::CONTEXT, context);
        closure
    }

    /// The object that a script constructor gets as `this`.
    #[inline]
    pub fn create_this(&mut self, new_target: JsObject) -> JsResult<JsObject> {
        match new_target.instance_layout() {
            Some(InstanceLayout { shape, size }) => Ok(JsObject(
                self.allocate(size as usize, header::word(shape, CellKind::Object, 0)),
            )),
            None => self.create_trial_instance(new_target),
        }
    }

    fn create_trial_instance(&mut self, constructor: JsObject) -> JsResult<JsObject> {
        let mut shape: ShapeId = constructor.0.load(function::INSTANCE_SHAPE);
        if shape == ShapeId::NONE {
            let prototype = self.prototype_for_new(constructor.value(), Class::Object)?;
            if !matches!(constructor.template().body, Body::Script(_)) {
                return Ok(self.new_object_of(CellKind::Object, Some(prototype)));
            }
            prototype.become_prototype(self);
            let room = InlineRoom::new(MAX_INLINE_SLOTS, TRIAL_INSTANCES);
            let traits = Traits::new(CellKind::Object, Some(prototype));
            shape = self.new_root_shape(traits, room, &constructor.template().name);
            constructor.0.store(function::INSTANCE_SHAPE, shape);
        }
        let layout = self.shapes.get(shape);
        match layout.room.trial_instances.get().checked_sub(1) {
            Some(left) => layout.room.trial_instances.set(left),
            None => {
                // An odd count fills the cell.
                layout.room.capacity.set(layout.room.most_used.get() | 1);
                constructor
                    .0
                    .store(function::INSTANCE_SIZE, layout.object_size());
            }
        }
        Ok(self.allocate_object(shape))
    }

    /// The prototype for what a constructor makes: that of `new_target`, or that of `class` in a plain call.
    pub fn prototype_for_new(&mut self, new_target: Value, class: Class) -> JsResult<JsObject> {
        let own = match new_target.as_object() {
            Some(constructor) if Some(constructor) != self.constructor(class) => {
                constructor.get(self, self.names.prototype)?
            }
            _ => Value::UNDEFINED,
        };
        if let Some(prototype) = own.as_object() {
            return Ok(prototype);
        }
        self.check_function_realm(new_target)?;
        Ok(self.class_prototype(class))
    }

    /// <https://tc39.es/ecma262/#sec-speciesconstructor>
    pub fn species_constructor(&mut self, object: JsObject, default: Class) -> JsResult<JsObject> {
        if let Some(usual) = self.constructor(default)
            && object.has_species(self, usual)
        {
            return Ok(usual);
        }
        let constructor = object.get(self, self.names.constructor)?;
        let species = match constructor.as_object() {
            Some(constructor) => constructor.get(self, self.symbols.species)?,
            None if constructor.is_undefined() => constructor,
            None => return Err(self.type_error("The .constructor property is not an object")),
        };
        if species.is_nullish() {
            return Ok(self.class_constructor(default));
        }
        species
            .as_object()
            .filter(|species| species.is_constructor())
            .ok_or_else(|| {
                self.type_error("object.constructor[Symbol.species] is not a constructor")
            })
    }
}

impl FunctionTemplate {
    fn has_lazy_prototype(&self) -> bool {
        self.is_constructor && self.flavor == Flavor::Plain && matches!(self.body, Body::Script(_))
    }

    /// Whether whoever constructs it passes a new object as `this`.
    #[inline]
    pub fn takes_receiver(&self) -> bool {
        self.flavor != Flavor::DerivedClass && matches!(self.body, Body::Script(_))
    }
}

impl JsObject {
    /// The object is a function.
    #[inline]
    pub fn template(self) -> &'static FunctionTemplate {
        assert!(self.kind() == CellKind::Function);
        self.0.load(function::TEMPLATE)
    }

    /// The object is a function.
    #[inline]
    pub fn context(self) -> Value {
        assert!(self.kind() == CellKind::Function);
        self.0.load(function::CONTEXT)
    }

    #[inline]
    pub fn is_constructor(self) -> bool {
        self.kind() == CellKind::Function && self.template().is_constructor
    }

    /// The shape and size of a function's new instances, once they are settled. Assigning `prototype` resets them.
    #[inline]
    pub fn instance_layout(self) -> Option<InstanceLayout> {
        assert!(self.kind() == CellKind::Function);
        let size = self.0.load(function::INSTANCE_SIZE);
        (size != 0).then(|| InstanceLayout {
            shape: self.0.load(function::INSTANCE_SHAPE),
            size,
        })
    }

    pub(crate) fn prototype_property_changed(self, vm: &mut Vm) {
        self.0.store(function::INSTANCE_SHAPE, ShapeId::NONE);
        self.0.store(function::INSTANCE_SIZE, 0_u32);
        if vm.break_assumption(Assumption::FunctionPrototype(self)) {
            self.0.change_flags(0, PROTOTYPE_VARIES);
        }
    }

    /// Makes a function's lazy properties, if `key` could be one of them.
    #[inline]
    pub(crate) fn materialize_for(self, vm: &mut Vm, key: PropertyKey) {
        if [vm.names.length, vm.names.name, vm.names.prototype].contains(&key) {
            self.materialize(vm);
        }
    }

    /// Whether it is a function whose `length`, `name` and `prototype` are not made yet. Reading one changes its shape.
    #[inline]
    pub fn has_lazy_properties(self, vm: &Vm) -> bool {
        self.kind() == CellKind::Function && self.traits(vm).storage == Storage::Lazy
    }

    /// Makes a function's lazy properties, before anything about it changes.
    #[inline]
    pub(crate) fn materialize(self, vm: &mut Vm) {
        if self.has_lazy_properties(vm) {
            self.make_lazy_properties(vm);
        }
    }

    /// Gives a new function that has no `prototype` another `length` and `name` than its template's.
    pub fn define_length_and_name(self, vm: &mut Vm, length: Value, name: JsString) {
        if self.shape() != vm.realm.closure_shape {
            if self.traits(vm).storage == Storage::Lazy {
                self.transition(vm, Transition::Materialize);
            }
            self.define(vm, vm.names.length, length, Attributes::CONFIGURABLE);
            return self.define(vm, vm.names.name, name.value(), Attributes::CONFIGURABLE);
        }
        self.set_shape(vm.realm.named_function_shape);
        for (position, value) in [length, name.value()].into_iter().enumerate() {
            self.write_slot(vm, self.layout(vm).slot(position), value);
        }
    }

    fn make_lazy_properties(self, vm: &mut Vm) {
        debug_assert!(self.traits(vm).storage == Storage::Lazy);
        let template = self.template();
        let name = vm.atom(&template.name);
        self.define_length_and_name(vm, template.length.into(), name);
        let generators = match template.flavor {
            Flavor::Generator => Some(vm.class_prototype(Class::Generator)),
            Flavor::AsyncGenerator => Some(vm.class_prototype(Class::AsyncGenerator)),
            _ => None,
        };
        if generators.is_some() {
            let prototype = vm.new_object_of(CellKind::Object, generators);
            self.define(
                vm,
                vm.names.prototype,
                prototype.value(),
                Attributes::WRITABLE,
            );
        } else if template.has_lazy_prototype() {
            let prototype = vm.new_object();
            prototype.define(vm, vm.names.constructor, self.value(), Attributes::HIDDEN);
            self.define(
                vm,
                vm.names.prototype,
                prototype.value(),
                Attributes::WRITABLE,
            );
        }
    }
}
