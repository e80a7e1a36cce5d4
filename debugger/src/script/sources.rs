//! The texts that the user reads: those that run, and the originals that their source maps lead to.
//!
//! A map is looked for when a place in its script is first needed, and only through the function that is given here.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use hotstep_bytecode::{Source, SourceId, SourceKind, Span};
use hotstep_messages::{Position, SourceKey, file_name};
use hotstep_sourcemap::{MapData, OriginalIndex, Problem, SourceMap};
use rustc_hash::FxHashMap;

pub type FindMap = Box<dyn Fn(&Source) -> Option<Result<MapData, Problem>>>;

/// An original's key is this bit, its script's number and its own, and so the same in every process.
const ORIGINAL: u32 = 1 << 31;
const INDEX_BITS: u32 = 15;

/// From the script's own text, or from files.
pub fn maps_on_disk() -> FindMap {
    Box::new(|script| hotstep_sourcemap::find(script, hotstep_sourcemap::read_file))
}

struct Script {
    source: Rc<Source>,
    map: OnceCell<Option<Result<Rc<SourceMap>, Problem>>>,
    /// By the start of the function.
    function_names: RefCell<FxHashMap<u32, Option<String>>>,
}

impl Script {
    fn new(source: Rc<Source>) -> Rc<Script> {
        Rc::new(Script {
            source,
            map: OnceCell::new(),
            function_names: RefCell::default(),
        })
    }
}

pub struct Sources {
    find_map: FindMap,
    /// The scripts whose problem the user knows.
    pub told: RefCell<BTreeSet<SourceId>>,
    scripts: RefCell<FxHashMap<SourceId, Rc<Script>>>,
}

/// A part of a text that the user reads.
pub struct Place {
    pub source: Rc<Source>,
    pub key: SourceKey,
    pub span: Span,
}

impl Place {
    pub fn position(&self) -> Position {
        let at = self.source.line_column(self.span.start);
        Position {
            file: self.source.name.clone(),
            source: self.key,
            line: at.line,
            column: at.column,
        }
    }

    pub fn line(&self) -> u32 {
        self.source.line_of(self.span.start)
    }

    pub fn is_original(&self) -> bool {
        self.key.0 & ORIGINAL != 0
    }
}

fn original_key(script: SourceId, index: OriginalIndex) -> Option<SourceKey> {
    let fits = index.0 < 1 << INDEX_BITS && script.0 < ORIGINAL >> INDEX_BITS;
    fits.then_some(SourceKey(ORIGINAL | script.0 << INDEX_BITS | index.0))
}

/// The script that a key names, or whose original it names.
pub fn script_of(key: SourceKey) -> SourceId {
    SourceId(match key.0 & ORIGINAL {
        0 => key.0,
        _ => (key.0 ^ ORIGINAL) >> INDEX_BITS,
    })
}

impl Sources {
    pub fn new(find_map: FindMap) -> Sources {
        Sources {
            find_map,
            told: RefCell::default(),
            scripts: RefCell::default(),
        }
    }

    pub fn add(&self, source: &Rc<Source>) {
        let script = Script::new(source.clone());
        self.scripts.borrow_mut().insert(source.id, script);
    }

    pub fn forget(&self, id: SourceId) {
        self.scripts.borrow_mut().remove(&id);
    }

    fn script(&self, id: SourceId) -> Rc<Script> {
        let kept = self.scripts.borrow().get(&id).cloned();
        // Of `eval` code that has been freed, nothing is known any more.
        let blank = || Source::new(id, SourceKind::Eval, "<eval>".to_owned(), String::new());
        kept.unwrap_or_else(|| Script::new(Rc::new(blank())))
    }

    fn found_map(&self, id: SourceId) -> Option<Result<Rc<SourceMap>, Problem>> {
        let script = self.script(id);
        let find = || {
            let found = (self.find_map)(&script.source)?;
            Some(found.map(|data| Rc::new(SourceMap::new(script.source.clone(), data))))
        };
        script.map.get_or_init(find).clone()
    }

    pub fn map(&self, id: SourceId) -> Option<Rc<SourceMap>> {
        self.found_map(id)?.ok()
    }

    /// Why the script is shown as it runs, though it names a map. It is told once.
    pub fn untold_problem(&self, id: SourceId) -> Option<String> {
        let (script, why) = (self.script(id), self.problem(id)?);
        let name = file_name(&script.source.name);
        (self.told.borrow_mut().insert(id))
            .then(|| format!("showing the generated code of {name}: {why}"))
    }

    fn problem(&self, id: SourceId) -> Option<String> {
        match self.found_map(id)? {
            Err(problem) => Some(problem.to_string()),
            Ok(_) => (self.originals(id).is_empty())
                .then(|| "its source map's originals cannot be read".to_owned()),
        }
    }

    /// Those whose text is known.
    pub fn originals(&self, id: SourceId) -> Vec<(OriginalIndex, SourceKey, Rc<Source>)> {
        let map = self.map(id);
        let numbered = (0..)
            .map(OriginalIndex)
            .zip(map.iter().flat_map(|it| it.originals()));
        numbered
            .filter(|(_, source)| !source.text.is_empty())
            .filter_map(|(index, it)| Some((index, original_key(id, index)?, it.clone())))
            .collect()
    }

    pub fn text(&self, key: SourceKey) -> Result<Rc<Source>, String> {
        let script = script_of(key).0;
        let index = (script != key.0).then_some(key.0 % (1 << INDEX_BITS));
        let script = self.scripts.borrow().get(&SourceId(script)).cloned();
        let text = script.and_then(|script| match index {
            None => Some(script.source.clone()),
            Some(index) => {
                let map = self.map(script.source.id)?;
                map.originals().get(index as usize).cloned()
            }
        });
        text.ok_or_else(|| format!("no source has the number {}", key.0))
    }

    /// In the text that runs.
    pub fn generated(&self, id: SourceId, span: Span) -> Place {
        Place {
            source: self.script(id).source.clone(),
            key: SourceKey(id.0),
            span,
        }
    }

    /// In an original, if one has it.
    pub fn place(&self, id: SourceId, span: Span) -> Place {
        let original = || {
            let map = self.map(id)?;
            let range = map.original_range(span)?;
            Some(Place {
                source: map.originals()[range.original.index()].clone(),
                key: original_key(id, range.original)?,
                span: map.span_of(range)?,
            })
        };
        original().unwrap_or_else(|| self.generated(id, span))
    }

    /// Whether a tool added this code to a script, so that its map has no place for it.
    pub fn is_added(&self, id: SourceId, span: Span) -> bool {
        self.map(id)
            .is_some_and(|map| map.original_range(span).is_none())
            && self.problem(id).is_none()
    }

    /// What the function at `span`, which runs as `name`, is called in its original.
    pub fn function_name(&self, id: SourceId, span: Span, name: &str) -> String {
        let original = self.map(id).and_then(|map| {
            let script = self.script(id);
            let mut known = script.function_names.borrow_mut();
            let find = || map.function_name(span, name);
            known.entry(span.start).or_insert_with(find).clone()
        });
        original.unwrap_or_else(|| name.to_owned())
    }
}
