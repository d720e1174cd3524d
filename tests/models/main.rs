//! The models suite.
