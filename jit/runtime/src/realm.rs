//! The objects and shapes that exist before any builtin is installed.

use hotstep_heap::Tracer;
use hotstep_layout::cell::function;
use hotstep_layout::{CellKind, ShapeId, TypedArrayKind, Value};
use rustc_hash::FxHashMap;

use crate::call::call_bound;
use crate::cell::RawCell;
use crate::shape::{Storage, Traits, Transition};
use crate::{
    Accessors, Args, Attributes, FunctionTemplate, Integrity, JsObject, JsResult, Method, Property,
    ValueExt, Vm,
};

/// A builtin constructor and its prototype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Object,
    Function,
    Array,
    String,
    Number,
    Boolean,
    Date,
    RegExp,
    Error,
    EvalError,
    RangeError,
    ReferenceError,
    SyntaxError,
    TypeError,
    UriError,
    ArrayBuffer,
    DataView,
    /// `%TypedArray%`, from which the nine below inherit.
    TypedArray,
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
}

const CLASSES: usize = Class::Float64Array as usize + 1;

impl Class {
    /// Those that inherit from `Error`.
    pub const NATIVE_ERRORS: [Class; 6] = [
        Class::EvalError,
        Class::RangeError,
        Class::ReferenceError,
        Class::SyntaxError,
        Class::TypeError,
        Class::UriError,
    ];

    pub const fn of_typed_array(kind: TypedArrayKind) -> Class {
        match kind {
            TypedArrayKind::Int8 => Class::Int8Array,
            TypedArrayKind::Uint8 => Class::Uint8Array,
            TypedArrayKind::Uint8Clamped => Class::Uint8ClampedArray,
            TypedArrayKind::Int16 => Class::Int16Array,
            TypedArrayKind::Uint16 => Class::Uint16Array,
            TypedArrayKind::Int32 => Class::Int32Array,
            TypedArrayKind::Uint32 => Class::Uint32Array,
            TypedArrayKind::Float32 => Class::Float32Array,
            TypedArrayKind::Float64 => Class::Float64Array,
        }
    }
}

pub(crate) struct Realm {
    prototypes: [JsObject; CLASSES],
    pub constructors: [Option<JsObject>; CLASSES],
    global_object: JsObject,
    pub object_shape: ShapeId,
    pub array_shape: ShapeId,
    pub list_shape: ShapeId,
    pub closure_shape: ShapeId,
    pub sloppy_arguments_shape: ShapeId,
    pub strict_arguments_shape: ShapeId,
    /// What a strict arguments object stores as its `callee`.
    pub throwing_accessors: Value,
    pub typed_array_length_getter: Value,
    /// For targets that are not constructors, and for those that are.
    pub bound_templates: Option<[&'static FunctionTemplate; 2]>,
    /// Their values are pinned.
    privates: FxHashMap<&'static str, Value>,
}

impl Realm {
    pub fn placeholder() -> Realm {
        Realm {
            prototypes: [JsObject(RawCell::PLACEHOLDER); CLASSES],
            constructors: [None; CLASSES],
            global_object: JsObject(RawCell::PLACEHOLDER),
            object_shape: ShapeId::NONE,
            array_shape: ShapeId::NONE,
            list_shape: ShapeId::NONE,
            closure_shape: ShapeId::NONE,
            sloppy_arguments_shape: ShapeId::NONE,
            strict_arguments_shape: ShapeId::NONE,
            throwing_accessors: Value::EMPTY,
            typed_array_length_getter: Value::EMPTY,
            bound_templates: None,
            privates: FxHashMap::default(),
        }
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        for object in self
            .prototypes
            .iter()
            .chain(self.constructors.iter().flatten())
            .chain([&self.global_object])
        {
            tracer.value(object.value());
        }
        tracer.value(self.throwing_accessors);
        tracer.value(self.typed_array_length_getter);
        tracer.shape(self.object_shape);
        tracer.shape(self.array_shape);
        tracer.shape(self.list_shape);
        tracer.shape(self.closure_shape);
        tracer.shape(self.sloppy_arguments_shape);
        tracer.shape(self.strict_arguments_shape);
    }
}

impl Vm {
    #[inline]
    pub fn global_object(&self) -> JsObject {
        self.realm.global_object
    }

    #[inline]
    pub fn prototype(&self, class: Class) -> JsObject {
        self.realm.prototypes[class as usize]
    }

    /// The original constructor, once [`Vm::define_class`] has made it.
    #[inline]
    pub fn constructor(&self, class: Class) -> Option<JsObject> {
        self.realm.constructors[class as usize]
    }

    /// Where a boolean, a number or a string finds its methods.
    #[inline]
    pub fn primitive_prototype(&self, value: Value) -> Option<JsObject> {
        match value.shape() {
            ShapeId::STRING => Some(self.prototype(Class::String)),
            ShapeId::NUMBER => Some(self.prototype(Class::Number)),
            ShapeId::BOOLEAN => Some(self.prototype(Class::Boolean)),
            _ => None,
        }
    }

    /// A constant that no script can reach or change. Builtins written in JavaScript see it as the free name `name`,
    /// which starts with `$`.
    pub fn private(&self, name: &str) -> Option<Value> {
        self.realm.privates.get(name).copied()
    }

    pub fn define_private(&mut self, name: &'static str, value: Value) {
        self.pin(value);
        self.realm.privates.insert(name, value);
    }

    /// Names the getter of `%TypedArray%.prototype.length`, which inline caches replace by a load.
    pub fn set_typed_array_length_getter(&mut self, getter: Value) {
        self.realm.typed_array_length_getter = getter;
    }

    pub(crate) fn build_realm(&mut self) {
        let object_prototype = self.new_object_of(CellKind::Object, None);
        let base = Some(object_prototype);
        self.realm.object_shape = self.empty_shape(Traits::new(CellKind::Object, base));
        self.realm.prototypes[Class::Object as usize] = object_prototype;
        self.build_functions(object_prototype);
        self.build_prototypes(object_prototype);
        self.realm.array_shape = self.empty_shape(Traits::new(
            CellKind::Array,
            Some(self.prototype(Class::Array)),
        ));
        self.realm.list_shape = self.empty_shape(Traits::new(CellKind::Array, None));
        self.build_arguments_shapes(object_prototype);
        let global_shape = self.empty_shape(Traits {
            storage: Storage::Global,
            ..Traits::new(CellKind::Object, base)
        });
        self.realm.global_object = self.allocate_object(global_shape);
    }

    fn build_functions(&mut self, object_prototype: JsObject) {
        let template =
            self.native_template(&Method::new("", 0, |_, _| Ok(Value::UNDEFINED)), false);
        let prototype = self.new_object_of(CellKind::Function, Some(object_prototype));
        prototype.0.store(function::TEMPLATE, template);
        prototype.define(
            self,
            self.names.length,
            Value::int32(0),
            Attributes::CONFIGURABLE,
        );
        prototype.define(
            self,
            self.names.name,
            self.empty_string().value(),
            Attributes::CONFIGURABLE,
        );
        self.realm.prototypes[Class::Function as usize] = prototype;
        let traits = Traits {
            storage: Storage::Lazy,
            ..Traits::new(CellKind::Function, Some(prototype))
        };
        self.realm.closure_shape = self.empty_shape(traits);
        let bound = Method::new("", 0, call_bound);
        self.realm.bound_templates =
            Some([false, true].map(|is_constructor| self.native_template(&bound, is_constructor)));
    }

    fn build_prototypes(&mut self, object_prototype: JsObject) {
        self.realm.prototypes[Class::Array as usize] =
            self.new_object_of(CellKind::Array, Some(object_prototype));
        let wrapped = [
            (Class::String, self.empty_string().value()),
            (Class::Number, Value::int32(0)),
            (Class::Boolean, Value::FALSE),
        ];
        for (class, primitive) in wrapped {
            self.realm.prototypes[class as usize] = self.new_wrapper(primitive, object_prototype);
        }
        let ordinary = [
            Class::Date,
            Class::RegExp,
            Class::Error,
            Class::ArrayBuffer,
            Class::DataView,
            Class::TypedArray,
        ];
        let typed = TypedArrayKind::ALL.map(Class::of_typed_array);
        for (parent, classes) in [
            (Class::Object, &ordinary[..]),
            (Class::Error, &Class::NATIVE_ERRORS),
            (Class::TypedArray, &typed),
        ] {
            for &class in classes {
                self.realm.prototypes[class as usize] =
                    self.new_object_of(CellKind::Object, Some(self.prototype(parent)));
            }
        }
        // Primitives inherit from some of them without any shape saying so.
        for prototype in self.realm.prototypes {
            prototype.become_prototype(self);
        }
    }

    fn build_arguments_shapes(&mut self, object_prototype: JsObject) {
        let thrower = self.new_function(&Method::new("", 0, throw_restricted));
        thrower
            .set_integrity(self, Integrity::Frozen)
            .expect("a function can be frozen");
        let accessors = Accessors {
            getter: thrower.value(),
            setter: thrower.value(),
        };
        for name in ["arguments", "caller"] {
            let key = self.key(name);
            self.prototype(Class::Function).define_accessor(
                self,
                key,
                accessors,
                Attributes::CONFIGURABLE,
            );
        }
        let callee = Property::accessor(self, accessors, Attributes::NONE);
        self.realm.throwing_accessors = callee.stored;
        let root = self.empty_shape(Traits::new(CellKind::Arguments, Some(object_prototype)));
        let with_length =
            self.next_shape(root, Transition::Add(self.names.length, Attributes::HIDDEN));
        self.realm.sloppy_arguments_shape = self.next_shape(
            with_length,
            Transition::Add(self.names.callee, Attributes::HIDDEN),
        );
        self.realm.strict_arguments_shape = self.next_shape(
            with_length,
            Transition::Add(self.names.callee, callee.attributes),
        );
    }
}

/// `%ThrowTypeError%`. It spares plain sloppy functions, whose `caller` and `arguments` old programs read.
fn throw_restricted(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let template = args.this.as_function().map(JsObject::template);
    if template.is_some_and(|template| template.is_constructor && !template.is_strict) {
        return Ok(Value::UNDEFINED);
    }
    Err(vm.type_error(
        "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions or the arguments \
         objects for calls to them",
    ))
}
