//! A generational collector that does not move.
