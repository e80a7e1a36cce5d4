//! Defining builtins from tables.
//!
//! ```text
//! const METHODS: &[Method] = &[
//!     Method::new("push", 1, push).intrinsic(Intrinsic::ArrayPush),
//!     Method::script("map", 1, include_str!("map.js")),
//!     Method::getter("size", size),
//!     Method::new("[Symbol.iterator]", 0, iterator),
//! ];
//! vm.define_class(Class::Array, Method::new("Array", 1, construct), STATICS, METHODS);
//! ```

use std::borrow::Cow;

use hotstep_layout::{Intrinsic, Value};

use crate::{
    Accessors, Attributes, Body, Class, FunctionTemplate, JsObject, NativeFn, PropertyKey, Vm,
};

#[derive(Clone, Copy)]
enum Kind {
    Native(NativeFn),
    Script(&'static str),
    Accessor(NativeFn, Option<NativeFn>),
}

/// One row of a table of builtins.
#[derive(Clone, Copy)]
pub struct Method {
    name: &'static str,
    length: u32,
    kind: Kind,
    intrinsic: Option<Intrinsic>,
    attributes: Attributes,
}

impl Method {
    /// The static getter that gives `this`.
    pub const SPECIES: Method =
        Method::getter("[Symbol.species]", |_, args| Ok(args.this)).intrinsic(Intrinsic::Species);

    pub const fn new(name: &'static str, length: u32, native: NativeFn) -> Method {
        Method {
            name,
            length,
            kind: Kind::Native(native),
            intrinsic: None,
            attributes: Attributes::HIDDEN,
        }
    }

    /// A builtin written in JavaScript. See [`Executor::builtin_template`](crate::Executor::builtin_template).
    pub const fn script(name: &'static str, length: u32, source: &'static str) -> Method {
        Method {
            name,
            length,
            kind: Kind::Script(source),
            intrinsic: None,
            attributes: Attributes::HIDDEN,
        }
    }

    pub const fn getter(name: &'static str, getter: NativeFn) -> Method {
        Method {
            name,
            length: 0,
            kind: Kind::Accessor(getter, None),
            intrinsic: None,
            attributes: Attributes::HIDDEN,
        }
    }

    pub const fn accessor(name: &'static str, getter: NativeFn, setter: NativeFn) -> Method {
        Method {
            name,
            length: 0,
            kind: Kind::Accessor(getter, Some(setter)),
            intrinsic: None,
            attributes: Attributes::HIDDEN,
        }
    }

    pub const fn intrinsic(self, intrinsic: Intrinsic) -> Method {
        Method {
            intrinsic: Some(intrinsic),
            ..self
        }
    }

    /// For a property that is not both writable and configurable.
    pub const fn attributes(self, attributes: Attributes) -> Method {
        Method { attributes, ..self }
    }

    pub const fn name(&self) -> &'static str {
        self.name
    }
}

impl Vm {
    /// The template for a row made by [`Method::new`], from which [`Vm::new_closure`] makes functions.
    pub fn native_template(
        &mut self,
        method: &Method,
        is_constructor: bool,
    ) -> &'static FunctionTemplate {
        let Kind::Native(native) = method.kind else {
            panic!("{} is not a native function", method.name);
        };
        let template = self.describe_native(method.name.into(), method.length, native);
        self.keep_template(FunctionTemplate {
            is_constructor,
            intrinsic: method.intrinsic,
            ..template
        })
    }

    /// A new function for a row made by [`Method::new`], which can read `context` from its callee. The row must be a
    /// `static`, as its address finds the template that all its closures share.
    pub fn native_closure(&mut self, method: &'static Method, context: Value) -> JsObject {
        let key = std::ptr::from_ref(method) as usize;
        let template = self
            .closure_templates
            .get(&key)
            .copied()
            .unwrap_or_else(|| {
                let template = self.native_template(method, false);
                self.closure_templates.insert(key, template);
                template
            });
        self.new_closure(template, context)
    }

    fn describe_native(
        &self,
        name: Cow<'static, str>,
        length: u32,
        native: NativeFn,
    ) -> FunctionTemplate {
        FunctionTemplate {
            script: 0,
            entry: self.native_entry.into(),
            name,
            length,
            is_constructor: false,
            is_strict: true,
            flavor: crate::Flavor::Plain,
            intrinsic: None,
            body: Body::Native(native),
        }
    }

    /// The function for a row that is no accessor. Each call keeps a new template.
    pub fn new_function(&mut self, method: &Method) -> JsObject {
        let template = match method.kind {
            Kind::Script(source) => {
                self.executor()
                    .builtin_template(self, method.name, method.length, source)
            }
            _ => self.native_template(method, false),
        };
        self.new_closure(template, Value::UNDEFINED)
    }

    /// Adds the rows to `target`, not enumerable.
    pub fn define_methods(&mut self, target: JsObject, methods: &[Method]) {
        for method in methods {
            let key = self.builtin_key(method.name);
            let Kind::Accessor(getter, setter) = method.kind else {
                let function = self.new_function(method);
                target.define(self, key, function.value(), method.attributes);
                continue;
            };
            let mut half = |prefix, length, native| {
                let template = self.describe_native(
                    format!("{prefix} {}", method.name).into(),
                    length,
                    native,
                );
                let template = self.keep_template(FunctionTemplate {
                    intrinsic: method.intrinsic.filter(|_| prefix == "get"),
                    ..template
                });
                self.new_closure(template, Value::UNDEFINED).value()
            };
            let getter = half("get", 0, getter);
            let setter = setter.map_or(Value::UNDEFINED, |setter| half("set", 1, setter));
            target.define_accessor(
                self,
                key,
                Accessors { getter, setter },
                Attributes::CONFIGURABLE,
            );
        }
    }

    /// The key that a table means by `name`, which may be like `[Symbol.iterator]`.
    pub fn builtin_key(&mut self, name: &str) -> PropertyKey {
        match name
            .strip_prefix("[Symbol.")
            .and_then(|rest| rest.strip_suffix(']'))
        {
            Some(name) => {
                self.symbols
                    .all()
                    .find(|&(known, _)| known == name)
                    .expect("a well-known symbol")
                    .1
            }
            None => self.key(name),
        }
    }

    /// Gives the method `existing` of `target` a second name, and returns the function.
    pub fn define_alias(&mut self, target: JsObject, name: &str, existing: &str) -> Value {
        let key = self.builtin_key(existing);
        let function = self.peek(target, key).expect("the method is defined");
        self.define_value(target, name, function, Attributes::HIDDEN);
        function
    }

    /// Makes each of the two name the other.
    pub fn link_prototype(&mut self, constructor: JsObject, prototype: JsObject) {
        prototype.define(
            self,
            self.names.constructor,
            constructor.value(),
            Attributes::HIDDEN,
        );
        constructor.define(
            self,
            self.names.prototype,
            prototype.value(),
            Attributes::WRITABLE,
        );
    }

    /// Sets `target[Symbol.toStringTag]`.
    pub fn define_tag(&mut self, target: JsObject, tag: &str) {
        let tag = self.atom(tag).value();
        target.define(
            self,
            self.symbols.to_string_tag,
            tag,
            Attributes::CONFIGURABLE,
        );
    }

    /// Adds numbers that cannot be changed to `target`.
    pub fn define_constants(&mut self, target: JsObject, constants: &[(&str, f64)]) {
        for &(name, n) in constants {
            self.define_value(target, name, Value::number(n), Attributes::NONE);
        }
    }

    pub fn define_value(
        &mut self,
        target: JsObject,
        name: &str,
        value: Value,
        attributes: Attributes,
    ) {
        let key = self.builtin_key(name);
        target.define(self, key, value, attributes);
    }

    /// Adds a property to the global object, not enumerable.
    pub fn define_global(&mut self, name: &str, value: Value) {
        let key = self.builtin_key(name);
        self.put_builtin_global(key, value);
    }

    pub fn define_global_functions(&mut self, functions: &[Method]) {
        for method in functions {
            let function = self.new_function(method);
            self.define_global(method.name, function.value());
        }
    }

    /// A global object of functions, such as `Math`, tagged with its name.
    pub fn define_namespace(&mut self, name: &str, methods: &[Method]) -> JsObject {
        let namespace = self.new_object();
        self.define_methods(namespace, methods);
        self.define_tag(namespace, name);
        self.define_global(name, namespace.value());
        namespace
    }

    /// Makes the constructor of `class` a global, links it with the prototype, and fills both.
    pub fn define_class(
        &mut self,
        class: Class,
        constructor: Method,
        statics: &[Method],
        methods: &[Method],
    ) -> JsObject {
        let function = self.define_hidden_class(class, constructor, statics, methods);
        self.define_global(constructor.name, function.value());
        function
    }

    /// As [`Vm::define_class`], without the global.
    pub fn define_hidden_class(
        &mut self,
        class: Class,
        constructor: Method,
        statics: &[Method],
        methods: &[Method],
    ) -> JsObject {
        let template = self.native_template(&constructor, true);
        let function = self.new_closure(template, Value::UNDEFINED);
        self.realm.constructors[class as usize] = Some(function);
        let prototype = self.class_prototype(class);
        function.define(
            self,
            self.names.prototype,
            prototype.value(),
            Attributes::NONE,
        );
        prototype.define(
            self,
            self.names.constructor,
            function.value(),
            Attributes::HIDDEN,
        );
        self.define_methods(function, statics);
        self.define_methods(prototype, methods);

        function
    }
}
