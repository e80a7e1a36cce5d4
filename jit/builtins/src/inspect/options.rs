//! What `util.inspect` can be told, as a struct and as the object that scripts pass and are passed.

use hotstep_runtime::{
    Args, Attributes, JsObject, JsResult, JsSymbol, Method, PropertyKey, Value, ValueExt, Vm,
};

use super::inspect_with;
use super::primitives::Style;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compact {
    /// An object shares a line with its members only if fewer levels than this are open below it. 0 is `false`.
    Levels(usize),
    /// `true`: as much on each line as fits.
    Dense,
}

/// Which getters are called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Getters {
    None,
    All,
    WithoutSetter,
    WithSetter,
}

/// The options of node's `util.inspect`. A limit's largest value stands for none.
#[derive(Clone, Copy)]
pub struct InspectOptions {
    /// Objects below this level are only named.
    pub depth: i64,
    pub colors: bool,
    pub break_length: usize,
    pub compact: Compact,
    pub sorted: bool,
    /// The function that sorts the members' texts, if not by their units.
    pub comparator: Option<JsObject>,
    pub show_hidden: bool,
    pub show_proxy: bool,
    pub custom_inspect: bool,
    pub max_array_length: usize,
    pub max_string_length: usize,
    pub getters: Getters,
    pub numeric_separator: bool,
    /// The object that these were read from, whose other properties a custom `inspect` is passed too.
    pub given: Option<JsObject>,
}

const FUNCTION: &str = "$inspect";
const DEFAULTS: &str = "$inspectDefaults";
const CUSTOM: &str = "$inspectCustom";

impl InspectOptions {
    pub const DEFAULT: InspectOptions = InspectOptions {
        depth: 2,
        colors: false,
        break_length: 80,
        compact: Compact::Levels(3),
        sorted: false,
        comparator: None,
        show_hidden: false,
        show_proxy: false,
        custom_inspect: true,
        max_array_length: 100,
        max_string_length: 10_000,
        getters: Getters::None,
        numeric_separator: false,
        given: None,
    };

    /// What `util.inspect.defaultOptions` says now.
    pub fn current(vm: &mut Vm) -> JsResult<InspectOptions> {
        let defaults = vm.built_private(DEFAULTS).unwrap_or(Value::UNDEFINED);
        InspectOptions::DEFAULT.updated(vm, defaults)
    }

    /// With what the properties of `options` say, if that is an object.
    pub fn updated(mut self, vm: &mut Vm, options: Value) -> JsResult<InspectOptions> {
        let Some(object) = options.as_object() else {
            return Ok(self);
        };
        self.given = Some(object);
        for &key in object.enumerable_own_keys(vm)?.iter() {
            let value = object.get(vm, key)?;
            self.set(vm, &key.to_string(), value)?;
        }
        Ok(self)
    }

    fn set(&mut self, vm: &mut Vm, name: &str, value: Value) -> JsResult<()> {
        let mut limit = || match value {
            Value::NULL | Value::UNDEFINED => Ok(f64::INFINITY),
            _ => vm.to_number(value),
        };
        let is_on = value.to_boolean();
        match name {
            "depth" => self.depth = limit()?.floor() as i64,
            "breakLength" => self.break_length = limit()? as usize,
            "maxArrayLength" => self.max_array_length = limit()? as usize,
            "maxStringLength" => self.max_string_length = limit()? as usize,
            "colors" => self.colors = is_on,
            "showHidden" => self.show_hidden = is_on,
            "showProxy" => self.show_proxy = is_on,
            "customInspect" => self.custom_inspect = is_on,
            "numericSeparator" => self.numeric_separator = is_on,
            "sorted" => (self.sorted, self.comparator) = (is_on, value.as_function()),
            "compact" if value == Value::TRUE => self.compact = Compact::Dense,
            "compact" => self.compact = Compact::Levels(value.as_number().unwrap_or(0.0) as usize),
            "getters" => {
                self.getters = match value.as_string().map(|text| text.to_string()).as_deref() {
                    Some("get") => Getters::WithoutSetter,
                    Some("set") => Getters::WithSetter,
                    _ if value == Value::TRUE => Getters::All,
                    _ => Getters::None,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn to_object(self, vm: &mut Vm) -> JsObject {
        let limit = |n: usize| match n {
            usize::MAX => Value::number(f64::INFINITY),
            _ => Value::number(n as f64),
        };
        let compact = match self.compact {
            Compact::Dense => Value::TRUE,
            Compact::Levels(0) => Value::FALSE,
            Compact::Levels(levels) => limit(levels),
        };
        let getters = match self.getters {
            Getters::WithoutSetter => vm.string("get").value(),
            Getters::WithSetter => vm.string("set").value(),
            getters => (getters == Getters::All).into(),
        };
        let sorted = self.comparator.map_or(self.sorted.into(), JsObject::value);
        let object = vm.new_object();
        for (name, value) in [
            ("showHidden", self.show_hidden.into()),
            ("depth", depth_value(self.depth, 0)),
            ("colors", self.colors.into()),
            ("customInspect", self.custom_inspect.into()),
            ("showProxy", self.show_proxy.into()),
            ("maxArrayLength", limit(self.max_array_length)),
            ("maxStringLength", limit(self.max_string_length)),
            ("breakLength", limit(self.break_length)),
            ("compact", compact),
            ("sorted", sorted),
            ("getters", getters),
            ("numericSeparator", self.numeric_separator.into()),
        ] {
            vm.define_value(object, name, value, Attributes::DEFAULT);
        }
        object
    }

    /// The arguments for the custom `inspect` of an object at `level`.
    pub(super) fn custom_arguments(self, vm: &mut Vm, level: i64) -> JsResult<[Value; 3]> {
        static STYLIZE: Method = Method::new("stylize", 2, stylize);
        let options = self.to_object(vm);
        let stylize = vm.native_closure(&STYLIZE, self.colors.into());
        vm.define_value(options, "stylize", stylize.value(), Attributes::DEFAULT);
        if let Some(given) = self.given {
            for &key in given.enumerable_own_keys(vm)?.iter() {
                if options.own(vm, key).is_none() {
                    let value = given.get(vm, key)?;
                    options.define(vm, key, value, Attributes::DEFAULT);
                }
            }
        }
        let inspect = inspect_function(vm).value();
        Ok([depth_value(self.depth, level), options.value(), inspect])
    }
}

fn depth_value(depth: i64, level: i64) -> Value {
    match depth {
        i64::MAX => Value::NULL,
        _ => Value::number(depth.saturating_sub(level) as f64),
    }
}

fn stylize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let style = Style::named(&vm.describe(args.get(1)));
    let Some(style) = style.filter(|_| args.callee.context().to_boolean()) else {
        return Ok(args.get(0));
    };
    let text = style.paint(&vm.to_string(args.get(0))?.to_string());
    Ok(vm.string(&text).value())
}

/// `util.inspect.custom`
pub(super) fn custom_key(vm: &mut Vm) -> PropertyKey {
    if let Some(symbol) = vm.built_private(CUSTOM).and_then(Value::as_symbol) {
        return symbol.key();
    }
    let name = vm.string("nodejs.util.inspect.custom");
    let symbol = JsSymbol::registered(vm, name);
    vm.define_private(CUSTOM, symbol.value());
    symbol.key()
}

/// The one `util.inspect`, with its `custom` and `defaultOptions`.
pub fn inspect_function(vm: &mut Vm) -> JsObject {
    if let Some(function) = vm.built_private(FUNCTION).and_then(Value::as_object) {
        return function;
    }
    let function = vm.new_function(&Method::new("inspect", 2, inspect));
    let custom = custom_key(vm).to_word();
    vm.define_value(function, "custom", custom, Attributes::DEFAULT);
    let defaults = Method::accessor(
        "defaultOptions",
        |vm, _| Ok(defaults(vm).value()),
        set_defaults,
    );
    vm.define_methods(function, &[defaults]);
    vm.define_private(FUNCTION, function.value());
    function
}

fn defaults(vm: &mut Vm) -> JsObject {
    let known = vm.built_private(DEFAULTS).and_then(Value::as_object);
    known.unwrap_or_else(|| {
        let defaults = InspectOptions::DEFAULT.to_object(vm);
        vm.define_private(DEFAULTS, defaults.value());
        defaults
    })
}

fn set_defaults(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(given) = args.get(0).as_object() else {
        return Err(vm.type_error("The \"options\" argument must be of type object."));
    };
    let defaults = defaults(vm);
    for &key in given.enumerable_own_keys(vm)?.iter() {
        let value = given.get(vm, key)?;
        defaults.set(vm, key, value)?;
    }
    Ok(Value::UNDEFINED)
}

/// Also in its old form, `inspect(value, showHidden, depth, colors)`.
fn inspect(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut options = InspectOptions::current(vm)?;
    for (name, &value) in ["showHidden", "depth", "colors"].iter().zip(args.rest(1)) {
        if !value.is_undefined() && !value.is_object() {
            options.set(vm, name, value)?;
        }
    }
    let options = options.updated(vm, args.get(1))?;
    let text = inspect_with(vm, args.get(0), options)?;
    Ok(vm.string(&text).value())
}
