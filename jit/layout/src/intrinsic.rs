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
    /// From here on, they are privates that the front end's bytecode calls.
    IteratesByIndex,
    ArgumentList,
    ParentOf,
    GetSuper,
}
