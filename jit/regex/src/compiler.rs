//! Where matchers' code goes: an arena of their own, since unlike a function's code it is freed and its place reused.

use std::cell::RefCell;
use std::rc::Rc;

use hotstep_masm::{ArenaError, Assembled, CodeArena, CodeBlock, Isa};

use crate::plan::{self, Step};
use crate::{Encoding, Matcher, Pattern, emit};

/// A matcher's code, for tools. Any that was at its address is gone.
pub struct Installed<'a> {
    pub pattern: &'a Pattern,
    pub encoding: Encoding,
    pub address: usize,
    pub code: &'a Assembled,
    plan: &'a Step,
}

impl Installed<'_> {
    /// The code that a machine of `isa` would run.
    pub fn code_for(&self, isa: Isa) -> Assembled {
        emit::emit(isa, self.pattern, self.plan, self.encoding).0
    }
}

type Listener = Box<dyn Fn(&Installed)>;

#[derive(Default)]
pub struct Compiler {
    /// Made for the first pattern that runs.
    arena: Option<Rc<RefCell<CodeArena>>>,
    listener: Option<Listener>,
}

/// Code that is freed when this is dropped.
pub(crate) struct Code {
    arena: Rc<RefCell<CodeArena>>,
    block: Option<CodeBlock>,
    pub address: usize,
    pub size: usize,
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.arena.borrow_mut().free(block);
        }
    }
}

impl Compiler {
    /// Has `listener` told of all code before it runs.
    pub fn listen(&mut self, listener: impl Fn(&Installed) + 'static) {
        self.listener = Some(Box::new(listener));
    }

    pub fn compile(
        &mut self,
        pattern: &Pattern,
        encoding: Encoding,
    ) -> Result<Matcher, ArenaError> {
        let arena = match &self.arena {
            Some(arena) => arena.clone(),
            None => self.arena.insert(Rc::new(CodeArena::new()?.into())).clone(),
        };
        let plan = plan::plan(pattern, encoding);
        let (code, needs) = emit::emit(Isa::HOST, pattern, &plan, encoding);
        let block = arena.borrow_mut().install(&code)?;
        let (address, size) = (block.address(), block.size());
        if let Some(listener) = &self.listener {
            listener(&Installed {
                pattern,
                encoding,
                address,
                code: &code,
                plan: &plan,
            });
        }
        let code = Code {
            arena,
            block: Some(block),
            address,
            size,
        };
        Ok(Matcher::new(code, needs, pattern, encoding))
    }

    /// The size of the code of all matchers that are alive.
    pub fn bytes_in_use(&self) -> usize {
        self.arena
            .as_ref()
            .map_or(0, |arena| arena.borrow().bytes_in_use())
    }
}
