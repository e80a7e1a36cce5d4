//! The operations. `a b → c` means that one pops `b`, then `a`, and pushes `c`.

use serde::{Deserialize, Serialize};

/// An index into a function's operations.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct BytecodeOffset(pub u32);

impl BytecodeOffset {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> BytecodeOffset {
        BytecodeOffset(self.0 + 1)
    }
}

/// A place in the virtual frame: callee, receiver, context, parameters, locals, then the expression stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(pub u32);

impl Slot {
    /// The running closure. Never written.
    pub const CALLEE: Slot = Slot(0);
    pub const RECEIVER: Slot = Slot(1);
    /// The innermost context, or `undefined`. It starts as the closure's.
    pub const CONTEXT: Slot = Slot(2);
    pub const FIRST_PARAMETER: Slot = Slot(3);

    pub const fn parameter(index: u32) -> Slot {
        Slot(Self::FIRST_PARAMETER.0 + index)
    }
}

/// An index into [`crate::Bytecode::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantIndex(pub u32);

/// A function's place among those of its source, each after the one that it is inside. The source's own code is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FunctionIndex(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextSlot {
    /// How many parents to follow from the current context.
    pub depth: u16,
    pub index: u32,
    /// Once the slot holds anything but `undefined` or `Value::EMPTY`, it never changes.
    pub assigned_once: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Exponent,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    ToNumber,
    /// As `ToNumber`, but a BigInt stays one.
    ToNumeric,
    Negate,
    BitNot,
    Increment,
    Decrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Equal,
    NotEqual,
    StrictEqual,
    StrictNotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// An answer of `typeof`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeName {
    Undefined,
    Boolean,
    Number,
    String,
    Symbol,
    BigInt,
    Function,
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorClass {
    Type,
    Reference,
    Syntax,
}

/// Which half of an accessor a literal defines under a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Getter,
    Setter,
}

/// A name is the index of a [`crate::Constant::String`]. That of a property is never an array index, and may also be a
/// private that is a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A stop point: the start of a statement, of a loop's test or update, or of an arrow's expression body. One with
    /// an empty span stands before a loop that a function starts with, for breakpoints on the function alone.
    Statement,
    /// A stop point that stops. A `debugger` statement has no `Statement` besides.
    Debugger,

    Undefined,
    Null,
    Boolean(bool),
    /// `→ Value::EMPTY`: a hole in a literal, or the first value of a `let`.
    Empty,
    Int32(i32),
    /// `→` the value of a constant that has one.
    Constant(ConstantIndex),
    Pop,
    /// Pushes a copy of the entry that has this many above it. `Pick(0)` duplicates the top.
    Pick(u32),
    /// Pops a value, then overwrites with it the entry that has this many above it. `Put(0)` is `a b → b`.
    Put(u32),

    GetLocal(Slot),
    /// `value →`
    SetLocal(Slot),
    GetContext(ContextSlot),
    /// `value →`
    SetContext(ContextSlot),
    /// `value → value`; throws a `ReferenceError` with this name on `Value::EMPTY`.
    CheckInitialized(ConstantIndex),
    /// Makes current a new context of this many slots, all `Value::EMPTY`.
    PushContext(u32),
    PopContext,
    /// `cell → value`, for a context that is no scope's: a saved frame, or a module's cell.
    GetField(u32),
    /// `cell value →`
    SetField(u32),
    /// `receiver → object`, as sloppy functions see `this`. Scripts use it on `undefined` for the global object.
    CoerceReceiver,
    /// `arguments →`; makes its elements aliases of the parameters, by a [`crate::Constant::Aliases`], unless they are.
    MapArguments(ConstantIndex),

    /// Checks and creates a script's global names, by a [`crate::Constant::Declarations`].
    DeclareGlobals(ConstantIndex),
    /// `closure →`
    DeclareGlobalFunction(ConstantIndex),
    /// `value →`; for a global `let` or `const`.
    InitializeGlobal(ConstantIndex),
    GetGlobal(ConstantIndex),
    /// For `typeof`: an undeclared name gives `undefined`.
    GetGlobalOrUndefined(ConstantIndex),
    /// `value →`
    SetGlobal(ConstantIndex),
    /// `→ boolean`
    DeleteGlobal(ConstantIndex),

    /// `value → object`, for `with`.
    ToObject,
    /// `→` an empty object without a prototype.
    NewEvalVariables,
    /// `object →`; adds the name, as `undefined`, unless it is there.
    DeclareEvalVariable(ConstantIndex),
    /// `object → boolean`: whether the object of a `with` or an `eval` binds the name.
    HasBinding(ConstantIndex),
    /// `callee text → callee`. If `callee` is the original `eval` and `text` a string, the result is instead a closure
    /// that runs `text` in this operation's scope. An ordinary `Call` follows.
    ResolveEval,

    /// `object → value`
    GetNamed(ConstantIndex),
    /// `object value →`
    SetNamed(ConstantIndex),
    /// `object key → value`
    GetKeyed,
    /// `object key value →`
    SetKeyed,
    /// `object value →`: CreateDataPropertyOrThrow, for a field. It has an inline cache, as `SetNamed` has.
    DefineNamed(ConstantIndex),
    /// `object key value →`: likewise. The key is a primitive; a private name that the object has already throws.
    DefineKeyed,
    /// `object key → key`, for a reference that is read and then written: converts an object key, once.
    PrepareKey,
    /// `object key → boolean`
    Delete,
    /// `key object → boolean`
    In,
    /// `value constructor → boolean`
    InstanceOf,
    /// `value → enumerator`
    ForInStart,
    /// `enumerator → key`, or `undefined` after the last.
    ForInNext,

    Closure(FunctionIndex),
    /// `values… → object`, by a [`crate::Constant::Keys`] of `count` names.
    ObjectLiteral {
        keys: ConstantIndex,
        count: u16,
    },
    /// `object key value → object`
    Define(Definition),
    /// `object prototype → object`, for `__proto__: value` in a literal.
    SetLiteralPrototype,
    /// `values… → array`
    ArrayLiteral(u16),
    /// `array values… → array`, for a literal too long for the stack.
    AppendElements(u16),
    /// `→` a new array with the elements of a [`crate::Constant::Elements`].
    ConstantArray(ConstantIndex),
    /// `→` a new object, by a [`crate::Constant::RegExp`].
    RegExp(ConstantIndex),

    /// `left right → result`
    Binary(BinaryOp),
    Unary(UnaryOp),
    /// `left right → boolean`
    Compare(CompareOp),
    /// `value → string`, for templates.
    ToString,
    TypeOf,
    /// `value → boolean`
    TypeOfIs(TypeName),
    /// `value → boolean`, for `== null`.
    IsNullish,
    Not,

    /// `receiver callee arguments… → result`
    Call(u16),
    /// `undefined callee arguments… → object`. The new object replaces the `undefined` during the call.
    New(u16),
    /// `new_target callee arguments… → object`, for `super(…)`. The new object replaces `new_target` likewise.
    Construct(u16),

    /// Forward only, as are the conditional jumps and the targets of a `Switch`.
    Jump(BytecodeOffset),
    /// `value →`
    JumpIfTrue(BytecodeOffset),
    /// `value →`
    JumpIfFalse(BytecodeOffset),
    /// `value →`, by an index into [`crate::Bytecode::switches`].
    Switch(u32),
    /// The only way into a loop, which extends to its one `JumpLoop`. Loops nest. That jump may be unreachable.
    LoopHeader,
    /// Back to a `LoopHeader`. The clock ticks.
    JumpLoop(BytecodeOffset),
    /// `→ exception`: the first operation of a handler, which nothing else reaches. The clock ticks.
    Catch,
    /// `value →`
    Return,
    /// `exception →`
    Throw,
    /// `exception →`, at the end of a `finally`: the exception keeps the place where it was thrown.
    Rethrow,
    /// Throws a new error with this message.
    ThrowError(ErrorClass, ConstantIndex),
}

impl Op {
    /// How many entries it pops, and then how many it pushes.
    pub fn stack_effect(self) -> (u32, u32) {
        use Op::*;
        match self {
            Statement | Debugger | PushContext(_) | PopContext | DeclareGlobals(_) | Jump(_)
            | LoopHeader | JumpLoop(_) | ThrowError(..) => (0, 0),
            Undefined
            | Null
            | Boolean(_)
            | Empty
            | Int32(_)
            | Constant(_)
            | Pick(_)
            | GetLocal(_)
            | GetContext(_)
            | GetGlobal(_)
            | GetGlobalOrUndefined(_)
            | DeleteGlobal(_)
            | NewEvalVariables
            | Closure(_)
            | ConstantArray(_)
            | RegExp(_)
            | Catch => (0, 1),
            Pop
            | Put(_)
            | SetLocal(_)
            | SetContext(_)
            | MapArguments(_)
            | DeclareGlobalFunction(_)
            | InitializeGlobal(_)
            | SetGlobal(_)
            | DeclareEvalVariable(_)
            | JumpIfTrue(_)
            | JumpIfFalse(_)
            | Switch(_)
            | Return
            | Throw
            | Rethrow => (1, 0),
            CheckInitialized(_) | CoerceReceiver | ToObject | HasBinding(_) | GetNamed(_)
            | ForInStart | ForInNext | Unary(_) | ToString | TypeOf | TypeOfIs(_) | IsNullish
            | Not => (1, 1),
            GetField(_) => (1, 1),
            SetNamed(_) | DefineNamed(_) | SetField(_) => (2, 0),
            ResolveEval | GetKeyed | PrepareKey | Delete | In | InstanceOf
            | SetLiteralPrototype | Binary(_) | Compare(_) => (2, 1),
            SetKeyed | DefineKeyed => (3, 0),
            Define(_) => (3, 1),
            ObjectLiteral { count, .. } | ArrayLiteral(count) => (count.into(), 1),
            AppendElements(count) => (u32::from(count) + 1, 1),
            Call(count) | New(count) | Construct(count) => (u32::from(count) + 2, 1),
        }
    }

    /// Whether the next operation can run after this one.
    pub fn falls_through(self) -> bool {
        use Op::*;
        !matches!(
            self,
            Jump(_) | JumpLoop(_) | Switch(_) | Return | Throw | Rethrow | ThrowError(..)
        )
    }

    /// Whether it gives a boolean that a conditional jump right after it takes from the flags.
    pub fn is_test(self) -> bool {
        matches!(self, Op::Compare(_) | Op::TypeOfIs(_) | Op::IsNullish)
    }

    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::New(_) | Op::Construct(_))
    }

    /// Whether it has an inline cache for stores.
    pub fn stores_property(self) -> bool {
        matches!(
            self,
            Op::SetNamed(_) | Op::SetKeyed | Op::DefineNamed(_) | Op::DefineKeyed
        )
    }

    pub fn is_stop_point(self) -> bool {
        matches!(self, Op::Statement | Op::Debugger)
    }
}
