//! Runs generated code on this machine and compares it with models written in Rust.

mod arena;
mod condition;
mod control;
mod float;
mod harness;
mod integer;
