//! Type feedback and inline caches as data, and the optimizer's snapshot of them.
