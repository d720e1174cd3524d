//! The mysql suite.
