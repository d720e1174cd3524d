//! The steps as document symbols.

use std::sync::Arc;

use tower_lsp_server::jsonrpc::Result;

use super::Place;
use crate::lsp::types::{DocumentSymbol, SymbolKind};
use crate::lsp::workspace::Workspace;
use crate::text::visible;

pub fn symbols(workspace: &Arc<Workspace>, place: Place) -> Result<Vec<DocumentSymbol>> {
    let Some((_, snapshot)) = place.open(workspace) else { return Ok(Vec::new()) };
    let symbols = snapshot.document.steps.iter().map(|step| {
        // Editors reject a blank name, and a selection outside the range.
        let name = if step.name.trim().is_empty() {
            format!("Step {}", step.number).into()
        } else {
            visible(&step.name)
        };
        let fence = step.span.start..snapshot.first_line(&step.span).end.min(step.span.end);
        #[expect(deprecated, reason = "the type has no default to leave the field to")]
        DocumentSymbol {
            name: name.into_owned(),
            detail: Some(format!("step {}, {} risk", step.number, snapshot.risk(step))),
            kind: SymbolKind::Function,
            range: snapshot.range(&step.span),
            selection_range: snapshot.range(&fence),
            tags: None,
            deprecated: None,
            children: None,
        }
    });
    Ok(symbols.collect())
}
