//! The trace file: plain data, its writer and its reader.
