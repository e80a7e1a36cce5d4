//! What a value may be, as a set of JavaScript types.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use hotstep_bytecode::TypeName;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u16);

impl Type {
    pub const NONE: Type = Type(0);
    pub const NUMBER: Type = Type(1);
    pub const STRING: Type = Type(1 << 1);
    pub const SYMBOL: Type = Type(1 << 2);
    pub const BOOLEAN: Type = Type(1 << 3);
    pub const UNDEFINED: Type = Type(1 << 4);
    pub const NULL: Type = Type(1 << 5);
    pub const FUNCTION: Type = Type(1 << 6);
    /// An object that cannot be called.
    pub const PLAIN: Type = Type(1 << 7);
    /// A hole, or a binding that is not initialized.
    pub const EMPTY: Type = Type(1 << 8);
    pub const BIGINT: Type = Type(1 << 9);

    pub const NULLISH: Type = Type::UNDEFINED.or(Type::NULL);
    pub const ODDBALL: Type = Type::NULLISH.or(Type::BOOLEAN);
    pub const OBJECT: Type = Type::FUNCTION.or(Type::PLAIN);
    pub const CELL: Type = Type::OBJECT
        .or(Type::STRING)
        .or(Type::SYMBOL)
        .or(Type::BIGINT);
    /// Equal values may have different bits.
    pub const WITHOUT_IDENTITY: Type = Type::NUMBER.or(Type::STRING).or(Type::BIGINT);
    /// Anything that a script can hold.
    pub const VALUE: Type = Type::CELL.or(Type::NUMBER).or(Type::ODDBALL);
    pub const ANY: Type = Type::VALUE.or(Type::EMPTY);

    const fn or(self, other: Type) -> Type {
        Type(self.0 | other.0)
    }

    pub fn intersects(self, other: Type) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Type) -> bool {
        self.0 & !other.0 == 0
    }

    /// The values for which `typeof` gives `name`.
    pub fn named(name: TypeName) -> Type {
        match name {
            TypeName::Undefined => Type::UNDEFINED,
            TypeName::Boolean => Type::BOOLEAN,
            TypeName::Number => Type::NUMBER,
            TypeName::String => Type::STRING,
            TypeName::Symbol => Type::SYMBOL,
            TypeName::BigInt => Type::BIGINT,
            TypeName::Function => Type::FUNCTION,
            TypeName::Object => Type::PLAIN | Type::NULL,
        }
    }
}

impl BitOr for Type {
    type Output = Type;

    fn bitor(self, other: Type) -> Type {
        self.or(other)
    }
}

impl BitAnd for Type {
    type Output = Type;

    fn bitand(self, other: Type) -> Type {
        Type(self.0 & other.0)
    }
}

impl Sub for Type {
    type Output = Type;

    fn sub(self, other: Type) -> Type {
        Type(self.0 & !other.0)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [(Type, &str); 12] = [
            (Type::CELL, "cell"),
            (Type::OBJECT, "object"),
            (Type::NUMBER, "number"),
            (Type::STRING, "string"),
            (Type::SYMBOL, "symbol"),
            (Type::BIGINT, "bigint"),
            (Type::BOOLEAN, "boolean"),
            (Type::UNDEFINED, "undefined"),
            (Type::NULL, "null"),
            (Type::FUNCTION, "function"),
            (Type::PLAIN, "plain"),
            (Type::EMPTY, "empty"),
        ];
        let (mut rest, mut separator) = (*self, "");
        for (part, name) in NAMES {
            if part.is_within(rest) {
                write!(f, "{separator}{name}")?;
                (rest, separator) = (rest - part, "|");
            }
        }
        Ok(())
    }
}
