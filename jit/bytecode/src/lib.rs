//! Stack bytecode, with its spans and scopes.
