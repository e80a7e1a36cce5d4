//! The low-level IR, linear scan and its checker.
