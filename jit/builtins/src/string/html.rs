//! Annex B's methods that wrap a string in an HTML tag.

use hotstep_runtime::{Args, JsResult, Method, StringBuilder, Value, Vm};

use super::this_string;

macro_rules! tag {
    ($name:literal, $tag:literal) => {
        Method::new($name, 0, |vm, args| wrap(vm, args, $name, $tag, None))
    };
    ($name:literal, $tag:literal, $attribute:literal) => {
        Method::new($name, 1, |vm, args| {
            wrap(vm, args, $name, $tag, Some($attribute))
        })
    };
}

pub const METHODS: &[Method] = &[
    tag!("anchor", "a", "name"),
    tag!("big", "big"),
    tag!("blink", "blink"),
    tag!("bold", "b"),
    tag!("fixed", "tt"),
    tag!("fontcolor", "font", "color"),
    tag!("fontsize", "font", "size"),
    tag!("italics", "i"),
    tag!("link", "a", "href"),
    tag!("small", "small"),
    tag!("strike", "strike"),
    tag!("sub", "sub"),
    tag!("sup", "sup"),
];

fn wrap(
    vm: &mut Vm,
    args: Args,
    method: &str,
    tag: &str,
    attribute: Option<&str>,
) -> JsResult<Value> {
    let content = this_string(vm, args, method)?;
    let mut text = StringBuilder::new();
    text.push_str(&format!("<{tag}"));
    if let Some(attribute) = attribute {
        text.push_str(&format!(" {attribute}=\""));
        for unit in vm.to_string(args.get(0))?.units(vm).iter() {
            match u8::try_from(unit) {
                Ok(b'"') => text.push_str("&quot;"),
                _ => text.push_unit(unit),
            }
        }
        text.push_str("\"");
    }
    text.push_str(">");
    text.push_string(vm, content);
    text.push_str(&format!("</{tag}>"));
    Ok(text.finish(vm)?.value())
}
