//! A regular expression's flags.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub u8);

impl Flags {
    pub const HAS_INDICES: Flags = Flags(1);
    pub const GLOBAL: Flags = Flags(2);
    pub const IGNORE_CASE: Flags = Flags(4);
    pub const MULTILINE: Flags = Flags(8);
    pub const DOT_ALL: Flags = Flags(16);
    pub const UNICODE: Flags = Flags(32);
    pub const UNICODE_SETS: Flags = Flags(64);
    pub const STICKY: Flags = Flags(128);

    /// The letter and the property of each, from the lowest bit up.
    pub const NAMES: [(char, &str); 8] = [
        ('d', "hasIndices"),
        ('g', "global"),
        ('i', "ignoreCase"),
        ('m', "multiline"),
        ('s', "dotAll"),
        ('u', "unicode"),
        ('v', "unicodeSets"),
        ('y', "sticky"),
    ];

    #[inline]
    pub fn parse(mut text: impl Iterator<Item = u16>) -> Option<Flags> {
        let flags = text.try_fold(Flags::default(), |flags, unit| {
            let bit = Flags::NAMES
                .iter()
                .position(|&(letter, _)| letter as u16 == unit)?;
            (!flags.has(Flags(1 << bit))).then_some(Flags(flags.0 | 1 << bit))
        })?;
        (!(flags.has(Flags::UNICODE) && flags.has(Flags::UNICODE_SETS))).then_some(flags)
    }

    /// Those whose letters the text has, whatever else it has.
    pub fn among(text: impl Iterator<Item = u16> + Clone) -> Flags {
        let bits = (0..)
            .zip(Flags::NAMES)
            .filter(|(_, (letter, _))| text.clone().any(|unit| unit == *letter as u16));
        Flags(bits.map(|(bit, _)| 1 << bit).sum())
    }

    #[inline]
    pub fn without(self, flags: Flags) -> Flags {
        Flags(self.0 & !flags.0)
    }

    #[inline]
    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }

    /// Whether a surrogate pair is one character.
    #[inline]
    pub fn is_unicode(self) -> bool {
        self.has(Flags::UNICODE) || self.has(Flags::UNICODE_SETS)
    }

    pub fn letters(self) -> String {
        let set = (0..)
            .zip(Flags::NAMES)
            .filter(|(bit, _)| self.has(Flags(1 << bit)));
        set.map(|(_, (letter, _))| letter).collect()
    }
}
