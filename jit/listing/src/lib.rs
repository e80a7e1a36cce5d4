//! Code records as an annotated disassembly, and as ELF with DWARF.
