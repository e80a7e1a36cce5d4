//! JavaScript's values, objects and abstract operations.
