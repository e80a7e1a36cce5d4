//! The objects and shapes that exist before any builtin is installed.

use hotstep_heap::Tracer;
use hotstep_layout::cell::function;
use hotstep_layout::{CellKind, ShapeId, TypedArrayKind, Value};

use crate::call::call_bound;
use crate::cell::RawCell;
use crate::proxy::call_proxy;
use crate::shape::{Storage, Traits, Transition};
use crate::{
    Accessors, Args, Attributes, FunctionTemplate, Integrity, JsObject, JsResult, Method, Property,
    ValueExt, Vm,
};

macro_rules! classes {
    ($($(#[$doc:meta])* $class:ident: $parent:ident,)*) => {
        /// A builtin prototype, and its constructor if it has one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class {
            Object,
            $($(#[$doc])* $class,)*
        }

        /// What each prototype but the first inherits from.
        const PARENTS: &[Class] = &[$(Class::$parent,)*];
    };
}

classes! {
    Function: Object,
    Array: Object,
    String: Object,
    Number: Object,
    Boolean: Object,
    Date: Object,
    RegExp: Object,
    Error: Object,
    EvalError: Error,
    RangeError: Error,
    ReferenceError: Error,
    SyntaxError: Error,
    TypeError: Error,
    UriError: Error,
    ArrayBuffer: Object,
    /// `%TypedArray%`
    TypedArray: Object,
    Int8Array: TypedArray,
    Uint8Array: TypedArray,
    Uint8ClampedArray: TypedArray,
    Int16Array: TypedArray,
    Uint16Array: TypedArray,
    Int32Array: TypedArray,
    Uint32Array: TypedArray,
    Float32Array: TypedArray,
    Float64Array: TypedArray,
    // From here on, a prototype is made when `Vm::class_prototype` is first asked for it.
    Symbol: Object,
    BigInt: Object,
    DataView: Object,
    Float16Array: TypedArray,
    BigInt64Array: TypedArray,
    BigUint64Array: TypedArray,
    SuppressedError: Error,
    Iterator: Object,
    ArrayIterator: Iterator,
    StringIterator: Iterator,
    RegExpStringIterator: Iterator,
    MapIterator: Iterator,
    SetIterator: Iterator,
    IteratorHelper: Iterator,
    IteratorWrapper: Iterator,
    Map: Object,
    Set: Object,
    WeakMap: Object,
    WeakSet: Object,
    WeakRef: Object,
    FinalizationRegistry: Object,
    DisposableStack: Object,
    AsyncDisposableStack: Object,
    AggregateError: Error,
    Promise: Object,
    AsyncFunction: Function,
    GeneratorFunction: Function,
    Generator: Iterator,
    AsyncIterator: Object,
    AsyncGeneratorFunction: Function,
    AsyncGenerator: AsyncIterator,
    AsyncFromSyncIterator: AsyncIterator,
}

const CLASSES: usize = PARENTS.len() + 1;

/// A builtin that the runtime recognizes or hands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Original {
    /// `Array.prototype.values`
    ArrayValues,
    ArrayIteratorNext,
    /// These four are iterators, whose shapes the others of their classes are made with.
    ArrayIteratorModel,
    StringIteratorModel,
    MapIteratorModel,
    SetIteratorModel,
    RegExpExec,
    /// An object with the shape of a new `RegExp`.
    RegExpModel,
    /// Likewise for `Promise`.
    PromiseModel,
    PromiseThen,
    /// `Function.prototype[Symbol.hasInstance]`
    HasInstance,
    /// The getter of `%TypedArray%.prototype.length`, which inline caches replace by a load.
    TypedArrayLength,
}

const ORIGINALS: usize = Original::TypedArrayLength as usize + 1;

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
            TypedArrayKind::Float16 => Class::Float16Array,
            TypedArrayKind::BigInt64 => Class::BigInt64Array,
            TypedArrayKind::BigUint64 => Class::BigUint64Array,
        }
    }
}

pub(crate) struct Realm {
    prototypes: [Option<JsObject>; CLASSES],
    pub constructors: [Option<JsObject>; CLASSES],
    global_object: JsObject,
    pub object_shape: ShapeId,
    pub array_shape: ShapeId,
    pub list_shape: ShapeId,
    pub closure_shape: ShapeId,
    /// That of a function that has made its `length` and `name`, which are inline.
    pub named_function_shape: ShapeId,
    /// Those of generator, async and async generator functions, once there is one.
    pub coroutine_shapes: [ShapeId; 3],
    pub sloppy_arguments_shape: ShapeId,
    pub strict_arguments_shape: ShapeId,
    /// What a strict arguments object stores as its `callee`.
    pub throwing_accessors: Value,
    /// They are pinned.
    originals: [Value; ORIGINALS],
    pub iterator_result_shape: ShapeId,
    /// For targets that are not constructors, and for those that are.
    pub bound_templates: Option<[&'static FunctionTemplate; 2]>,
    /// Likewise.
    pub proxy_templates: Option<[&'static FunctionTemplate; 2]>,
}

impl Realm {
    pub fn placeholder() -> Realm {
        Realm {
            prototypes: [None; CLASSES],
            constructors: [None; CLASSES],
            global_object: JsObject(RawCell::PLACEHOLDER),
            object_shape: ShapeId::NONE,
            array_shape: ShapeId::NONE,
            list_shape: ShapeId::NONE,
            closure_shape: ShapeId::NONE,
            named_function_shape: ShapeId::NONE,
            coroutine_shapes: [ShapeId::NONE; 3],
            sloppy_arguments_shape: ShapeId::NONE,
            strict_arguments_shape: ShapeId::NONE,
            throwing_accessors: Value::EMPTY,
            originals: [Value::UNDEFINED; ORIGINALS],
            iterator_result_shape: ShapeId::NONE,
            bound_templates: None,
            proxy_templates: None,
        }
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        for object in self
            .prototypes
            .iter()
            .chain(&self.constructors)
            .flatten()
            .chain([&self.global_object])
        {
            tracer.value(object.value());
        }
        tracer.value(self.throwing_accessors);
        tracer.shape(self.iterator_result_shape);
        tracer.shape(self.object_shape);
        tracer.shape(self.array_shape);
        tracer.shape(self.list_shape);
        tracer.shape(self.closure_shape);
        tracer.shape(self.named_function_shape);
        self.coroutine_shapes
            .iter()
            .for_each(|&shape| tracer.shape(shape));
        tracer.shape(self.sloppy_arguments_shape);
        tracer.shape(self.strict_arguments_shape);
    }
}

impl Vm {
    #[inline]
    pub fn global_object(&self) -> JsObject {
        self.realm.global_object
    }

    /// The prototype of a class that is known to be built. For a lazy one, see [`Vm::class_prototype`].
    #[inline]
    pub fn prototype(&self, class: Class) -> JsObject {
        self.built_prototype(class).expect("the class is built")
    }

    #[inline]
    pub fn built_prototype(&self, class: Class) -> Option<JsObject> {
        self.realm.prototypes[class as usize]
    }

    /// Makes an empty prototype for a class that has none.
    pub(crate) fn make_prototype(&mut self, class: Class) -> JsObject {
        if let Some(prototype) = self.built_prototype(class) {
            return prototype;
        }
        let parent = self.class_prototype(PARENTS[class as usize - 1]);
        // Installing the parent may have asked for this one.
        self.built_prototype(class).unwrap_or_else(|| {
            let prototype = self.new_object_of(CellKind::Object, Some(parent));
            self.set_class_prototype(class, prototype);
            prototype
        })
    }

    fn set_class_prototype(&mut self, class: Class, prototype: JsObject) {
        self.realm.prototypes[class as usize] = Some(prototype);
        // Primitives inherit from some of them without any shape saying so.
        prototype.become_prototype(self);
    }

    /// The original constructor, once [`Vm::define_class`] has made it.
    #[inline]
    pub fn constructor(&self, class: Class) -> Option<JsObject> {
        self.realm.constructors[class as usize]
    }

    /// Where a primitive finds its methods.
    #[inline]
    pub fn primitive_prototype(&mut self, value: Value) -> Option<JsObject> {
        match value.shape() {
            ShapeId::STRING => Some(self.prototype(Class::String)),
            ShapeId::NUMBER => Some(self.prototype(Class::Number)),
            ShapeId::BOOLEAN => Some(self.prototype(Class::Boolean)),
            ShapeId::SYMBOL => Some(self.class_prototype(Class::Symbol)),
            ShapeId::BIGINT => Some(self.class_prototype(Class::BigInt)),
            _ => None,
        }
    }

    /// `undefined` until its builtin is installed.
    #[inline]
    pub fn original(&self, which: Original) -> Value {
        self.realm.originals[which as usize]
    }

    pub fn set_original(&mut self, which: Original, function: Value) {
        self.pin(function);
        self.realm.originals[which as usize] = function;
    }

    pub(crate) fn build_realm(&mut self) {
        let object_prototype = self.new_object_of(CellKind::Object, None);
        let base = Some(object_prototype);
        self.realm.object_shape = self.empty_shape(Traits::new(CellKind::Object, base));
        self.set_class_prototype(Class::Object, object_prototype);
        self.realm.iterator_result_shape = self
            .literal_shape(&[self.names.value, self.names.done])
            .expect("the keys differ");
        // A debugger's expression can make such results, and must widen nothing.
        self.new_object_with(self.realm.iterator_result_shape, &[Value::UNDEFINED; 2]);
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
        self.set_class_prototype(Class::Function, prototype);
        let traits = Traits {
            storage: Storage::Lazy,
            ..Traits::new(CellKind::Function, Some(prototype))
        };
        self.realm.closure_shape = self.empty_shape(traits);
        let steps = [
            Transition::Materialize,
            Transition::Add(self.names.length, Attributes::CONFIGURABLE),
            Transition::Add(self.names.name, Attributes::CONFIGURABLE),
        ];
        self.realm.named_function_shape = steps
            .into_iter()
            .fold(self.realm.closure_shape, |shape, step| {
                self.next_shape(shape, step)
            });
        [self.realm.bound_templates, self.realm.proxy_templates] =
            [call_bound, call_proxy].map(|native| {
                let method = Method::new("", 0, native);
                Some(
                    [false, true]
                        .map(|is_constructor| self.native_template(&method, is_constructor)),
                )
            });
    }

    fn build_prototypes(&mut self, object_prototype: JsObject) {
        let array = self.new_object_of(CellKind::Array, Some(object_prototype));
        self.set_class_prototype(Class::Array, array);
        let wrapped = [
            (Class::String, self.empty_string().value()),
            (Class::Number, Value::int32(0)),
            (Class::Boolean, Value::FALSE),
        ];
        for (class, primitive) in wrapped {
            let wrapper = self.new_wrapper(primitive, object_prototype);
            self.set_class_prototype(class, wrapper);
        }
        let ordinary = [Class::Date, Class::RegExp, Class::ArrayBuffer].into_iter();
        for class in ordinary
            .chain(Class::NATIVE_ERRORS)
            .chain(TypedArrayKind::IN_CODE.map(Class::of_typed_array))
        {
            self.make_prototype(class);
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
        [
            self.realm.sloppy_arguments_shape,
            self.realm.strict_arguments_shape,
        ] = [Attributes::HIDDEN, callee.attributes].map(|attributes| {
            let with_callee =
                self.next_shape(with_length, Transition::Add(self.names.callee, attributes));
            self.next_shape(
                with_callee,
                Transition::Add(self.symbols.iterator, Attributes::HIDDEN),
            )
        });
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
