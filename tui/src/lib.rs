//! Terminal screens for the debugger.
