//! What the editor said it can do. Whatever is absent or malformed counts as "cannot".

use std::path::PathBuf;

use serde_json::Value;

use crate::text::Unit;

/// Of the `mdstep/*` messages in docs/protocol.md.
pub const PROTOCOL_VERSION: u64 = 1;

#[derive(Debug)]
pub struct Abilities {
    pub unit: Unit,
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
    pub fn read(initialize: &Value) -> Self {
        let capabilities = &initialize["capabilities"];
        let has = |path| capabilities.pointer(path).is_some_and(|value| value.is_object() || value == true);
        let encodings = capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        let mut units = encodings.filter_map(|encoding| match encoding.as_str()? {
            "utf-8" => Some(Unit::Utf8),
            "utf-16" => Some(Unit::Utf16),
            "utf-32" => Some(Unit::Char),
            _ => None,
        });
        let root = initialize["workspaceFolders"][0]["uri"].as_str().or(initialize["rootUri"].as_str());
        Self {
            unit: units.next().unwrap_or(Unit::Utf16),
            shim_version: capabilities["experimental"]["mdstep"]["version"].as_u64(),
            virtual_documents: has("/workspace/textDocumentContent"),
            show_document: has("/window/showDocument/support"),
            lenses: has("/textDocument/codeLens"),
            lens_refresh: has("/workspace/codeLens/refreshSupport"),
            progress: has("/window/workDoneProgress"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            root: root.and_then(crate::lsp::workspace::path_of),
        }
    }

    pub fn has_shim(&self) -> bool {
        self.shim_version == Some(PROTOCOL_VERSION)
    }

    pub fn needs_output_file(&self) -> bool {
        !self.has_shim() && !self.virtual_documents
    }

    /// With no lenses and a file that does not reload, diagnostics are the only live view of a step.
    pub fn needs_states_as_diagnostics(&self) -> bool {
        self.needs_output_file() && !self.lenses
    }

    pub fn position_encoding(&self) -> &'static str {
        match self.unit {
            Unit::Utf8 => "utf-8",
            Unit::Utf16 => "utf-16",
            Unit::Char => "utf-32",
        }
    }
}
