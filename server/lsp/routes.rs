//! Reads each message and passes it to its handler.

use std::future::ready;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tower::Service;
use tower_lsp_server::jsonrpc::{Error, IntoResponse, Request, Result};
use tower_lsp_server::{LanguageServer, LspService, LspServiceBuilder};

use super::language::{actions, hover, lenses, navigation, outline};
use super::panics;
use super::protocol::{self, Experimental, Handshake};
use super::runbook::{mirror, terminal};
use super::types::{
    self, InitializeParams, InitializeResult, InitializedParams, MessageType, Notification as _, Request as _,
};
use super::wire::frames::{self, Frame, MAX_MESSAGE_BYTES};
use super::wire::lenient;
use super::workspace::{Workspace, sync};
use super::{commands, job};

/// Serves until `exit` or the end of the input, and returns the exit code.
pub fn listen(workspace: &Arc<Workspace>) -> u8 {
    let mut service = service(workspace);
    let mut input = std::io::BufReader::with_capacity(64 << 10, std::io::stdin());
    let mut shut_down = false;
    while let Some(frame) = frames::read(&mut input) {
        let Some(message) = parse(workspace, frame) else { continue };
        match message["method"].as_str() {
            Some("exit") => return u8::from(!shut_down),
            Some(method) => {
                shut_down |= method == "shutdown";
                handle(workspace, &mut service, message);
            }
            None if message.get("result").or(message.get("error")).is_some() => {
                workspace.peer.receive(message)
            }
            None => workspace.peer.respond(message["id"].clone(), Err(Error::invalid_request())),
        }
    }
    0
}

fn service(workspace: &Arc<Workspace>) -> LspService<Server> {
    let routes = Routes(LspService::build_with_lifecycle_methods(|_| Server(Arc::clone(workspace))))
        .on("textDocument/didOpen", sync::opened)
        .on("textDocument/didChange", sync::changed)
        .on("textDocument/didSave", sync::saved)
        .on("workspace/didChangeWatchedFiles", sync::saved)
        .on("textDocument/didClose", sync::closed)
        .on("workspace/didChangeConfiguration", sync::configured)
        .on("workspace/didRenameFiles", sync::renamed)
        .on("textDocument/hover", hover::hover)
        .on("textDocument/codeLens", lenses::lenses)
        .on("textDocument/codeAction", actions::code_actions)
        .on("textDocument/documentSymbol", outline::symbols)
        .on("textDocument/definition", navigation::definition)
        .on("textDocument/references", navigation::references)
        .on("textDocument/prepareRename", navigation::prepare_rename)
        .on("textDocument/rename", navigation::rename)
        .on("textDocument/completion", navigation::completion)
        .on("workspace/executeCommand", commands::execute)
        .on("workspace/textDocumentContent", mirror::content)
        .on("window/workDoneProgress/cancel", job::progress::cancel)
        .on(protocol::ActionsRequest::METHOD.as_str(), actions::palette)
        .on(protocol::SourceRequest::METHOD.as_str(), mirror::source)
        .on(protocol::TerminalAttachNotification::METHOD.as_str(), terminal::attach)
        .on(protocol::TerminalInputNotification::METHOD.as_str(), terminal::input)
        .on(protocol::TerminalDetachNotification::METHOD.as_str(), terminal::detach);
    routes.0.finish().0
}

fn capabilities(workspace: &Workspace) -> types::ServerCapabilities {
    let sync = types::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(types::TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let triggers = ["$", "{", "\"", "="].map(str::to_owned).to_vec();
    let schemes = vec![protocol::OUTPUT_SCHEME.to_owned()];
    let pattern = types::FileOperationPattern {
        glob: "**/*.{md,markdown,mdx,qmd,Rmd}".to_owned(),
        matches: None,
        options: None,
    };
    let filters = vec![types::FileOperationFilter { scheme: Some("file".to_owned()), pattern }];
    let did_rename = Some(types::FileOperationRegistrationOptions { filters });
    let handshake = Experimental { mdstep: Some(Handshake { version: protocol::VERSION }) };
    types::ServerCapabilities {
        position_encoding: Some(workspace.abilities().position_encoding()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        code_lens_provider: Some(types::CodeLensOptions {
            resolve_provider: Some(false),
            ..Default::default()
        }),
        code_action_provider: Some(true.into()),
        document_symbol_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(
            types::RenameOptions { prepare_provider: Some(true), ..Default::default() }.into(),
        ),
        completion_provider: Some(types::CompletionOptions {
            trigger_characters: Some(triggers),
            ..Default::default()
        }),
        execute_command_provider: Some(types::ExecuteCommandOptions {
            commands: commands::names(),
            ..Default::default()
        }),
        workspace: Some(types::WorkspaceOptions {
            text_document_content: Some(types::TextDocumentContentOptions { schemes }.into()),
            file_operations: Some(types::FileOperationOptions { did_rename, ..Default::default() }),
            ..Default::default()
        }),
        experimental: serde_json::to_value(handshake).ok(),
        ..Default::default()
    }
}

fn parse(workspace: &Workspace, frame: Frame) -> Option<Value> {
    let error = match frame {
        Frame::Message(bytes) => match serde_json::from_slice::<Value>(&bytes) {
            Ok(message) if message.is_object() => return Some(message),
            Ok(_) => Error::invalid_request(),
            Err(_) => Error::parse_error(),
        },
        Frame::TooLarge => {
            let limit = MAX_MESSAGE_BYTES >> 20;
            let message =
                format!("mdstep ignored a message over {limit} MiB. Split the document, then reopen it.");
            workspace.peer.show(MessageType::Error, &message);
            Error { message: message.into(), ..Error::invalid_request() }
        }
    };
    workspace.peer.respond(Value::Null, Err(error));
    None
}

fn handle(workspace: &Workspace, service: &mut LspService<Server>, mut message: Value) {
    let id = message["id"].take();
    let params = message["params"].take();
    let method = message["method"].as_str().unwrap_or_default();
    let mut request = Request::build(method.to_owned());
    if !id.is_null() {
        // The real id goes back untouched, whatever its type.
        request = request.id(0_i64);
    }
    request = match method {
        "initialize" => {
            request.params(serde_json::to_value(lenient::read::<InitializeParams>(&params)).unwrap_or(params))
        }
        "shutdown" => request,
        _ if params.is_null() => request.params(Value::Object(Map::new())),
        _ => request.params(params),
    };
    let answer = panics::contain(|| {
        panics::provoke(method);
        workspace.runtime.block_on(async { service.call(request.finish()).await })
    });
    let outcome = match answer {
        Some(Ok(Some(response))) => response.into_parts().1,
        Some(_) => Err(Error::method_not_found()),
        None => {
            Err(Error { message: format!("mdstep failed on {method}").into(), ..Error::internal_error() })
        }
    };
    if !id.is_null() {
        workspace.peer.respond(id, outcome);
    }
}

struct Server(Arc<Workspace>);

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.0.greet(params);
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        let server_info = Some(types::ServerInfo { name: "mdstep".to_owned(), version });
        Ok(InitializeResult { capabilities: capabilities(&self.0), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(Arc::clone(&self.0).clean_local_cache());
        tokio::spawn(super::attachment::watch_for_sessions(Arc::clone(&self.0)));
        if let Some(version) = self.0.abilities().shim_version.filter(|&version| version != protocol::VERSION)
        {
            let older = if version < protocol::VERSION { "the editor plugin" } else { "mdstep" };
            let message = format!(
                "The editor plugin speaks version {version} of mdstep's protocol, and this mdstep speaks version \
                 {}. Update {older}; until then only the basics work.",
                protocol::VERSION
            );
            self.0.peer.show(MessageType::Warning, &message);
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.end_everything().await;
        Ok(())
    }
}

struct Routes(LspServiceBuilder<Server>);

impl Routes {
    /// Handlers are not async: none can wait, so none can be overtaken.
    fn on<P, R>(self, method: &'static str, handler: fn(&Arc<Workspace>, P) -> R) -> Self
    where
        P: DeserializeOwned + Send + 'static,
        R: IntoResponse,
    {
        Self(
            self.0.custom_method(method, move |server: &Server, params: P| ready(handler(&server.0, params))),
        )
    }
}
