//! One macro-assembler for AArch64 and x86-64.
