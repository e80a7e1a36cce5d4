//! JavaScript source to bytecode.
