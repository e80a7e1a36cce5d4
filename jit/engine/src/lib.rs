//! The JavaScript engine, assembled, with the part of node that it offers.
