//! Debugging sessions, and the line-mode front end.
