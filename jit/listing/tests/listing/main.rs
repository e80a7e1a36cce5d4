//! Listings and ELF files of records that are made by hand around real machine code.

mod dwarf;
mod fixture;
mod text;
