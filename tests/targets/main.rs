//! The targets suite.
