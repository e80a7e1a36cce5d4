//! The runtime without a compiler, with a collection at least every thousand allocations.

mod caches;
mod fixture;
mod objects;
mod strings;
mod tables;
