//! Definition, references, rename and completion for variables, step names and attributes.

use std::sync::Arc;

use tower_lsp_server::jsonrpc::{Error, Result};

use super::{Place, workspace_edit};
use crate::document::{Symbol, SymbolKind};
use crate::lsp::runbook::{Runbook, Snapshot};
use crate::lsp::types::{CompletionItem, Definition, Location, Range, WorkspaceEdit};
use crate::lsp::workspace::Workspace;
use crate::text::{Edit, Span, is_variable_name};

/// From the output document, it leads to the step.
pub fn definition(workspace: &Arc<Workspace>, place: Place) -> Result<Option<Definition>> {
    let uri = &place.text_document.uri;
    if let Some(runbook) = workspace.find(uri).filter(|runbook| runbook.is_output(uri)) {
        return Ok(runbook.source_of(place.position.line as usize).map(Into::into));
    }
    Ok(with_symbol(workspace, &place, |runbook, snapshot, symbol, _| {
        locations(runbook, snapshot, symbol.definitions.iter().collect()).into()
    }))
}

pub fn references(workspace: &Arc<Workspace>, place: Place) -> Result<Option<Vec<Location>>> {
    Ok(with_symbol(workspace, &place, |runbook, snapshot, symbol, _| {
        let only_uses = place.context.include_declaration == Some(false);
        locations(
            runbook,
            snapshot,
            if only_uses { symbol.references.iter().collect() } else { occurrences(symbol) },
        )
    }))
}

pub fn prepare_rename(workspace: &Arc<Workspace>, place: Place) -> Result<Option<Range>> {
    Ok(with_symbol(workspace, &place, |_, snapshot, _, span| snapshot.range(span)))
}

pub fn rename(workspace: &Arc<Workspace>, place: Place) -> Result<Option<WorkspaceEdit>> {
    let renaming = with_symbol(workspace, &place, |runbook, snapshot, symbol, _| {
        let name = place.new_name.trim();
        check_name(snapshot, symbol, name).map_err(Error::invalid_params)?;
        let edits =
            occurrences(symbol).into_iter().map(|span| Edit { span: span.clone(), text: name.to_owned() });
        Ok(workspace_edit(runbook, snapshot, &edits.collect::<Vec<_>>()))
    });
    renaming.transpose()
}

pub fn completion(workspace: &Arc<Workspace>, place: Place) -> Result<Vec<CompletionItem>> {
    let Some((_, snapshot)) = place.open(workspace) else { return Ok(Vec::new()) };
    let completions = snapshot.document.completions(snapshot.offset(place.position));
    let items = completions.iter().map(|completion| CompletionItem {
        label: completion.label.clone(),
        detail: Some(completion.detail.to_string()),
        filter_text: Some(completion.edit.text.clone()),
        text_edit: Some(snapshot.text_edit(&completion.edit).into()),
        ..CompletionItem::default()
    });
    Ok(items.collect())
}

fn with_symbol<T>(
    workspace: &Workspace,
    place: &Place,
    answer: impl FnOnce(&Runbook, &Snapshot, &Symbol, &Span) -> T,
) -> Option<T> {
    let (runbook, snapshot) = place.open(workspace)?;
    let (symbol, span) = snapshot.symbol_at(snapshot.offset(place.position))?;
    Some(answer(&runbook, &snapshot, symbol, span))
}

fn occurrences(symbol: &Symbol) -> Vec<&Span> {
    let mut spans: Vec<_> = symbol.definitions.iter().chain(&symbol.references).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    spans
}

fn locations(runbook: &Runbook, snapshot: &Snapshot, spans: Vec<&Span>) -> Vec<Location> {
    spans
        .into_iter()
        .map(|span| Location { uri: runbook.uri.as_str().into(), range: snapshot.range(span) })
        .collect()
}

fn check_name(snapshot: &Snapshot, symbol: &Symbol, name: &str) -> std::result::Result<(), String> {
    let (is_valid, rule) = match symbol.kind {
        SymbolKind::Variable => (
            is_variable_name(name),
            "A variable's name is letters, digits and _, and does not start with a digit.",
        ),
        SymbolKind::Step => (
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c)),
            "A step's name is letters, digits and - _ . : /, so that it fits either spelling of attributes.",
        ),
    };
    if !is_valid {
        return Err(rule.to_owned());
    }
    let is_taken = snapshot.symbols().iter().any(|other| other.kind == symbol.kind && other.name == name);
    if is_taken && name != symbol.name {
        return Err(format!("This runbook already uses {name}. Choose another name."));
    }
    Ok(())
}
