//! Machine registers, as far as the allocator knows them: a class and a number.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The kind of register that a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    General,
    Float,
}

impl Class {
    pub const ALL: [Class; 2] = [Class::General, Class::Float];
}

/// A machine register. Its number means whatever the client wants, and is below 32.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PReg(u8);

impl PReg {
    pub(crate) const COUNT: usize = 64;

    pub const fn new(class: Class, number: u8) -> PReg {
        assert!(number < 32, "register numbers are below 32");
        PReg(class as u8 * 32 + number)
    }

    pub const fn general(number: u8) -> PReg {
        PReg::new(Class::General, number)
    }

    pub const fn float(number: u8) -> PReg {
        PReg::new(Class::Float, number)
    }

    pub const fn class(self) -> Class {
        if self.0 < 32 {
            Class::General
        } else {
            Class::Float
        }
    }

    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for PReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class() {
            Class::General => write!(f, "r{}", self.number()),
            Class::Float => write!(f, "f{}", self.number()),
        }
    }
}

/// A set of registers of both classes. Build one with `collect`; `|`, `&` and `-` combine them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegSet(u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    pub const fn contains(self, register: PReg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: PReg) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: PReg) {
        self.0 &= !(1 << register.0);
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The members of one class.
    pub const fn of_class(self, class: Class) -> RegSet {
        RegSet(self.0 & (u32::MAX as u64) << (class as u32 * 32))
    }

    /// The lowest member.
    pub fn first(self) -> Option<PReg> {
        (self.0 != 0).then(|| PReg(self.0.trailing_zeros() as u8))
    }

    /// The members: general registers first, each class by number.
    pub fn iter(mut self) -> impl Iterator<Item = PReg> {
        std::iter::from_fn(move || {
            let register = self.first()?;
            self.0 &= self.0 - 1;
            Some(register)
        })
    }
}

impl FromIterator<PReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PReg>>(registers: I) -> RegSet {
        RegSet(registers.into_iter().fold(0, |bits, r| bits | 1 << r.0))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The registers that the allocator may use.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    /// Handed out lowest number first. A call clobbers them all.
    pub allocatable: RegSet,
    /// At most one register of each class, not allocatable, that may hold a value while a cycle of
    /// moves is broken. It must not be the scratch register with which the client copies a slot or
    /// a constant to a slot. For a class without one, a spill slot serves.
    pub spare: RegSet,
}
