//! Why optimized code was left.

use hotstep_bytecode::{FunctionId, Span};
use serde::{Deserialize, Serialize};

use crate::CodeId;

macro_rules! reasons {
    ($($variant:ident $name:literal $message:literal,)*) => {
        /// Traces store these by position: add new ones at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum DeoptReason {
            $(#[doc = $message] $variant,)*
        }

        impl DeoptReason {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn message(self) -> &'static str {
                match self {
                    $(Self::$variant => $message,)*
                }
            }
        }
    };
}

reasons! {
    Overflow "overflow" "the result does not fit in an int32",
    MinusZero "minus zero" "the result is -0, which only a double can hold",
    DivisionByZero "division by zero" "the divisor is zero, so the result is no int32",
    LostPrecision "lost precision" "the result is not a whole number",
    NotAnInt32 "not an int32" "an operand that had always been an int32 is not one",
    NotANumber "not a number" "an operand that had always been a number is not one",
    NotAString "not a string" "an operand that had always been a string is not one",
    WrongType "wrong type" "an operand is of a type that was not seen here before",
    WrongShape "wrong shape" "the object has a shape that was not seen here before",
    WrongValue "wrong value" "an operand that had always been the same is another",
    WrongCallee "wrong callee" "the function called is not the one that was called before",
    OutOfBounds "out of bounds" "the index lies outside the array or string",
    Hole "hole" "the array has no element at this index",
    Uninitialized "uninitialized" "the variable is used before it is initialized",
    NoFeedback "no feedback" "this code had never run when the function was optimized",
    AssumptionBroken "assumption broken" "something that the code took to be constant was changed",
    DebuggerWrite "debugger write" "the debugger changed a value that the code may have kept",
    Forced "forced" "--deopt-every made this guard fail",
    WarmedUp "warmed up" "code that was optimized without feedback has now gathered some",
    NaN "NaN" "the result is NaN, which only a double can hold",
    Negative "negative" "a length or an index that had never been negative is",
    TooLarge "too large" "the number is larger than the fast path can hold",
    HoleyArray "hole" "the array has had holes, unlike those seen here before",
    NoInt32Array "not an int32" "the array has held other values than int32s, unlike those seen here before",
    NoNumberArray "not a number" "the array has held other values than numbers, unlike those seen here before",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeoptKind {
    /// A guard failed.
    Eager,
    /// The code was given up during a call, and left when that returned.
    Lazy,
}

/// One optimized frame that became baseline frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deopt {
    pub code: CodeId,
    /// An index into the code's exits.
    pub exit: u32,
    pub kind: DeoptKind,
    pub reason: DeoptReason,
    /// The function that holds the expression, be it inlined or not.
    pub function: FunctionId,
    pub span: Span,
    /// What happened, in words.
    pub detail: String,
}
