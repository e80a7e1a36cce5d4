//! The methods that depend on a locale. Whichever is asked for, they answer as node does for `en-US`.

pub mod collation;
pub mod date;
pub mod number;

use std::ops::RangeInclusive;

use hotstep_runtime::{JsObject, JsResult, Value, ValueExt, Vm};

/// The options that such a method was given.
#[derive(Clone, Copy)]
struct Options(Option<JsObject>);

impl Options {
    fn new(vm: &mut Vm, value: Value) -> JsResult<Options> {
        let object = (!value.is_undefined()).then(|| vm.to_object(value));
        object.transpose().map(Options)
    }

    #[inline(always)]
    fn get(self, vm: &mut Vm, name: &str) -> JsResult<Option<Value>> {
        let Some(object) = self.0 else {
            return Ok(None);
        };
        let key = vm.key(name);
        Ok(Some(object.get(vm, key)?).filter(|value| !value.is_undefined()))
    }

    #[inline(always)]
    fn flag(self, vm: &mut Vm, name: &str) -> JsResult<Option<bool>> {
        Ok(self.get(vm, name)?.map(Value::to_boolean))
    }

    #[inline(always)]
    fn text(self, vm: &mut Vm, name: &str) -> JsResult<Option<String>> {
        let value = self.get(vm, name)?;
        value
            .map(|value| Ok(vm.to_string(value)?.to_string()))
            .transpose()
    }

    #[inline(always)]
    fn choice(
        self,
        vm: &mut Vm,
        name: &str,
        choices: &[&'static str],
    ) -> JsResult<Option<&'static str>> {
        let Some(text) = self.text(vm, name)? else {
            return Ok(None);
        };
        match choices.iter().find(|&&choice| choice == text) {
            Some(choice) => Ok(Some(choice)),
            None => Err(vm.range_error(format!(
                "Value {text} out of range for options property {name}"
            ))),
        }
    }

    fn count(self, vm: &mut Vm, name: &str, range: RangeInclusive<i32>) -> JsResult<Option<i32>> {
        let Some(value) = self.get(vm, name)? else {
            return Ok(None);
        };
        let count = vm.to_number(value)?;
        match (f64::from(*range.start())..=f64::from(*range.end())).contains(&count) {
            true => Ok(Some(count as i32)),
            false => Err(vm.range_error(format!("{name} value is out of range."))),
        }
    }
}
