//! The parser and the setters of the URL standard. A URL is the array of its parts, or undefined if it is invalid.

use hotstep_runtime::{Args, JsResult, Method, Value, Vm};
use url::{Url, quirks};

use super::text_argument;
use crate::node::resolve::file_url;

pub const NATIVES: &[Method] = &[
    Method::new("parseUrl", 2, parse),
    Method::new("changeUrl", 3, change),
    Method::new("fileUrl", 1, |vm, args| mapped(vm, args, file_url)),
    Method::new("domainToASCII", 1, |vm, args| {
        mapped(vm, args, quirks::domain_to_ascii)
    }),
    Method::new("domainToUnicode", 1, |vm, args| {
        mapped(vm, args, quirks::domain_to_unicode)
    }),
];

fn mapped(vm: &mut Vm, args: Args, map: fn(&str) -> String) -> JsResult<Value> {
    let text = map(&text_argument(vm, args, 0)?);
    Ok(vm.string(&text).value())
}

/// In the order of `PARTS` in `js/web_url.js`.
fn parts(vm: &mut Vm, url: &Url) -> Value {
    let origin = quirks::origin(url);
    let parts = [
        quirks::href(url),
        &origin,
        quirks::protocol(url),
        quirks::username(url),
        quirks::password(url),
        quirks::host(url),
        quirks::hostname(url),
        quirks::port(url),
        quirks::pathname(url),
        quirks::search(url),
        quirks::hash(url),
    ];
    let parts = parts.map(|part| vm.string(part).value());
    vm.new_array(&parts).value()
}

fn parse(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let input = text_argument(vm, args, 0)?;
    let parsed = match args.get(1).is_undefined() {
        true => Url::parse(&input),
        false => Url::parse(&text_argument(vm, args, 1)?).and_then(|base| base.join(&input)),
    };
    Ok(parsed.map_or(Value::UNDEFINED, |url| parts(vm, &url)))
}

/// `(href, part, text)`
fn change(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (part, text) = (text_argument(vm, args, 1)?, text_argument(vm, args, 2)?);
    let Ok(mut url) = Url::parse(&text_argument(vm, args, 0)?) else {
        return Ok(Value::UNDEFINED);
    };
    // The standard ignores a value that does not fit.
    match &*part {
        "protocol" => _ = quirks::set_protocol(&mut url, &text),
        "username" => _ = quirks::set_username(&mut url, &text),
        "password" => _ = quirks::set_password(&mut url, &text),
        "host" => _ = quirks::set_host(&mut url, &text),
        "hostname" => _ = quirks::set_hostname(&mut url, &text),
        "port" => _ = quirks::set_port(&mut url, &text),
        "pathname" => quirks::set_pathname(&mut url, &text),
        "search" => quirks::set_search(&mut url, &text),
        "hash" => quirks::set_hash(&mut url, &text),
        _ => unreachable!("{part} cannot be set"),
    }
    Ok(parts(vm, &url))
}
