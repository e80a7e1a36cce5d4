//! ES modules: loading a graph of them, and what scripts and `require` can ask of one.
//!
//! A file of another kind, or one of node's own modules, takes part as a *foreign* module, which has no imports.

mod evaluate;
mod link;
mod namespace;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use hotstep_builtins::promise::{Promise, caught, enqueue_job};
use hotstep_bytecode::{ModuleRequest, SourceId, Text};
use hotstep_exec::{Jit, Loaded};
use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, Context, JsResult, Method, ModuleFormat, Tuple, Value, ValueExt, Vm,
};

use self::evaluate::Evaluation;
use crate::node::common_js::{self, Parsed};
use crate::node::resolve::{Resolved, file_url, folder_of, resolve};
use crate::node::{coded_error, library};

pub const PRIVATES: &[Method] = &[
    Method::new("$import", 3, import),
    Method::new("$importMeta", 1, import_meta),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(usize);

enum Body {
    Source {
        loaded: Loaded,
        /// It holds the cells.
        context: Context,
        /// Known once the module is linked.
        frame: OnceCell<Context>,
    },
    Library(&'static str),
    Json(Value),
    /// The function whose body the file is, unless `require` had loaded it.
    CommonJs(Option<Value>),
}

/// Every value in it is pinned.
struct Module {
    id: ModuleId,
    /// The path, or `node:` and the name.
    name: String,
    body: Body,
    /// By the index of the request, once all are found.
    requested: OnceCell<Vec<ModuleId>>,
    is_linked: Cell<bool>,
    /// A foreign module's names are not known until it has run, so it has a cell for each that is asked for.
    foreign_cells: RefCell<BTreeMap<Text, Context>>,
    /// A foreign module's value, once it has run.
    foreign_value: Cell<Option<Value>>,
    namespace_cell: OnceCell<Context>,
    meta: OnceCell<Value>,
    evaluation: Evaluation,
}

#[derive(Default)]
struct Registry {
    all: RefCell<Vec<Rc<Module>>>,
    by_name: RefCell<HashMap<String, ModuleId>>,
    by_source: RefCell<HashMap<SourceId, ModuleId>>,
    /// Counts the modules that have become async.
    async_order: Cell<u32>,
}

fn module(vm: &mut Vm, id: ModuleId) -> Rc<Module> {
    vm.extension::<Registry>().all.borrow()[id.0].clone()
}

fn pinned(vm: &mut Vm, value: Value) -> Value {
    vm.pin(value);
    value
}

fn new_cell(vm: &mut Vm) -> Context {
    let cell = Context::new(vm, Value::UNDEFINED, 1);
    vm.pin(cell.value());
    cell
}

fn register(vm: &mut Vm, name: &str, body: Body) -> ModuleId {
    let registry = vm.extension::<Registry>();
    let id = ModuleId(registry.all.borrow().len());
    if let Body::Source { loaded, .. } = &body {
        registry.by_source.borrow_mut().insert(loaded.source(), id);
    }
    let (requested, is_linked, foreign_cells, foreign_value, namespace_cell, meta, evaluation) =
        Default::default();
    let name = name.to_owned();
    registry.by_name.borrow_mut().insert(name.clone(), id);
    let module = Module {
        id,
        name,
        body,
        requested,
        is_linked,
        foreign_cells,
        foreign_value,
        namespace_cell,
        meta,
        evaluation,
    };
    registry.all.borrow_mut().push(Rc::new(module));
    id
}

pub fn add(vm: &mut Vm, path: &str, loaded: Loaded) -> ModuleId {
    let cells = &loaded.interface().cells;
    let context = Context::new(vm, Value::UNDEFINED, cells.len() as u32);
    vm.pin(context.value());
    for slot in (0..)
        .zip(cells)
        .filter(|(_, import)| import.is_none())
        .map(|(slot, _)| slot)
    {
        let cell = new_cell(vm).value();
        context.set(vm, slot, cell);
    }
    register(
        vm,
        path,
        Body::Source {
            loaded,
            context,
            frame: OnceCell::new(),
        },
    )
}

/// The module of a file, if that is an ES module and has been loaded.
pub fn find(vm: &mut Vm, path: &str) -> Option<ModuleId> {
    let id = *vm.extension::<Registry>().by_name.borrow().get(path)?;
    matches!(module(vm, id).body, Body::Source { .. }).then_some(id)
}

/// Finds and parses one module, without those that it imports.
fn fetch(vm: &mut Vm, referrer: &str, specifier: &str, kind: Option<String>) -> JsResult<ModuleId> {
    let resolved = resolve(vm, referrer, specifier, true)?;
    let (name, is_json) = match &resolved {
        Resolved::Library(name) => (format!("node:{name}"), false),
        Resolved::File { path, format } => (path.clone(), *format == ModuleFormat::Json),
    };
    let refusal = match (kind.as_deref(), is_json) {
        (None, false) | (Some("json"), true) => None,
        (None, true) => Some((
            "ERR_IMPORT_ATTRIBUTE_MISSING",
            format!(
                "Module \"{}\" needs an import attribute of \"type: json\"",
                file_url(&name)
            ),
        )),
        (Some("json"), false) => Some((
            "ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE",
            format!("Module \"{}\" is not of type \"json\"", file_url(&name)),
        )),
        (Some(other), _) => Some((
            "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED",
            format!("Import attribute \"type\" with value \"{other}\" is not supported"),
        )),
    };
    if let Some((code, message)) = refusal {
        return Err(coded_error(vm, Class::TypeError, code, &message));
    }
    if let Some(&id) = vm.extension::<Registry>().by_name.borrow().get(&name) {
        return Ok(id);
    }
    let body = match resolved {
        Resolved::Library(name) => Body::Library(name),
        Resolved::File { path, .. } if !is_json && common_js::is_cached(vm, &path) => {
            Body::CommonJs(None)
        }
        Resolved::File { path, format } => match common_js::parse(vm, &path, format)? {
            Parsed::Es(loaded) => return Ok(add(vm, &path, loaded)),
            Parsed::Json(value) => Body::Json(pinned(vm, value)),
            Parsed::CommonJs(body) => Body::CommonJs(Some(pinned(vm, body))),
        },
    };
    Ok(register(vm, &name, body))
}

/// The one attribute that there is.
fn requested_type(
    vm: &mut Vm,
    attributes: impl IntoIterator<Item = (String, String)>,
) -> JsResult<Option<String>> {
    attributes
        .into_iter()
        .try_fold(None, |_, (key, value)| match &*key {
            "type" => Ok(Some(value)),
            _ => Err(coded_error(
                vm,
                Class::SyntaxError,
                "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED",
                &format!("Import attribute \"{key}\" with value \"{value}\" is not supported"),
            )),
        })
}

impl Module {
    fn requests(&self) -> &[ModuleRequest] {
        match &self.body {
            Body::Source { loaded, .. } => &loaded.interface().requests,
            _ => &[],
        }
    }

    fn requested(&self) -> &[ModuleId] {
        self.requested.get().expect("the graph is loaded")
    }
}

/// Loads and links all that a module imports, directly or not.
fn prepare(vm: &mut Vm, root: ModuleId) -> JsResult<()> {
    let (mut unlinked, mut next) = (vec![module(vm, root)], 0);
    let mut seen = std::collections::HashSet::from([root]);
    unlinked.retain(|module| !module.is_linked.get());
    while let Some(current) = unlinked.get(next).cloned() {
        next += 1;
        if current.requested.get().is_none() {
            let text = |text: &Text| String::from_utf16_lossy(text);
            let requested = current.requests().iter().map(|request| {
                let kind = requested_type(
                    vm,
                    request
                        .attributes
                        .iter()
                        .map(|(key, value)| (text(key), text(value))),
                )?;
                fetch(vm, &current.name, &text(&request.specifier), kind)
            });
            let requested = requested.collect::<JsResult<_>>()?;
            current.requested.get_or_init(|| requested);
        }
        let fresh = current
            .requested()
            .iter()
            .filter(|&&id| seen.insert(id))
            .map(|&id| module(vm, id));
        unlinked.extend(fresh.filter(|module| !module.is_linked.get()));
    }
    link::link(vm, &unlinked)
}

/// Runs the main module. The promise is settled when that is done.
pub fn run(vm: &mut Vm, id: ModuleId) -> JsResult<Promise> {
    prepare(vm, id)?;
    Ok(evaluate::evaluate(vm, id))
}

/// What `require` gives for an ES module.
pub fn require(vm: &mut Vm, id: ModuleId) -> JsResult<Value> {
    prepare(vm, id)?;
    let required = module(vm, id);
    let refusal = if required.evaluation.is_in_progress() {
        Some((
            "ERR_REQUIRE_CYCLE_MODULE",
            format!("Cannot require() ES Module {} in a cycle.", required.name),
        ))
    } else {
        let message =
            "require() cannot be used on an ESM graph with top-level await. Use import() instead.";
        evaluate::will_await(vm, id).then(|| ("ERR_REQUIRE_ASYNC_MODULE", message.to_owned()))
    };
    if let Some((code, message)) = refusal {
        return Err(coded_error(vm, Class::Error, code, &message));
    }
    let done = evaluate::evaluate(vm, id);
    done.mark_handled(vm);
    if let Some(Err(error)) = done.settlement() {
        return Err(vm.throw(error));
    }
    Ok(namespace::for_require(vm, &required))
}

/// <https://tc39.es/ecma262/#sec-evaluate-import-call>
fn import(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let promise = Promise::new(vm);
    let outcome = start_import(vm, args, promise);
    if let Err(reason) = caught(vm, outcome) {
        promise.complete(vm, Err(reason));
    }
    Ok(promise.value())
}

fn start_import(vm: &mut Vm, args: Args, promise: Promise) -> JsResult<Value> {
    static FINISH: Method = Method::new("", 0, finish_import);
    let specifier = vm.to_string(args.get(1))?;
    let attributes = import_attributes(vm, args.get(2))?;
    let kind =
        requested_type(vm, attributes)?.map_or(Value::UNDEFINED, |kind| vm.string(&kind).value());
    let referrer = Jit::of(vm).file_of(vm, source_id(args.get(0)));
    let referrer = vm.string(&referrer).value();
    let kept = Tuple::new(vm, &[promise.value(), referrer, specifier.value(), kind]).value();
    let finish = vm.native_closure(&FINISH, kept).value();
    // Reading a file takes node a turn of its loop.
    match library::name_of(&specifier.to_string()) {
        Some(_) => enqueue_job(vm, finish, None),
        None => crate::node::event_loop::queue_completion(vm, finish, &[]),
    }
    Ok(Value::UNDEFINED)
}

fn import_attributes(vm: &mut Vm, options: Value) -> JsResult<Vec<(String, String)>> {
    if options.is_undefined() {
        return Ok(Vec::new());
    }
    let options = options
        .as_object()
        .ok_or_else(|| vm.type_error("The second argument of import() must be an object"))?;
    let key = vm.key("with");
    let attributes = match options.get(vm, key)? {
        Value::UNDEFINED => return Ok(Vec::new()),
        value => value
            .as_object()
            .ok_or_else(|| vm.type_error("The 'with' option must be an object"))?,
    };
    let mut values = vm.list();
    let keys = attributes.enumerable_own_keys(vm)?;
    for &key in keys.iter() {
        values.push(attributes.get(vm, key)?);
    }
    let pairs = keys
        .iter()
        .zip(values.iter())
        .map(|(key, value)| Some((key.to_string(), value.as_string()?.to_string())));
    pairs
        .collect::<Option<_>>()
        .ok_or_else(|| vm.type_error("Import attribute values must be strings"))
}

fn finish_import(vm: &mut Vm, args: Args) -> JsResult<Value> {
    static DELIVER: Method = Method::new("", 0, |vm, args| {
        let imported = module(
            vm,
            ModuleId(args.callee.context().as_int32().expect("it is an id") as usize),
        );
        Ok(namespace::of(vm, &imported))
    });
    let kept = Tuple::from_value(args.callee.context())
        .expect("`import()` made it")
        .items();
    let promise = Promise::from_value(kept[0]).expect("`import()` made it");
    let [referrer, specifier, kind] =
        [1, 2, 3].map(|index| kept[index].as_string().map(|text| text.to_string()));
    let fetched = fetch(
        vm,
        &referrer.unwrap_or_default(),
        &specifier.unwrap_or_default(),
        kind,
    );
    match fetched.and_then(|id| Ok((id, run(vm, id)?))) {
        Ok((id, done)) => {
            let deliver = vm
                .native_closure(&DELIVER, Value::int32(id.0 as i32))
                .value();
            done.subscribe(vm, deliver, Value::UNDEFINED, Some(promise.into()));
        }
        Err(_) => {
            let reason = vm.take_exception();
            promise.complete(vm, Err(reason));
        }
    }
    Ok(Value::UNDEFINED)
}

fn source_id(value: Value) -> SourceId {
    SourceId(
        value
            .as_exact_int32()
            .expect("the front end passes a source") as u32,
    )
}

fn import_meta(vm: &mut Vm, args: Args) -> JsResult<Value> {
    static RESOLVE: Method = Method::new("resolve", 1, |vm, args| {
        let (referrer, specifier) = (
            vm.to_string(args.callee.context())?.to_string(),
            vm.to_string(args.get(0))?.to_string(),
        );
        let url = match resolve(vm, &referrer, &specifier, true) {
            Ok(Resolved::Library(name)) => format!("node:{name}"),
            Ok(Resolved::File { path, .. }) => file_url(&path),
            // A path need not exist.
            Err(_) if specifier.starts_with(['.', '/']) => {
                file_url(&normalized(&folder_of(&referrer), &specifier))
            }
            Err(throw) => return Err(throw),
        };
        Ok(vm.string(&url).value())
    });
    let id = vm.extension::<Registry>().by_source.borrow()[&source_id(args.get(0))];
    let own = module(vm, id);
    Ok(*own.meta.get_or_init(|| {
        let (meta, filename) = (
            vm.new_object_of(CellKind::Object, None),
            vm.string(&own.name).value(),
        );
        let properties = [
            ("dirname", vm.string(&folder_of(&own.name)).value()),
            ("filename", filename),
            ("main", (own.loaded_first()).into()),
            ("resolve", vm.native_closure(&RESOLVE, filename).value()),
            ("url", vm.string(&file_url(&own.name)).value()),
        ];
        properties
            .into_iter()
            .for_each(|(name, value)| vm.define_value(meta, name, value, Attributes::DEFAULT));
        pinned(vm, meta.value())
    }))
}

impl Module {
    /// Whether it is the program's own file.
    fn loaded_first(&self) -> bool {
        matches!(&self.body, Body::Source { loaded, .. } if loaded.source() == SourceId(0))
    }
}

fn normalized(folder: &str, specifier: &str) -> String {
    let joined = if specifier.starts_with('/') {
        specifier.to_owned()
    } else {
        format!("{folder}/{specifier}")
    };
    let mut parts = Vec::new();
    for part in joined.split('/').filter(|&part| part != ".") {
        if part != ".." {
            parts.push(part)
        } else if parts.len() > 1 {
            parts.pop();
        }
    }
    parts.join("/")
}
