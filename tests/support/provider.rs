//! A loopback server that answers as the hosted APIs do.
