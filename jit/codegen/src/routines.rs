//! Everything that compiled code calls, other than JavaScript.

use hotstep_bytecode::Op;

/// Declares an enum with a list of its variants, so that a table can be built from it.
macro_rules! listed {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => stringify!($variant),)*
                }
            }
        }
    };
}

listed! {
    /// The one general implementation of an operation, which also gathers its feedback. Each takes the operation's site
    /// and what [`Generic`] says, may run any script code, and returns a value in the result register.
    SlowPath {
        CheckInitialized,
        PushContext,
        CoerceReceiver,
        MapArguments,
        DeclareGlobals,
        DeclareGlobalFunction,
        InitializeGlobal,
        GetGlobal,
        SetGlobal,
        DeleteGlobal,
        ToObject,
        NewEvalVariables,
        DeclareEvalVariable,
        HasBinding,
        ResolveEval,
        GetNamed,
        SetNamed,
        GetKeyed,
        SetKeyed,
        PrepareKey,
        Delete,
        In,
        InstanceOf,
        ForInStart,
        ForInNext,
        Closure,
        ObjectLiteral,
        Define,
        SetLiteralPrototype,
        ArrayLiteral,
        AppendElements,
        ConstantArray,
        RegExp,
        Binary,
        Unary,
        Compare,
        ToString,
        TypeOf,
        Throw,
        ThrowError,
        /// The first half of `New` and `Construct`. It takes the callee and `new.target`, and gives the receiver: `undefined`
        /// if the callee makes its own. It throws unless the callee is a constructor, and can be repeated. It runs script
        /// code only to ask a `new.target` that is not the callee for its `prototype`.
        CreateReceiver,
    }
}

/// How to run an operation through its slow path. With this, a compiler needs to know nothing else about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generic {
    pub path: SlowPath,
    /// The one operand is the address of the popped values, which stay in the frame. Otherwise each is in a register.
    pub in_memory: bool,
    /// The current context is a further, last operand. The result of `PushContext` is the new current context.
    pub takes_context: bool,
}

impl Generic {
    /// An operation has a site if it has a slow path, and if it is a call.
    pub fn of(op: Op) -> Option<Generic> {
        let path = match op {
            Op::CheckInitialized(_) => SlowPath::CheckInitialized,
            Op::PushContext(_) => SlowPath::PushContext,
            Op::CoerceReceiver => SlowPath::CoerceReceiver,
            Op::MapArguments(_) => SlowPath::MapArguments,
            Op::DeclareGlobals(_) => SlowPath::DeclareGlobals,
            Op::DeclareGlobalFunction(_) => SlowPath::DeclareGlobalFunction,
            Op::InitializeGlobal(_) => SlowPath::InitializeGlobal,
            Op::GetGlobal(_) | Op::GetGlobalOrUndefined(_) => SlowPath::GetGlobal,
            Op::SetGlobal(_) => SlowPath::SetGlobal,
            Op::DeleteGlobal(_) => SlowPath::DeleteGlobal,
            Op::ToObject => SlowPath::ToObject,
            Op::NewEvalVariables => SlowPath::NewEvalVariables,
            Op::DeclareEvalVariable(_) => SlowPath::DeclareEvalVariable,
            Op::HasBinding(_) => SlowPath::HasBinding,
            Op::ResolveEval => SlowPath::ResolveEval,
            Op::GetNamed(_) => SlowPath::GetNamed,
            Op::SetNamed(_) | Op::DefineNamed(_) => SlowPath::SetNamed,
            Op::GetKeyed => SlowPath::GetKeyed,
            Op::SetKeyed | Op::DefineKeyed => SlowPath::SetKeyed,
            Op::PrepareKey => SlowPath::PrepareKey,
            Op::Delete => SlowPath::Delete,
            Op::In => SlowPath::In,
            Op::InstanceOf => SlowPath::InstanceOf,
            Op::ForInStart => SlowPath::ForInStart,
            Op::ForInNext => SlowPath::ForInNext,
            Op::Closure(_) => SlowPath::Closure,
            Op::ObjectLiteral { .. } => SlowPath::ObjectLiteral,
            Op::Define(_) => SlowPath::Define,
            Op::SetLiteralPrototype => SlowPath::SetLiteralPrototype,
            Op::ArrayLiteral(_) => SlowPath::ArrayLiteral,
            Op::AppendElements(_) => SlowPath::AppendElements,
            Op::ConstantArray(_) => SlowPath::ConstantArray,
            Op::RegExp(_) => SlowPath::RegExp,
            Op::Binary(_) => SlowPath::Binary,
            Op::Unary(_) => SlowPath::Unary,
            Op::Compare(_) => SlowPath::Compare,
            Op::ToString => SlowPath::ToString,
            Op::TypeOf => SlowPath::TypeOf,
            Op::Throw | Op::Rethrow => SlowPath::Throw,
            Op::ThrowError(..) => SlowPath::ThrowError,
            _ => return None,
        };
        use SlowPath::*;
        Some(Generic {
            path,
            in_memory: matches!(path, ObjectLiteral | ArrayLiteral | AppendElements),
            takes_context: matches!(path, PushContext | MapArguments | ResolveEval | Closure),
        })
    }

    pub fn has_site(op: Op) -> bool {
        Generic::of(op).is_some() || op.is_call()
    }
}

listed! {
    /// A call of Rust with no site. It takes `Abi::arguments[1..]`, clobbers what any call does, and runs no script code.
    Helper {
        /// callee, unused, argument address, argument count `→` an unmapped `arguments` object. It only collects.
        CreateArguments,
        /// As that, with the boxed number of parameters second `→` an array of the arguments after those.
        CreateRest,
        /// A length, which is a natural int32 `→` an array of so many holes. It only collects.
        NewArray,
        /// A `Map` and a key `→` the value, or `undefined`. It only collects.
        TableGet,
        /// A `Map` or a `Set`, and a key `→` a boxed boolean. Likewise.
        TableHas,
        /// Two strings `→` a string. It collects, and throws if the result is too long.
        Concatenate,
        /// Two values `→` a boxed boolean. It only collects.
        StrictEquals,
        /// An int32 `→` the string of its low 16 bits. It only collects.
        Character,
        /// Two BigInts of a few words, and the boxed number of a `WideOp` `→` a BigInt. It only collects.
        WideBigInt,
        /// The function's place in the executor's table. A baseline function's budget ran out on entry.
        TierUp,
        /// That place, and a loop's offset `→` the code to enter instead, or zero. The frame's copy is at `transfer[0]`.
        TierUpLoop,
        /// callee, receiver, argument address, argument count. For `--trace-calls`; it neither collects nor throws.
        TraceEntry,
        /// A value `→` the same. Likewise.
        TraceReturn,
    }
}

listed! {
    /// A call of Rust that preserves every register. Its arguments are in `VmState::transfer`, and its result comes
    /// back in the first of them. It never throws. It may collect, unless it says otherwise, so it needs a safepoint.
    Preserving {
        /// bytes `→` the address of a zeroed cell.
        Allocate,
        /// cell: the write barrier's slow path. It does not collect.
        Remember,
        /// string: makes a rope flat.
        Flatten,
        /// object, the shape that it is about to get: makes room for that shape's overflow slots.
        GrowOverflow,
        /// object `→` 1 if its dense elements, which are full, now have more room, else 0.
        GrowElements,
        /// The bits of a double `→` ToInt32 of it. It does not collect.
        ToInt32,
        /// An interrupt or the tick limit, in a loop. Its safepoint needs a frame state.
        Poll,
        /// What an armed stop site calls. Its safepoint needs a frame state.
        Stop,
    }
}

listed! {
    /// A pure function of doubles, in the C convention's registers. It clobbers what any call does, but needs no safepoint.
    MathFunction {
        Remainder,
        Pow,
        Sin,
        Cos,
        Exp,
        Log,
    }
}

listed! {
    /// The other shared routines.
    Stub {
        /// From Rust into JavaScript.
        Enter,
        /// Calls any value, as the convention says, and records the callee at `Abi::call_site`. Throws unless it is callable.
        Call,
        /// The entry of every native function.
        Native,
        /// The entry of a function without code yet.
        Compile,
        /// Where a prologue jumps, with no frame and the call's registers intact, when it meets a limit.
        EntryGuard,
        /// See [`crate::Emitter::pad_arguments`]. It takes the number of parameters in `Abi::spare[1]`.
        PadArguments,
        /// Makes the first operand register, which holds no boolean, 0 or 1, and changes only the second besides. It notes
        /// the type in the `Types` that the third points to.
        ToBoolean,
        /// What each entry of a deopt jump table calls.
        Deopt,
        /// Goes to the handler of the pending exception.
        Unwind,
    }
}
