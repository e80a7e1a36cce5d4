//! The weak table of interned strings.
//!
//! An atom always holds its own units. A string that is found to equal one borrows the atom's units from then on,
//! which leads back to the atom without another search.

use hashbrown::HashTable;
use hotstep_heap::Tracer;
use hotstep_layout::cell::string;

use super::{FORWARDED, HASH, IN_BUFFER, INLINE_UNITS, JsString, Units, with_units};
use crate::Vm;
use crate::cell::RawCell;

#[derive(Default)]
pub(crate) struct Atoms {
    table: HashTable<JsString>,
    /// Those interned since the last collection: the only ones that a minor collection can free.
    young: Vec<JsString>,
}

/// The table takes its tags from the top bits, and its buckets from the bottom ones.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn table_hash(atom: &JsString) -> u64 {
    spread(atom.0.load(HASH))
}

impl Atoms {
    #[inline]
    fn find(&self, hash: u32, units: Units) -> Option<JsString> {
        self.table
            .find(spread(hash), |atom| atom.flat_units() == units)
            .copied()
    }

    fn insert(&mut self, hash: u32, atom: JsString) -> JsString {
        atom.0.store(HASH, hash);
        atom.0.change_flags(0, string::ATOM);
        self.table.insert_unique(spread(hash), atom, table_hash);
        self.young.push(atom);
        atom
    }

    pub fn sweep(&mut self, tracer: &Tracer) {
        if tracer.is_full() {
            self.table.retain(|atom| tracer.survives(atom.value()));
        } else {
            for dead in self
                .young
                .iter()
                .filter(|atom| !tracer.survives(atom.value()))
            {
                let entry = self.table.find_entry(table_hash(dead), |atom| atom == dead);
                entry.expect("an atom is in the table").remove();
            }
        }
        self.young.clear();
    }
}

impl JsString {
    /// The atom with this text.
    #[inline]
    pub fn intern(self, vm: &mut Vm) -> JsString {
        if self.is_atom() {
            self
        } else if self.0.has_flag(FORWARDED) {
            JsString(
                RawCell::at(self.data() - INLINE_UNITS as usize).expect("an atom has an address"),
            )
        } else {
            self.find_or_make_atom(vm)
        }
    }

    /// It depends only on the text. The string is flat afterwards.
    #[inline]
    pub(crate) fn hash(self, vm: &mut Vm) -> u32 {
        match self.0.load(HASH) {
            0 => self.compute_hash(vm),
            hash => hash,
        }
    }

    /// The same if that needs no flattening, else zero.
    pub(crate) fn hash_if_flat(self) -> u32 {
        match self.0.has_flag(string::ROPE) {
            true => 0,
            false => self.flat_units().hash(),
        }
    }

    fn compute_hash(self, vm: &mut Vm) -> u32 {
        let hash = self.units(vm).hash();
        self.0.store(HASH, hash);
        hash
    }

    fn find_or_make_atom(self, vm: &mut Vm) -> JsString {
        let units = self.units(vm);
        let hash = self.hash(vm);
        let atom = vm.atoms.find(hash, units).unwrap_or_else(|| {
            let owns_units = self.data() == self.0.field_address(INLINE_UNITS);
            let atom = if owns_units {
                self
            } else {
                vm.copy_string(units, units.is_wide())
            };
            vm.atoms.insert(hash, atom)
        });
        // A flat string's width never changes: ropes and generated code rely on it.
        if atom != self && atom.is_wide() == self.is_wide() {
            self.0.store(string::DATA, atom.data());
            self.0.change_flags(IN_BUFFER, FORWARDED);
            vm.barrier(self.0);
        }
        atom
    }
}

impl Vm {
    /// The atom with this text. Like any string, it is freed when nothing refers to it.
    pub fn atom(&mut self, text: &str) -> JsString {
        with_units(text, |units| self.atom_from_units(units))
    }

    pub fn atom_from_units(&mut self, units: Units) -> JsString {
        let hash = units.hash();
        self.atoms.find(hash, units).unwrap_or_else(|| {
            let atom = self.copy_string(units, units.needs_wide());
            self.atoms.insert(hash, atom)
        })
    }

    pub(crate) fn intern_single_characters(&mut self) {
        self.atoms.table.reserve(1024, table_hash);
        for byte in 0..=u8::MAX {
            let atom = self.atom_from_units(Units::Latin1(&[byte])).value();
            self.state.single_characters[usize::from(byte)].set(atom);
            self.pin(atom);
        }
    }
}
