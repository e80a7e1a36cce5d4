//! JavaScript's values, objects and abstract operations. It knows no compiler: see [`Executor`].
//!
//! Handles are `Copy` and need no rooting while they are on the stack, which is scanned conservatively. To keep
//! many, use a [`Rooted`] list, never a `Vec`. Import [`ValueExt`] to look into a [`Value`].
//!
//! | for | see |
//! |---|---|
//! | conversions and operators | `convert`, `operators`, `object/access` |
//! | the internal methods | `object/internal`, `proxy/` |
//! | arrays, typed arrays, `arguments`, `for-in` | `object/` |
//! | strings and keys | `string/`, `symbol`, `key`, `number` |
//! | BigInts | `bigint/` |
//! | functions | `function`, `call`, `define`, `lazy` |
//! | iterators | `iteration` |
//! | inline caches | `plans`, `assumptions`, `shape/`, `globals` |

mod activity;
mod assumptions;
mod bigint;
mod call;
mod cell;
mod chance;
mod convert;
mod define;
mod error;
mod executor;
mod function;
mod gc;
mod globals;
mod host;
mod iteration;
mod key;
mod lazy;
mod number;
mod object;
mod operators;
mod plans;
mod property;
mod proxy;
mod realm;
mod rooted;
mod shape;
mod sleep;
mod string;
mod symbol;
mod tuple;
mod value;
mod vm;

pub use activity::Activity;
pub use assumptions::Assumption;
pub use bigint::JsBigInt;
pub use call::{Args, Invocation};
pub use chance::{Asker, HostCall, Outlook, Shortage};
pub use convert::{Hint, MAX_SAFE_INTEGER};
pub use define::Method;
pub use error::{JsResult, Throw};
pub use executor::Executor;
pub use function::{Body, Flavor, FunctionTemplate, NativeFn};
pub use globals::{Declaration, Global};
pub use host::{
    Fact, Fd, FileRequest, Host, HostError, ModuleFormat, Reply, Request, Stream, Target,
};
pub use hotstep_heap::{Collection, CollectionKind, HeapOptions, Tracer};
pub use hotstep_layout::Value;
pub use iteration::{JsIterator, NativeStep};
pub use key::{Names, PropertyKey};
pub use lazy::Lazy;
pub use number::{format_number, parse_binary_radix, string_to_number};
pub use object::{ArrayBuffer, ArraySite, JsObject, TypedArray, decode_element, encode_element};
pub use object::{Cursor, OrderedTable, WeakTable, WeakTarget};
pub use operators::Numerics;
pub use plans::{Cacheable, InstanceLayout, LoadPlan, StorePlan};
pub use property::{Accessors, Attributes, Descriptor, Integrity, Outcome, Property, Refusal};
pub use proxy::Proxy;
pub use realm::{Class, Original};
pub use rooted::{Handle, Rooted};
pub use shape::SteadyField;
pub use sleep::Sleep;
pub use string::{JsString, StringBuilder, Units, is_white_space};
pub use symbol::{JsSymbol, Symbols};
pub use tuple::{Context, Tuple};
pub use value::ValueExt;
pub use vm::Vm;
