//! A language client that talks to the real server.
