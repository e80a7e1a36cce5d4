//! Sampling, symbols and reports.
