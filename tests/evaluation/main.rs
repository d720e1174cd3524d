//! The evaluation suite.
