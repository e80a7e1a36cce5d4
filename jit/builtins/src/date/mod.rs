//! `Date` and its prototype. The time and the zone's offsets come only from the `Host`.

mod calendar;
mod format;
mod parse;
mod zone;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, Hint, JsObject, JsResult, JsString, Method, Value, ValueExt, Vm,
};

use calendar::{
    DATE, HOURS, MILLISECONDS, MINUTE, MINUTES, MONTH, SECONDS, YEAR, clip, compose, local_to_utc,
};

pub use calendar::{decompose, weekday};
pub use zone::Zone;

use crate::locale::date::{self as locale, Shows};

/// The object's fields: its time value, and the zone's offset at that time once the host has been asked.
const TIME: u32 = 0;
const OFFSET: u32 = 1;

const LOCAL: bool = true;
const UTC: bool = false;

const STATICS: &[Method] = &[
    Method::new("now", 0, |vm, _| Ok(Value::number(now(vm)))),
    Method::new("parse", 1, |vm, args| {
        let text = vm.to_string(args.get(0))?;
        Ok(Value::number(parse(vm, text)))
    }),
    Method::new("UTC", 7, |vm, args| {
        Ok(Value::number(clip(from_arguments(vm, args)?)))
    }),
];

const METHODS: &[Method] = &[
    Method::new("getFullYear", 0, get::<YEAR, LOCAL>),
    Method::new("setFullYear", 3, set::<YEAR, LOCAL>),
    Method::new("getMonth", 0, get::<MONTH, LOCAL>),
    Method::new("setMonth", 2, set::<MONTH, LOCAL>),
    Method::new("getDate", 0, get::<DATE, LOCAL>),
    Method::new("setDate", 1, set::<DATE, LOCAL>),
    Method::new("getHours", 0, get::<HOURS, LOCAL>),
    Method::new("setHours", 4, set::<HOURS, LOCAL>),
    Method::new("getMinutes", 0, get::<MINUTES, LOCAL>),
    Method::new("setMinutes", 3, set::<MINUTES, LOCAL>),
    Method::new("getSeconds", 0, get::<SECONDS, LOCAL>),
    Method::new("setSeconds", 2, set::<SECONDS, LOCAL>),
    Method::new("getMilliseconds", 0, get::<MILLISECONDS, LOCAL>),
    Method::new("setMilliseconds", 1, set::<MILLISECONDS, LOCAL>),
    Method::new("getDay", 0, get_day::<LOCAL>),
    Method::new("getUTCFullYear", 0, get::<YEAR, UTC>),
    Method::new("setUTCFullYear", 3, set::<YEAR, UTC>),
    Method::new("getUTCMonth", 0, get::<MONTH, UTC>),
    Method::new("setUTCMonth", 2, set::<MONTH, UTC>),
    Method::new("getUTCDate", 0, get::<DATE, UTC>),
    Method::new("setUTCDate", 1, set::<DATE, UTC>),
    Method::new("getUTCHours", 0, get::<HOURS, UTC>),
    Method::new("setUTCHours", 4, set::<HOURS, UTC>),
    Method::new("getUTCMinutes", 0, get::<MINUTES, UTC>),
    Method::new("setUTCMinutes", 3, set::<MINUTES, UTC>),
    Method::new("getUTCSeconds", 0, get::<SECONDS, UTC>),
    Method::new("setUTCSeconds", 2, set::<SECONDS, UTC>),
    Method::new("getUTCMilliseconds", 0, get::<MILLISECONDS, UTC>),
    Method::new("setUTCMilliseconds", 1, set::<MILLISECONDS, UTC>),
    Method::new("getUTCDay", 0, get_day::<UTC>),
    Method::new("toString", 0, |vm, args| {
        text(vm, args, format::date_and_time)
    }),
    Method::new("toDateString", 0, |vm, args| text(vm, args, format::date)),
    Method::new("toTimeString", 0, |vm, args| text(vm, args, format::time)),
    Method::new("toUTCString", 0, |vm, args| text(vm, args, format::utc)),
    Method::new("toLocaleString", 0, |vm, args| {
        locale_text(vm, args, Shows::Both)
    }),
    Method::new("toLocaleDateString", 0, |vm, args| {
        locale_text(vm, args, Shows::Date)
    }),
    Method::new("toLocaleTimeString", 0, |vm, args| {
        locale_text(vm, args, Shows::Time)
    }),
    Method::new("toISOString", 0, to_iso_string),
    Method::new("toJSON", 1, to_json),
    Method::new("valueOf", 0, get_time),
    Method::new("getTime", 0, get_time),
    Method::new("setTime", 1, set_time),
    Method::new("getTimezoneOffset", 0, get_timezone_offset),
    Method::new("getYear", 0, get_year),
    Method::new("setYear", 1, set_year),
    Method::new("[Symbol.toPrimitive]", 1, to_primitive).attributes(Attributes::CONFIGURABLE),
];

fn to_primitive(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(object) = args.this.as_object() else {
        let this = vm.describe(args.this);
        return Err(vm.type_error(format!(
            "Method Date.prototype [ @@toPrimitive ] called on incompatible receiver {this}"
        )));
    };
    let hint = match args.get(0).as_string().map(|hint| hint.to_key(vm)) {
        Some(hint) if hint == vm.names.string || hint == vm.names.default => Hint::String,
        Some(hint) if hint == vm.names.number => Hint::Number,
        _ => {
            let hint = vm.describe(args.get(0));
            return Err(vm.type_error(format!("Invalid hint: {hint}")));
        }
    };
    vm.ordinary_to_primitive(object, hint)
}

pub fn install(vm: &mut Vm) {
    vm.define_class(
        Class::Date,
        Method::new("Date", 7, construct),
        STATICS,
        METHODS,
    );
    let (prototype, key) = (vm.prototype(Class::Date), vm.key("toUTCString"));
    let method = vm.peek(prototype, key).expect("it was just defined");
    vm.define_value(prototype, "toGMTString", method, Attributes::HIDDEN);
}

#[derive(Clone, Copy)]
pub struct Date(JsObject);

impl Date {
    pub fn from_value(value: Value) -> Option<Date> {
        value.as_kind(CellKind::Date).map(Date)
    }

    fn this(vm: &mut Vm, args: Args) -> JsResult<Date> {
        Date::from_value(args.this).ok_or_else(|| vm.type_error("this is not a Date object."))
    }

    /// None if it is invalid.
    pub fn time(self) -> Option<f64> {
        self.0.field(TIME).as_number().filter(|time| !time.is_nan())
    }

    pub fn iso_text(self) -> Option<String> {
        self.time().map(format::iso)
    }

    fn set_time(self, vm: &mut Vm, time: f64) -> Value {
        let time = Value::number(clip(time));
        self.0.set_field(vm, TIME, time);
        self.0.set_field(vm, OFFSET, Value::UNDEFINED);
        time
    }

    /// The time value as it reads on a local clock, or on one in UTC.
    fn reading(self, vm: &mut Vm, is_local: bool) -> Option<f64> {
        let time = self.time()?;
        if !is_local {
            return Some(time);
        }
        let known = self.0.field(OFFSET).as_number();
        let offset = known.unwrap_or_else(|| vm.host().time_zone_offset(time));
        self.0.set_field(vm, OFFSET, Value::number(offset));
        Some(time + offset)
    }

    fn set_reading(self, vm: &mut Vm, reading: f64, is_local: bool) -> Value {
        let time = if is_local {
            local_to_utc(vm, reading)
        } else {
            reading
        };
        self.set_time(vm, time)
    }
}

fn now(vm: &mut Vm) -> f64 {
    vm.host().now().floor()
}

fn parse(vm: &mut Vm, text: JsString) -> f64 {
    let Some(parsed) = parse::parse(&text.to_string()) else {
        return f64::NAN;
    };
    let reading = compose(parsed.fields);
    clip(parsed.offset.map_or_else(
        || local_to_utc(vm, reading),
        |offset| reading - offset * MINUTE,
    ))
}

fn full_year(year: f64) -> f64 {
    if (0.0..100.0).contains(&year.trunc()) {
        1900.0 + year.trunc()
    } else {
        year
    }
}

fn from_arguments(vm: &mut Vm, args: Args) -> JsResult<f64> {
    let mut fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, &value) in fields.iter_mut().zip(args.values) {
        *field = vm.to_number(value)?;
    }
    fields[YEAR] = full_year(fields[YEAR]);
    Ok(compose(fields))
}

fn from_one_argument(vm: &mut Vm, value: Value) -> JsResult<f64> {
    if let Some(date) = Date::from_value(value) {
        return Ok(date.time().unwrap_or(f64::NAN));
    }
    let primitive = vm.to_primitive(value, Hint::Default)?;
    match primitive.as_string() {
        Some(text) => Ok(parse(vm, text)),
        None => vm.to_number(primitive),
    }
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if !args.is_construct() {
        let time = now(vm);
        let text = format::date_and_time(vm, time);
        return Ok(vm.string(&text).value());
    }
    let time = match *args.values {
        [] => now(vm),
        [value] => from_one_argument(vm, value)?,
        _ => from_arguments(vm, args).map(|reading| local_to_utc(vm, reading))?,
    };
    let prototype = vm.prototype_for_new(args.new_target, Class::Date)?;
    let date = Date(vm.new_object_of(CellKind::Date, Some(prototype)));
    date.set_time(vm, time);
    Ok(date.0.value())
}

fn read(vm: &mut Vm, args: Args, is_local: bool, part: impl Fn(f64) -> f64) -> JsResult<Value> {
    let reading = Date::this(vm, args)?.reading(vm, is_local);
    Ok(reading.map_or(Value::NAN, |reading| Value::number(part(reading))))
}

fn get<const FIELD: usize, const IS_LOCAL: bool>(vm: &mut Vm, args: Args) -> JsResult<Value> {
    read(vm, args, IS_LOCAL, |reading| decompose(reading)[FIELD])
}

fn get_day<const IS_LOCAL: bool>(vm: &mut Vm, args: Args) -> JsResult<Value> {
    read(vm, args, IS_LOCAL, weekday)
}

fn get_year(vm: &mut Vm, args: Args) -> JsResult<Value> {
    read(vm, args, LOCAL, |reading| decompose(reading)[YEAR] - 1900.0)
}

fn get_time(vm: &mut Vm, args: Args) -> JsResult<Value> {
    read(vm, args, UTC, |time| time)
}

fn get_timezone_offset(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let time = Date::this(vm, args)?.time().unwrap_or(f64::NAN);
    read(vm, args, LOCAL, |reading| {
        ((time - reading) / MINUTE).trunc()
    })
}

/// Sets a field, and as many of the following ones of the date or of the time as there are arguments.
fn set<const FIRST: usize, const IS_LOCAL: bool>(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let date = Date::this(vm, args)?;
    let reading = date.reading(vm, IS_LOCAL);
    let mut fields = decompose(reading.unwrap_or(0.0));
    let last = if FIRST <= DATE { DATE } else { MILLISECONDS };
    for (index, field) in fields[FIRST..=last]
        .iter_mut()
        .enumerate()
        .take(args.len().max(1))
    {
        *field = vm.to_number(args.get(index))?;
    }
    if reading.is_none() && FIRST != YEAR {
        return Ok(Value::NAN);
    }
    Ok(date.set_reading(vm, compose(fields), IS_LOCAL))
}

fn set_year(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let date = Date::this(vm, args)?;
    let mut fields = decompose(date.reading(vm, LOCAL).unwrap_or(0.0));
    fields[YEAR] = full_year(vm.to_number(args.get(0))?);
    Ok(date.set_reading(vm, compose(fields), LOCAL))
}

fn set_time(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (date, time) = (Date::this(vm, args)?, vm.to_number(args.get(0))?);
    Ok(date.set_time(vm, time))
}

fn text_or_invalid(vm: &mut Vm, text: Option<String>) -> Value {
    vm.string(text.as_deref().unwrap_or("Invalid Date")).value()
}

/// `format` takes the time value.
fn text(vm: &mut Vm, args: Args, format: fn(&mut Vm, f64) -> String) -> JsResult<Value> {
    let text = Date::this(vm, args)?.time().map(|time| format(vm, time));
    Ok(text_or_invalid(vm, text))
}

fn locale_text(vm: &mut Vm, args: Args, shows: Shows) -> JsResult<Value> {
    let time = Date::this(vm, args)?.time();
    let text = time
        .map(|time| locale::format(vm, time, args.get(1), shows))
        .transpose()?;
    Ok(text_or_invalid(vm, text))
}

fn to_iso_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    match Date::this(vm, args)?.iso_text() {
        Some(text) => Ok(vm.string(&text).value()),
        None => Err(vm.range_error("Invalid time value")),
    }
}

fn to_json(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = vm.to_object(args.this)?;
    let time = vm.to_primitive(object.value(), Hint::Number)?;
    if time.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    let key = vm.key("toISOString");
    let method = object.get(vm, key)?;
    vm.call(method, object.value(), &[])
}
