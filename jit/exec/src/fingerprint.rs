//! A quick digest of a frame's variables, which is the same in every tier. Two runs are compared by it at each statement.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Home, Scope, Slot};
use hotstep_layout::{CellKind, Value};
use hotstep_runtime::{Context, JsObject, ValueExt};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inspector::variables_among;
use crate::{Inspector, VirtualFrame};

/// A longer string counts only by its length, so that one which grows in a loop is not read at each step.
const LONGEST_STRING: usize = 64;

const FIRST_VALUES: usize = 8;

/// Where the variables are that each function declares or mentions. It is worked out once for a scope: a bundle has
/// thousands of variables around each of its statements.
#[derive(Default)]
pub struct Variables(FxHashMap<FunctionId, OfFunction>);

struct OfFunction {
    words: FxHashSet<Box<str>>,
    /// Each variable's home and context depth, by the address of a scope. The function keeps its scopes.
    scopes: FxHashMap<Option<*const Scope>, Vec<(Home, u32)>>,
}

impl Variables {
    fn of(&mut self, frame: &VirtualFrame) -> &mut OfFunction {
        self.0.entry(frame.function()).or_insert_with(|| {
            let text = frame.source().slice(frame.function.header().span);
            let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
            let words: FxHashSet<_> = text.split(|c| !in_name(c)).collect();
            OfFunction {
                words: words.into_iter().map(Box::from).collect(),
                scopes: FxHashMap::default(),
            }
        })
    }

    /// Whether the text of the frame's function has this word.
    pub fn mentions(&mut self, frame: &VirtualFrame, name: &str) -> bool {
        self.of(frame).words.contains(name)
    }

    fn at(&mut self, frame: &VirtualFrame) -> &[(Home, u32)] {
        let OfFunction { words, scopes } = self.of(frame);
        scopes
            .entry(frame.scope().map(Rc::as_ptr))
            .or_insert_with(|| {
                let mut visible = variables_among(frame.scope(), |name| words.contains(name));
                visible.retain(|it| {
                    let is_shared = !matches!(it.variable.home, Home::Frame(_));
                    !it.variable.kind.is_hidden() && (it.is_own || is_shared)
                });
                (visible.iter().map(|it| (it.variable.home, it.depth))).collect()
            })
    }
}

impl Inspector<'_> {
    /// An object counts only by its kind and an array by its length, or with `is_deep`, by its first values too.
    pub fn digest(
        &mut self,
        frame: &VirtualFrame,
        variables: &mut Variables,
        is_deep: bool,
        hasher: &mut impl Hasher,
    ) {
        let context = self.jit.read(self.vm, frame, Slot::CONTEXT);
        let context = context.and_then(|(value, _)| Context::from_value(value));
        let holder = |depth: u32| {
            let mut chain = std::iter::successors(context, |it| Context::from_value(it.parent()));
            chain.nth(depth as usize)
        };
        for &(home, depth) in variables.at(frame) {
            let value = match home {
                Home::Frame(slot) => self.jit.read(self.vm, frame, slot).map(|it| it.0),
                Home::Context(index) => holder(depth).map(|it| it.get(index)),
                Home::Cell(index) => (holder(depth))
                    .and_then(|it| Context::from_value(it.get(index)))
                    .map(|cell| cell.get(0)),
            };
            self.digest_value(value.unwrap_or(Value::EMPTY), hasher);
            if let Some(object) = value.and_then(Value::as_object).filter(|_| is_deep) {
                self.digest_contents(object, hasher);
            }
        }
    }

    fn digest_contents(&mut self, object: JsObject, hasher: &mut impl Hasher) {
        if let Some(items) = object.dense_elements(self.vm) {
            (items.iter().take(FIRST_VALUES)).for_each(|it| self.digest_value(it.get(), hasher));
        } else if object.kind() == CellKind::Object && !self.vm.shape_is_dictionary(object.shape())
        {
            for (_, slot) in self
                .vm
                .shape_properties(object.shape())
                .into_iter()
                .take(FIRST_VALUES)
            {
                self.digest_value(object.read_slot(slot), hasher);
            }
        }
    }

    fn digest_value(&mut self, value: Value, hasher: &mut impl Hasher) {
        if let Some(number) = value.as_number() {
            let canonical = if number.is_nan() { f64::NAN } else { number };
            canonical.to_bits().hash(hasher);
        } else if let Some(string) = value.as_string() {
            string.len().hash(hasher);
            if string.len() <= LONGEST_STRING {
                (string.units(self.vm).iter()).for_each(|unit| unit.hash(hasher));
            }
        } else if let Some(integer) = value.as_bigint() {
            (integer.limbs().len(), integer.low_bits()).hash(hasher);
        } else if let Some(kind) = value.cell_kind() {
            (kind as u8, self.item_count(value)).hash(hasher);
        } else {
            value.bits().hash(hasher);
        }
    }
}
