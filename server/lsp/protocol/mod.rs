//! The `mdstep/*` messages. The shims' types and the reference in docs/protocol.md are generated from these.

mod controls;
mod prompts;
mod views;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::types::{self, LspNotificationMethod, LspRequestMethod, MessageDirection};
pub use controls::*;
pub use prompts::*;
pub use views::*;

pub const VERSION: u64 = 1;
/// Of output documents.
pub const OUTPUT_SCHEME: &str = "mdstep-output";

/// A message, for the generator.
pub struct Description {
    pub method: &'static str,
    pub doc: &'static str,
    pub is_to_shim: bool,
    pub params: Schema,
    /// `None` for a notification.
    pub result: Option<Schema>,
}

macro_rules! messages {
    ($(#[doc = $doc:literal] $direction:ident $name:ident $method:literal ($params:ty) $(-> $result:ty as $schema:ty)?;)*) => {
        $(
            #[doc = $doc]
            pub enum $name {}
            messages!(@implement $direction $name $method $params $(, $result)?);
        )*

        /// Also leaves every named type among the generator's definitions.
        pub fn describe(generator: &mut SchemaGenerator) -> Vec<Description> {
            generator.subschema_for::<Handshake>();
            generator.subschema_for::<Options>();
            generator.subschema_for::<Argument>();
            generator.subschema_for::<Accepted>();
            vec![$(Description {
                method: $method,
                doc: $doc,
                is_to_shim: MessageDirection::$direction == MessageDirection::ServerToClient,
                params: generator.subschema_for::<$params>(),
                result: None$(.or(Some(generator.subschema_for::<$schema>())))?,
            }),*]
        }
    };
    (@implement $direction:ident $name:ident $method:literal $params:ty) => {
        impl types::Notification for $name {
            type Params = $params;
            const METHOD: LspNotificationMethod<'static> = LspNotificationMethod::Custom($method);
            const MESSAGE_DIRECTION: MessageDirection = MessageDirection::$direction;
        }
    };
    (@implement $direction:ident $name:ident $method:literal $params:ty, $result:ty) => {
        impl types::Request for $name {
            type Params = $params;
            type Result = $result;
            const METHOD: LspRequestMethod<'static> = LspRequestMethod::Custom($method);
            const MESSAGE_DIRECTION: MessageDirection = MessageDirection::$direction;
        }
    };
}

messages! {
    /// Any reply but a listed choice with the same hash is `quit`.
    ServerToClient ApproveRequest "mdstep/approve" (Approve) -> Option<Approved> as Option<Approved>;
    /// Null dismisses the question.
    ServerToClient AskRequest "mdstep/ask" (Ask) -> Option<Answered> as Option<Answered>;
    /// Close this prompt, whose answer is no longer wanted.
    ServerToClient DismissNotification "mdstep/dismiss" (Dismiss);
    /// Sent on opening a runbook, and whenever any of it changes.
    ServerToClient StateNotification "mdstep/state" (State);
    /// At most 20 a second, each of bounded size.
    ServerToClient OutputNotification "mdstep/output" (Output);
    /// Show the output document beside the runbook, without taking focus.
    ServerToClient ShowOutputNotification "mdstep/showOutput" (ShowOutput);
    /// The text files that a rehearsal would create or modify. Its report follows in the output.
    ServerToClient RehearsedNotification "mdstep/rehearsed" (Rehearsed);
    /// What the program wrote, escape codes included and secrets masked.
    ServerToClient TerminalOutputNotification "mdstep/terminalOutput" (TerminalText);
    /// What can be done here and now, the most fitting first. Send the chosen one to workspace/executeCommand.
    ClientToServer ActionsRequest "mdstep/actions" (Cursor) -> Vec<types::Command> as Vec<lsp::Command>;
    /// The step that a line of the output document belongs to.
    ClientToServer SourceRequest "mdstep/source" (OutputLine) -> Option<types::Location> as Option<lsp::Location>;
    /// Sent again on each resize. The first replays the running step's recent output.
    ClientToServer TerminalAttachNotification "mdstep/terminalAttach" (TerminalSize);
    /// Keys, which are dropped unless a step is running.
    ClientToServer TerminalInputNotification "mdstep/terminalInput" (TerminalText);
    /// The terminal was closed.
    ClientToServer TerminalDetachNotification "mdstep/terminalDetach" (Document);
}

/// Stand-ins for LSP's own types, which every editor already declares.
mod lsp {
    use super::*;

    macro_rules! standard {
        ($($name:ident),*) => {$(
            pub enum $name {}
            impl JsonSchema for $name {
                fn inline_schema() -> bool {
                    true
                }
                fn schema_name() -> std::borrow::Cow<'static, str> {
                    stringify!($name).into()
                }
                fn json_schema(_: &mut SchemaGenerator) -> Schema {
                    json_schema!({ "$ref": (concat!("lsp.", stringify!($name))) })
                }
            }
        )*};
    }
    standard!(Command, Location, Range);
}
