//! JavaScript's standard library.
