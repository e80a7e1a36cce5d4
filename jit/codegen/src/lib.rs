//! Calling conventions, stubs and the fast paths that both tiers emit.
