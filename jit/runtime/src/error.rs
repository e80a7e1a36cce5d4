//! Exceptions, and the errors that the engine throws. Their messages are V8's.

use hotstep_layout::{CellKind, Value};

use crate::{
    Attributes, Body, Class, JsObject, JsString, PropertyKey, Refusal, StringBuilder, ValueExt, Vm,
    format_number,
};

/// An exception is pending in the `Vm`.
#[derive(Debug, PartialEq, Eq)]
pub struct Throw(pub(crate) ());

impl Throw {
    /// For an exception that generated code left pending.
    pub const PENDING: Throw = Throw(());
}

pub type JsResult<T> = Result<T, Throw>;

impl Vm {
    #[cold]
    pub fn type_error(&mut self, message: impl AsRef<str>) -> Throw {
        self.throw_error(Class::TypeError, message)
    }

    #[cold]
    pub fn range_error(&mut self, message: impl AsRef<str>) -> Throw {
        self.throw_error(Class::RangeError, message)
    }

    #[cold]
    pub fn stack_overflow(&mut self) -> Throw {
        self.range_error("Maximum call stack size exceeded")
    }

    /// For a private member that an object lacks, which is read. A class's brand is described by `# ` and who has it.
    #[cold]
    pub fn undeclared_private(&mut self, key: PropertyKey, receiver: Value) -> Throw {
        if let Some(branded) = key.to_string().strip_prefix("# ") {
            return self.type_error(format!("Receiver must be {branded}"));
        }
        // A builtin's own private symbol is described by what reads it.
        if !key.to_string().starts_with('#') {
            let receiver = self.describe(receiver);
            return self.type_error(format!(
                "Method {key} called on incompatible receiver {receiver}"
            ));
        }
        self.type_error(format!(
            "Cannot read private member {key} from an object whose class did not declare it"
        ))
    }

    /// `class` is `Class::Error` or one of its kin.
    #[cold]
    pub fn throw_error(&mut self, class: Class, message: impl AsRef<str>) -> Throw {
        let (prototype, message) = (self.class_prototype(class), self.string(message.as_ref()));
        let error = self.new_error(prototype, Some(message));
        self.throw(error.value())
    }

    /// An error with the current stack.
    pub fn new_error(&mut self, prototype: JsObject, message: Option<JsString>) -> JsObject {
        self.new_error_below(prototype, message, None)
    }

    /// An error whose stack has only the callers of `below`.
    pub fn new_error_below(
        &mut self,
        prototype: JsObject,
        message: Option<JsString>,
        below: Option<JsObject>,
    ) -> JsObject {
        let error = self.new_object_of(CellKind::Error, Some(prototype));
        error.define(self, self.names.stack, Value::UNDEFINED, Attributes::HIDDEN);
        if let Some(message) = message {
            error.define(
                self,
                self.names.message,
                message.value(),
                Attributes::HIDDEN,
            );
        }
        let stack = self.stack_text(error, below);
        error.define(self, self.names.stack, stack, Attributes::HIDDEN);
        error
    }

    /// The `stack` for `error`: its name and message, then the frames below `below`. Runs no script.
    pub fn stack_text(&mut self, error: JsObject, below: Option<JsObject>) -> Value {
        let limit = self
            .constructor(Class::Error)
            .and_then(|error| self.peek(error, self.names.stack_trace_limit)?.as_number());
        let Some(limit) = limit else {
            return Value::UNDEFINED;
        };
        let mut text = StringBuilder::new();
        self.push_error_title(error, &mut text);
        if limit >= 1.0 {
            for frame in self.executor().capture_stack(self, limit as usize, below) {
                text.push_str("\n    at ");
                text.push_str(&frame);
            }
        }
        self.string_from_units(text.units()).value()
    }

    fn push_error_title(&mut self, error: JsObject, text: &mut StringBuilder) {
        match self
            .peek(error, self.names.name)
            .and_then(ValueExt::as_string)
        {
            Some(name) => text.push_string(self, name),
            None => text.push_str("Error"),
        }
        let message = self
            .peek(error, self.names.message)
            .and_then(ValueExt::as_string);
        if let Some(message) = message.filter(|message| !message.is_empty()) {
            if !text.is_empty() {
                text.push_str(": ");
            }
            text.push_string(self, message);
        }
    }

    /// The value of an own or inherited data property. Runs no script.
    pub fn peek(&mut self, object: JsObject, key: PropertyKey) -> Option<Value> {
        match object.resolve(self, key) {
            Some(crate::assumptions::Resolved::Value(value)) => Some(value),
            Some(_) => None,
            None => object.lookup(self, key)?.value(),
        }
    }

    /// The name of the object's constructor. Runs no script.
    pub fn constructor_name(&mut self, object: JsObject) -> Option<JsString> {
        let constructor = self.peek(object, self.names.constructor)?.as_function()?;
        self.peek(constructor, self.names.name)?
            .as_string()
            .filter(|name| !name.is_empty())
    }

    /// What `Function.prototype.toString` gives.
    pub fn function_text(&self, function: JsObject) -> String {
        let template = function.template();
        let source = match template.body {
            Body::Script(id) => self.executor.function_source(id),
            Body::Native(_) => None,
        };
        // The text must parse, which it would not with the names of some of RegExp's getters.
        let parses = !template.name.contains(['&', '+', '`', '\'']);
        let name = if parses { &template.name } else { "" };
        source.unwrap_or_else(|| format!("function {name}() {{ [native code] }}"))
    }

    /// How an error's message names a value. Runs no script.
    pub fn describe(&mut self, value: Value) -> String {
        if let Some(n) = value.as_number() {
            return format_number(n);
        }
        if let Some(bigint) = value.as_bigint() {
            return bigint.to_string();
        }
        if let Some(symbol) = value.as_symbol() {
            return symbol.to_string();
        }
        let Some(object) = value.as_object() else {
            return value
                .as_string()
                .map_or_else(|| format!("{value:?}"), |string| string.to_string());
        };
        match object.kind() {
            CellKind::Function => self.function_text(object),
            CellKind::Array => "[object Array]".to_owned(),
            CellKind::Proxy => "#<Object>".to_owned(),
            CellKind::Error => {
                let mut title = StringBuilder::new();
                self.push_error_title(object, &mut title);
                title.units().to_string_lossy()
            }
            _ => self
                .constructor_name(object)
                .map_or_else(|| "[object Object]".to_owned(), |name| format!("#<{name}>")),
        }
    }

    /// The `TypeError` for an operation on the property `key` of `base` that was refused.
    #[cold]
    pub fn refused(&mut self, refusal: Refusal, base: Value, key: PropertyKey) -> Throw {
        let (type_name, base) = (self.type_of(base), self.describe(base));
        self.type_error(match refusal {
            Refusal::ReadOnly => {
                format!("Cannot assign to read only property '{key}' of {type_name} '{base}'")
            }
            Refusal::NoSetter => {
                format!("Cannot set property {key} of {base} which has only a getter")
            }
            Refusal::NotExtensible => {
                format!("Cannot add property {key}, object is not extensible")
            }
            Refusal::Primitive => format!("Cannot create property '{key}' on {type_name} '{base}'"),
            Refusal::Redefine => format!("Cannot redefine property: {key}"),
            Refusal::Delete => format!("Cannot delete property '{key}' of {base}"),
            Refusal::SetTrap => {
                format!("'set' on proxy: trap returned falsish for property '{key}'")
            }
            Refusal::DefineTrap => {
                format!("'defineProperty' on proxy: trap returned falsish for property '{key}'")
            }
            Refusal::DeleteTrap => {
                format!("'deleteProperty' on proxy: trap returned falsish for property '{key}'")
            }
            Refusal::InvalidTypedIndex => "Invalid typed array index".to_owned(),
        })
    }
}
