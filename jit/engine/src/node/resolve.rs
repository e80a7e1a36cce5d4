//! From a specifier to a module's file and text, for `require` and `import` alike.

use std::path::Path;

use hotstep_runtime::{Class, JsResult, ModuleFormat, Reply, Request, Vm};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{coded_error, library};
use crate::program::STANDARD_INPUT;

pub enum Resolved {
    Library(&'static str),
    File { path: String, format: ModuleFormat },
}

pub fn folder_of(path: &str) -> String {
    Path::new(path)
        .parent()
        .unwrap_or(Path::new("/"))
        .to_string_lossy()
        .into_owned()
}

pub fn file_url(path: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'<')
        .add(b'>')
        .add(b'?')
        .add(b'\\')
        .add(b'`')
        .add(b'{')
        .add(b'}');
    format!("file://{}", utf8_percent_encode(path, ESCAPED))
}

/// The path of a `file:` URL; any other text as it is.
pub fn url_path(url: &str) -> String {
    url.strip_prefix("file://")
        .map_or_else(|| url.to_owned(), decoded)
}

fn decoded(text: &str) -> String {
    percent_decode_str(text.split(['?', '#']).next().unwrap_or_default())
        .decode_utf8_lossy()
        .into_owned()
}

/// `referrer` is the path of the file that asks.
pub fn resolve(vm: &mut Vm, referrer: &str, specifier: &str, imports: bool) -> JsResult<Resolved> {
    if let Some(name) = library::name_of(specifier) {
        return Ok(Resolved::Library(name));
    }
    if specifier.starts_with("node:") {
        return Err(coded_error(
            vm,
            Class::Error,
            "ERR_UNKNOWN_BUILTIN_MODULE",
            &format!("No such built-in module: {specifier}"),
        ));
    }
    let specifier = match imports {
        true if specifier.starts_with(['.', '/']) => decoded(specifier),
        true => url_path(specifier),
        false => specifier.to_owned(),
    };
    match vm.host().ask(Request::Resolve {
        folder: folder_of(referrer),
        specifier,
        imports,
    }) {
        Ok(Reply::Module {
            path,
            format: ModuleFormat::Binary,
        }) => {
            let message = format!(
                "Cannot load {path}: hotstep does not support native add-ons or WebAssembly"
            );
            Err(coded_error(
                vm,
                Class::Error,
                "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM",
                &message,
            ))
        }
        Ok(Reply::Module { path, format }) => Ok(Resolved::File { path, format }),
        Ok(other) => unreachable!("{other:?} is no module"),
        Err(error) => {
            let message = match &*error.code {
                "MODULE_NOT_FOUND" => format!("{}\nRequire stack:\n- {referrer}", error.message),
                _ if imports => format!("{} imported from {referrer}", error.message),
                _ => error.message,
            };
            Err(coded_error(vm, Class::Error, &error.code, &message))
        }
    }
}

/// As node reads a module: UTF-8, without a byte-order mark.
pub fn read_text(vm: &mut Vm, path: &str) -> JsResult<String> {
    let is_input = Path::new(path).ends_with(STANDARD_INPUT);
    let bytes = library::fs::read(vm, if is_input { "/dev/stdin" } else { path })?;
    let mut text = String::from_utf8(bytes)
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned());
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(text)
}
