//! What an object is called: its constructor, its tag, and the titles of functions and boxed primitives.

use hotstep_runtime::{Body, Flavor, JsObject, PropertyKey, TypedArray, Value, ValueExt};

use super::primitives::Style;
use super::{Inspector, MAX_CHAIN};

pub struct Name {
    /// None without a prototype.
    pub constructor: Option<String>,
    /// `Symbol.toStringTag`, or empty.
    pub tag: String,
}

impl Name {
    /// Such as `Foo(2) [Map] `. `kind` stands in for a missing constructor.
    pub fn prefix(&self, kind: &str, size: &str) -> String {
        let tag = &self.tag;
        match &self.constructor {
            None if tag.is_empty() || tag == kind => format!("[{kind}{size}: null prototype] "),
            None => format!("[{kind}{size}: null prototype] [{tag}] "),
            Some(name) if tag.is_empty() => format!("{name}{size} "),
            Some(name) if tag.rsplit('.').next() == Some(name) => format!("{tag}{size} "),
            Some(name) => format!("{name}{size} [{tag}] "),
        }
    }

    /// A prefix only where it says more than the brackets or the literal do.
    pub fn unusual_prefix(&self, kind: &str, size: &str) -> String {
        match self.is(kind) && self.tag.is_empty() {
            true => String::new(),
            false => self.prefix(kind, size),
        }
    }

    pub fn is(&self, kind: &str) -> bool {
        self.constructor.as_deref() == Some(kind)
    }

    fn tag_suffix(&self) -> String {
        match self.tag.is_empty() || self.is(&self.tag) {
            true => String::new(),
            false => format!(" [{}]", self.tag),
        }
    }
}

impl Inspector<'_> {
    pub(super) fn text_property(&mut self, object: JsObject, key: PropertyKey) -> Option<String> {
        let string = self.read(object, key).as_string()?;
        Some(self.text(string))
    }

    fn function_name(&mut self, function: JsObject) -> Option<String> {
        // Making its properties would change its shape, and a debugger's look must change nothing.
        let name = match function.has_lazy_properties(self.vm) {
            true => Some(function.template().name.to_string()),
            false => self.text_property(function, self.vm.names.name),
        };
        name.filter(|name| !name.is_empty())
    }

    /// The object, and then its prototypes.
    pub(super) fn chain(&self, object: JsObject) -> Vec<JsObject> {
        let chain = std::iter::successors(Some(object), |next| next.prototype(self.vm));
        chain.take(MAX_CHAIN).collect()
    }

    /// Whether it is the prototype of one of the engine's own classes.
    pub(super) fn is_builtin_prototype(&mut self, object: JsObject) -> bool {
        self.own_constructor(object)
            .is_some_and(|constructor| matches!(constructor.template().body, Body::Native(_)))
    }

    /// Whether it is the target of a module's namespace.
    pub(super) fn is_namespace(&mut self, object: JsObject) -> bool {
        let tag = object.own(self.vm, self.vm.symbols.to_string_tag);
        let tag = tag.filter(|tag| !tag.attributes.is_configurable());
        object.prototype(self.vm).is_none()
            && tag.and_then(|tag| tag.value()) == Some(self.vm.atom("Module").value())
    }

    pub(super) fn name(&mut self, object: JsObject, level: i64) -> Name {
        let key = self.vm.symbols.to_string_tag;
        let is_listed = object
            .own(self.vm, key)
            .is_some_and(|own| self.options.show_hidden || own.attributes.is_enumerable());
        let tag = match TypedArray::from_value(self.vm, object.value()) {
            _ if is_listed => None,
            Some(array) => Some(format!("{:?}Array", array.kind())),
            None => self.text_property(object, key),
        };
        Name {
            constructor: self.constructor_name(object, level),
            tag: tag.unwrap_or_default(),
        }
    }

    /// The name of the nearest `constructor` that the object is an instance of.
    fn constructor_name(&mut self, object: JsObject, level: i64) -> Option<String> {
        let chain = self.chain(object);
        let parent = *chain.get(1)?;
        let name = chain.iter().find_map(|&holder| {
            let constructor = self.own_constructor(holder)?;
            let prototype = self
                .vm
                .peek(constructor, self.vm.names.prototype)?
                .as_object()?;
            chain[1..]
                .contains(&prototype)
                .then(|| self.function_name(constructor))?
        });
        name.or_else(|| {
            let parent = if level > self.options.depth.min(100) {
                "Complex prototype".to_owned()
            } else if let Some(name) = self.constructor_name(parent, level + 1) {
                name
            } else if parent.first_names(self.vm, true, 1).is_empty() {
                "[Object: null prototype] {}".to_owned()
            } else {
                "[Object: null prototype]".to_owned()
            };
            Some(format!("Object <{parent}>"))
        })
    }

    pub(super) fn boxed(&mut self, primitive: Value, name: &Name) -> (String, Style) {
        let (kind, style) = match primitive {
            _ if primitive.is_number() => ("Number", Style::NUMBER),
            _ if primitive.is_bigint() => ("BigInt", Style::NUMBER),
            _ if primitive.is_string() => ("String", Style::STRING),
            _ if primitive.is_symbol() => ("Symbol", Style::STRING),
            _ => ("Boolean", Style::NUMBER),
        };
        let note = match name.constructor.as_deref() {
            Some(name) if name == kind => String::new(),
            name => format!(" ({})", name.unwrap_or("null prototype")),
        };
        let colors = std::mem::take(&mut self.options.colors);
        let text = self.primitive(primitive);
        self.options.colors = colors;
        (
            format!("[{kind}{note}: {text}]{}", name.tag_suffix()),
            style,
        )
    }

    pub(super) fn function(&mut self, function: JsObject, name: &Name) -> String {
        let kind = match function.template().flavor {
            Flavor::Class | Flavor::DerivedClass => return self.class(function, name),
            Flavor::Plain => "Function",
            Flavor::Generator => "GeneratorFunction",
            Flavor::Async => "AsyncFunction",
            Flavor::AsyncGenerator => "AsyncGeneratorFunction",
        };
        let own_name = self.function_name(function);
        let own_name =
            own_name.map_or_else(|| " (anonymous)".to_owned(), |name| format!(": {name}"));
        let title = match &name.constructor {
            Some(_) if name.is(kind) => format!("[{kind}{own_name}]"),
            Some(other) => format!("[{kind}{own_name}] {other}"),
            None => format!("[{kind} (null prototype){own_name}]"),
        };
        title + &name.tag_suffix()
    }

    fn class(&mut self, class: JsObject, name: &Name) -> String {
        let has_name =
            class.has_lazy_properties(self.vm) || class.own(self.vm, self.vm.names.name).is_some();
        let own_name = self.function_name(class).filter(|_| has_name);
        let mut title = format!("[class {}", own_name.as_deref().unwrap_or("(anonymous)"));
        if let Some(constructor) = name.constructor.as_ref().filter(|_| !name.is("Function")) {
            title += &format!(" [{constructor}]");
        }
        title += &name.tag_suffix();
        let parent = match class.prototype(self.vm) {
            Some(parent) => self.function_name(parent),
            None => Some("[null prototype]".to_owned()),
        };
        if let Some(parent) = parent {
            title += &format!(" extends {parent}");
        }
        title + "]"
    }
}
