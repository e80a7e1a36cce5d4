//! Parsed patterns and their code, cached by source and flags. No script can tell whether one is here.
//!
//! There are two generations. When the young one is full the old one is dropped, and a program that is used moves to
//! the young one. So the patterns in use stay, and endless new ones take a fixed amount of memory.

use std::cell::OnceCell;
use std::rc::Rc;

use hotstep_regex::{Compiler, Encoding, Flags, Matcher, Pattern};
use hotstep_runtime::{Activity, Class, JsResult, JsString, PropertyKey, Rooted, Vm};
use rustc_hash::FxHashMap;

/// Room for about two thousand ordinary patterns.
const GENERATION_BYTES: usize = 4 << 20;
/// What a program takes besides its tree, code and tables.
const OVERHEAD_BYTES: usize = 512;

pub struct Program {
    pub pattern: Pattern,
    /// The key of each of the pattern's names, if it has any.
    pub names: Option<Rooted<PropertyKey>>,
    /// By encoding.
    matchers: [OnceCell<Matcher>; 2],
}

impl Program {
    #[inline]
    pub fn matcher(&self, encoding: Encoding) -> Option<&Matcher> {
        self.matchers[encoding as usize].get()
    }

    fn parse(vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<Program> {
        let units: Vec<_> = source.units(vm).iter().collect();
        let parsed = vm.during(Activity::COMPILER, |_| {
            Pattern::parse(&units, matching(flags))
        });
        let pattern = parsed.map_err(|reason| {
            let message = format!(
                "Invalid regular expression: /{source}/{}: {reason}",
                flags.letters()
            );
            vm.throw_error(Class::SyntaxError, message)
        })?;
        let names = (!pattern.names().is_empty()).then(|| {
            let mut keys = vm.list();
            keys.extend(pattern.names().iter().map(|(name, _)| vm.key(name)));
            keys
        });
        Ok(Program {
            pattern,
            names,
            matchers: Default::default(),
        })
    }

    fn bytes(&self) -> usize {
        let code: usize = self
            .matchers
            .iter()
            .filter_map(OnceCell::get)
            .map(Matcher::bytes)
            .sum();
        OVERHEAD_BYTES + self.pattern.bytes() + code
    }
}

/// The flags that make a difference to a program.
fn matching(flags: Flags) -> Flags {
    flags.without(Flags::GLOBAL).without(Flags::HAS_INDICES)
}

#[derive(Default)]
struct Generation {
    programs: FxHashMap<(JsString, Flags), Rc<Program>>,
    /// Keeps alive the atoms in those keys.
    sources: Option<Rooted<JsString>>,
    bytes: usize,
}

#[derive(Default)]
pub struct Programs {
    young: Generation,
    old: Generation,
    pub compiler: Compiler,
}

impl Programs {
    /// Throws a `SyntaxError` if the source, an atom, is invalid.
    #[inline(always)]
    pub fn get(&mut self, vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<Rc<Program>> {
        match self.young.programs.get(&(source, matching(flags))) {
            Some(program) => Ok(program.clone()),
            None => self.admit(vm, source, flags),
        }
    }

    #[cold]
    fn admit(&mut self, vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<Rc<Program>> {
        let key = (source, matching(flags));
        let program = match self.old.programs.remove(&key) {
            Some(program) => program,
            None => Rc::new(Program::parse(vm, source, flags)?),
        };
        self.make_room(program.bytes());
        self.young
            .sources
            .get_or_insert_with(|| vm.list())
            .push(source);
        self.young.programs.insert(key, program.clone());
        Ok(program)
    }

    fn make_room(&mut self, bytes: usize) {
        if self.young.bytes > GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.bytes += bytes;
    }

    #[cold]
    pub fn compile<'p>(
        &mut self,
        vm: &mut Vm,
        program: &'p Program,
        encoding: Encoding,
    ) -> JsResult<&'p Matcher> {
        let compiled = vm.during(Activity::COMPILER, |_| {
            self.compiler.compile(&program.pattern, encoding)
        });
        let matcher = compiled.map_err(|error| vm.range_error(error.to_string()))?;
        self.make_room(matcher.bytes());
        Ok(program.matchers[encoding as usize].get_or_init(|| matcher))
    }
}
