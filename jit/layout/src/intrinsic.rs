//! The builtins that the compilers know by identity, and may replace by instructions.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    MathAbs,
    MathCeil,
    MathFloor,
    MathRound,
    MathSqrt,
    MathMin,
    MathMax,
    MathImul,
    MathPow,
    MathSin,
    MathCos,
    MathExp,
    MathLog,
    MathTrunc,
    MathFround,
    MathClz32,
    NumberIsInteger,
    StringCharAt,
    StringCharCodeAt,
    StringFromCharCode,
    ArrayConstructor,
    ArrayIsArray,
    ArrayPush,
    ArrayPop,
    ArrayValues,
    FunctionCall,
    FunctionApply,
    /// `$call(f, this, ...arguments)`, which only builtins written in JavaScript can name.
    Call,
    /// The steps of a generator's `next`, which is written in JavaScript.
    EnterGenerator,
    Resume,
    LeaveGenerator,
    /// From here on, they are privates that the front end's bytecode calls.
    IteratesByIndex,
    ArgumentList,
    ParentOf,
    GetSuper,
}
