//! What the editor said it can do. Whatever is absent or malformed counts as "cannot".

use std::path::PathBuf;

use super::lenient;
use crate::lsp::protocol::{self, Experimental};
use crate::lsp::runbook::Counting;
use crate::lsp::types::{InitializeParams, PositionEncodingKind, WorkspaceFolders};
use crate::lsp::workspace::path_of;
use crate::text::Unit;

#[derive(Debug)]
pub struct Abilities {
    pub counting: Counting,
    /// The version that its shim speaks.
    pub shim_version: Option<u64>,
    pub virtual_documents: bool,
    pub show_document: bool,
    pub lenses: bool,
    pub lens_refresh: bool,
    pub progress: bool,
    pub versioned_edits: bool,
    pub root: Option<PathBuf>,
}

impl Abilities {
    pub fn read(initialize: InitializeParams) -> Self {
        let capabilities = initialize.capabilities;
        let workspace = capabilities.workspace.unwrap_or_default();
        let window = capabilities.window.unwrap_or_default();
        let experimental: Experimental = lenient::read(&capabilities.experimental.unwrap_or_default());
        let encodings = capabilities.general.and_then(|general| general.position_encodings);
        let unit = encodings.into_iter().flatten().find_map(|encoding| match encoding {
            PositionEncodingKind::UTF8 => Some(Unit::Utf8),
            PositionEncodingKind::UTF16 => Some(Unit::Utf16),
            PositionEncodingKind::UTF32 => Some(Unit::Char),
            PositionEncodingKind::Custom(_) => None,
        });
        let folder = match initialize.workspace_folders_initialize_params.workspace_folders {
            Some(WorkspaceFolders::WorkspaceFolderList(folders)) => folders.into_iter().next(),
            _ => None,
        };
        #[expect(deprecated, reason = "editors with one folder still send only this")]
        let root = folder.map(|folder| folder.uri).or(initialize.root_uri);
        Self {
            counting: Counting {
                unit: unit.unwrap_or(Unit::Utf16),
                ignores_carriage_returns: initialize
                    .client_info
                    .is_some_and(|client| client.name == "Neovim"),
            },
            shim_version: experimental.mdstep.map(|handshake| handshake.version),
            virtual_documents: workspace.text_document_content.is_some(),
            show_document: window.show_document.is_some_and(|show| show.support),
            lenses: capabilities.text_document.is_some_and(|document| document.code_lens.is_some()),
            lens_refresh: workspace.code_lens.and_then(|lens| lens.refresh_support) == Some(true),
            progress: window.work_done_progress == Some(true),
            versioned_edits: workspace.workspace_edit.and_then(|edit| edit.document_changes) == Some(true),
            root: root.and_then(|uri| path_of(&uri.0)),
        }
    }

    pub fn has_shim(&self) -> bool {
        self.shim_version == Some(protocol::VERSION)
    }

    pub fn needs_output_file(&self) -> bool {
        !self.has_shim() && !self.virtual_documents
    }

    /// With no lenses and a file that does not reload, diagnostics are the only live view of a step.
    pub fn needs_states_as_diagnostics(&self) -> bool {
        self.needs_output_file() && !self.lenses
    }

    pub fn position_encoding(&self) -> PositionEncodingKind {
        match self.counting.unit {
            Unit::Utf8 => PositionEncodingKind::UTF8,
            Unit::Utf16 => PositionEncodingKind::UTF16,
            Unit::Char => PositionEncodingKind::UTF32,
        }
    }
}
