//! Finding a watchpoint's variables again in another process, where their addresses differ.
//!
//! A global, or a variable at the top of a file, is known by its name. Any other may have many instances, and is known
//! by an [`Anchor`]: a moment and a frame at which the name means it. A *scout* moves an anchor back, by running up to
//! it and noting where it first saw each instance.

use hotstep_bytecode::{FunctionId, FunctionIndex, SourceId};
use hotstep_engine::{Declaration, Inspector, Rooted, StopFilter, StopPoint, VirtualFrame};
use hotstep_messages::Moment;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::script::watch::names;
use crate::time::protocol::Anchor;

/// In a deep stack, only so many frames at each end are searched for a variable.
const SEARCHED_FRAMES: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub enum Lineage {
    /// Its names are globals, or at the top of this file. After the script's end the file is not known.
    Unique(Option<SourceId>),
    Anchored {
        anchor: Anchor,
        /// For each variable that may have many instances, its generated name and the function that declares it.
        declarers: Vec<(String, FunctionId)>,
    },
    /// It is of the object that the expression leads to there: see [`super::pursuit`].
    Object(Anchor),
}

/// For each variable: whether it is in a frame, and that frame's depth or else its holder's address.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance(Vec<(bool, u64)>);

/// The indices of the frames to search, innermost first.
pub fn searched(stack: &[VirtualFrame]) -> impl Iterator<Item = usize> + use<> {
    let depth = stack.len();
    (0..depth).filter(move |&index| index < SEARCHED_FRAMES || depth - index <= SEARCHED_FRAMES)
}

impl Instance {
    /// `stack` starts with the frame in which the names are read. The holders are added to `kept`.
    pub fn of(
        inspector: &mut Inspector,
        stack: &[VirtualFrame],
        text: &str,
        kept: &mut Vec<hotstep_engine::Value>,
    ) -> Option<Instance> {
        let mut parts = Vec::new();
        for name in names(text) {
            let Some(binding) = inspector.bind(stack.first()?, name).ok()? else {
                continue;
            };
            let owner = stack
                .iter()
                .position(|it| Some(it.function()) == binding.owner());
            let saved = owner.and_then(|index| inspector.suspendable(&stack[index]));
            let holder = binding.holder().or(saved.map(|it| it.identity()));
            holder.into_iter().for_each(|it| inspector.keep(it));
            kept.extend(holder);
            let depth = stack.len() - owner.unwrap_or(0);
            parts.push(holder.map_or((true, depth as u64), |it| (false, it.bits())));
        }
        Some(Instance(parts))
    }
}

impl Lineage {
    /// For a watchpoint that is given in `stack[frame]`.
    pub fn of(
        inspector: &Inspector,
        stack: &[VirtualFrame],
        text: &str,
        anchor: Anchor,
    ) -> Lineage {
        let Some(frame) = stack.get(anchor.frame) else {
            return Lineage::Unique(None);
        };
        let declared = |name: &str| match inspector.declaration(frame, name) {
            Declaration::In(function) => Some((frame.generated_name(name).to_owned(), function)),
            Declaration::Global | Declaration::TopLevel => None,
        };
        let declarers: Vec<_> = names(text).filter_map(declared).collect();
        match declarers.is_empty() {
            true => Lineage::Unique(Some(frame.source().id)),
            false => Lineage::Anchored { anchor, declarers },
        }
    }

    pub fn anchor(&self) -> Option<Anchor> {
        match self {
            Lineage::Unique(_) => None,
            Lineage::Anchored { anchor, .. } | Lineage::Object(anchor) => Some(*anchor),
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Lineage::Object(_))
    }

    pub fn move_anchor(&mut self, to: Anchor) {
        if let Lineage::Anchored { anchor, .. } = self {
            *anchor = to;
        }
    }

    /// Whether the names of a unique watchpoint mean in `frame` what they did.
    pub fn fits(
        source: Option<SourceId>,
        inspector: &Inspector,
        frame: &VirtualFrame,
        text: &str,
    ) -> bool {
        let is_unique = |name| !matches!(inspector.declaration(frame, name), Declaration::In(_));
        source.is_none_or(|it| it == frame.source().id) && names(text).all(is_unique)
    }
}

pub struct Scout {
    text: String,
    pub anchor: Anchor,
    declarers: Vec<(String, FunctionId)>,
    /// Where a scope of one of the variables is entered, and where a function that may use one is.
    births: FxHashSet<StopPoint>,
    uses: FxHashSet<StopPoint>,
    first_seen: FxHashMap<Instance, Anchor>,
    /// So that no address stands for two instances.
    kept: Rooted,
    pub is_done: bool,
}

impl Scout {
    pub fn new(inspector: &mut Inspector, text: &str, lineage: Lineage) -> Option<Scout> {
        let Lineage::Anchored { anchor, declarers } = lineage else {
            return None;
        };
        Some(Scout {
            text: text.to_owned(),
            anchor,
            declarers,
            births: FxHashSet::default(),
            uses: FxHashSet::default(),
            first_seen: FxHashMap::default(),
            kept: inspector.vm().list(),
            is_done: anchor.is_birth || anchor.moment.tick <= inspector.clock(),
        })
    }

    pub fn arm(&mut self, inspector: &Inspector, filter: &mut StopFilter) {
        let loaded = inspector.sources();
        let is_loaded =
            |(_, it): &mut (String, FunctionId)| loaded.iter().any(|source| source.id == it.source);
        for (name, declarer) in self.declarers.extract_if(.., is_loaded) {
            let (source, outer) = (
                inspector.source(declarer.source),
                inspector.header(declarer).span,
            );
            // An object is `this` in any method.
            let is_receiver = name == "this";
            let word = if is_receiver { &self.text } else { &name };
            let headers = (0..).map(FunctionIndex).zip(inspector.functions(source.id));
            let users = headers.filter(|(_, it)| {
                (is_receiver || outer.contains(it.span)) && source.slice(it.span).contains(word)
            });
            let users = users.map(|(index, _)| FunctionId { index, ..declarer });
            let entries = users.filter_map(|it| Some(inspector.stop_points(it).first()?.0));
            self.uses.extend(entries);
            self.births.extend(inspector.scope_entries(declarer, &name));
        }
        for &point in self
            .births
            .iter()
            .chain(&self.uses)
            .filter(|_| !self.is_done)
        {
            filter.open(point);
        }
    }

    /// For a stop site. At the first of an errand, every frame is new.
    pub fn sight(
        &mut self,
        inspector: &mut Inspector,
        stack: &[VirtualFrame],
        moment: Moment,
        is_first: bool,
    ) {
        let point = stack[0].offset().map(|offset| StopPoint {
            function: stack[0].function(),
            offset,
        });
        let is_entry = point.is_some_and(|it| self.births.contains(&it));
        let is_use = point.is_some_and(|it| self.uses.contains(&it));
        for frame in searched(stack).take_while(|&it| is_first || it == 0 && (is_entry || is_use)) {
            let mut holders = Vec::new();
            let Some(instance) = Instance::of(inspector, &stack[frame..], &self.text, &mut holders)
            else {
                continue;
            };
            let is_known = self.first_seen.contains_key(&instance);
            // A frame's place is used again by the next activation.
            let is_birth =
                is_entry && frame == 0 && (!is_known || instance.0.iter().any(|it| it.0));
            if is_birth || !is_known {
                self.kept.extend(holders.into_iter().filter(|_| !is_known));
                self.first_seen.insert(
                    instance,
                    Anchor {
                        moment,
                        frame,
                        is_birth,
                    },
                );
            }
        }
    }

    /// For the moment of the anchor.
    pub fn finish(&mut self, inspector: &mut Inspector, stack: &[VirtualFrame]) {
        let stack = stack.get(self.anchor.frame..).unwrap_or_default();
        let instance = Instance::of(inspector, stack, &self.text, &mut Vec::new());
        self.anchor =
            (instance.and_then(|it| self.first_seen.get(&it))).map_or(self.anchor, |it| *it);
        self.is_done = true;
    }
}
