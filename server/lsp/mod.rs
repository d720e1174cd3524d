//! The language server. Only this module knows protocol types.
//!
//! One thread reads messages and answers each at once, in order, so a click always meets the text that was on screen.
//! Anything slow is a [`job::Job`], which runs in the background and is the [`crate::front::Front`] of its flow.
//! Steps run in the runbook's [session](crate::session), to which `attachment` is the tie.

mod attachment;
mod commands;
mod job;
mod language;
pub mod protocol;
mod routes;
mod runbook;
mod wire;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::signal::unix::{SignalKind, signal};
use tower_lsp_server::gen_lsp_types as types;

use crate::app::panics;
use crate::error::{Error, Exit, Result};
use wire::Peer;
use workspace::Workspace;

/// The reading thread also parses and audits, which recurse as deep as their limits allow.
const READER_STACK_BYTES: usize = 16 << 20;

/// Serves on standard input and output until the client leaves, and returns the exit code.
pub async fn serve(env_file: Option<PathBuf>) -> Result<u8> {
    let peer = Peer::on_standard_output().map_err(Error::no_threads)?;
    let workspace = Arc::new(Workspace::new(peer, env_file));
    let (left, leaving) = tokio::sync::oneshot::channel();
    let reading = Arc::clone(&workspace);
    let reader = std::thread::Builder::new().name("lsp-reader".to_owned()).stack_size(READER_STACK_BYTES);
    reader.spawn(move || left.send(routes::listen(&reading))).map_err(Error::no_threads)?;
    let code = tokio::select! {
        code = leaving => code.unwrap_or(Exit::Unavailable.code()),
        () = received(SignalKind::terminate()) => Exit::Interrupted.code(),
        () = received(SignalKind::hangup()) => Exit::Interrupted.code(),
        () = received(SignalKind::interrupt()) => Exit::Interrupted.code(),
    };
    workspace.end_everything().await;
    workspace.peer.drain().await;
    Ok(code)
}

async fn received(kind: SignalKind) {
    match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    }
}
