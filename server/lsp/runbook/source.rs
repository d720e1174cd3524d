//! Keeps a runbook's text and settings, and analyses each new version.

use std::sync::Arc;

use serde::Deserialize;

use super::snapshot::Configuration;
use super::{Runbook, Snapshot};
use crate::app::Setup;
use crate::audit::{Auditor, Policy, Profile};
use crate::config::{Settings, Stamp};
use crate::document::Document;
use crate::error::Result;
use crate::lsp::panics;
use crate::lsp::types::Range;
use crate::model::Prompts;
use crate::text::LineIndex;

const ANALYSIS_FAILED: &str =
    "mdstep failed to read this document, so nothing in it is audited or can run. Please report it as a bug.";

#[derive(Default)]
pub struct Source {
    is_open: bool,
    text: String,
    version: Option<i32>,
    auditing: Option<(Arc<Configuration>, Auditor)>,
}

/// With no range, it replaces the whole text.
#[derive(Deserialize)]
pub struct Change {
    range: Option<Range>,
    text: String,
}

impl Runbook {
    pub fn open(&self, text: String, version: Option<i32>) {
        self.revise(|source| *source = Source { is_open: true, text, version, auditing: None });
        self.attachment.forget_journal();
        self.attachment.revised(false);
    }

    pub fn change(&self, changes: Vec<Change>, version: Option<i32>) {
        let counting = self.workspace.abilities().counting;
        self.revise(|source| {
            source.version = version;
            source.auditing.take_if(|(configuration, _)| configuration.stamp.is_stale());
            for Change { range, text } in changes {
                let Some(range) = range else {
                    source.text = text;
                    continue;
                };
                let grid = counting.grid(&source.text);
                let lines = LineIndex::new(&grid);
                let [start, end] = [range.start, range.end].map(|at| counting.offset(&grid, &lines, at));
                source.text.replace_range(start.min(end)..start.max(end), &text);
            }
        });
        self.attachment.revised(true);
    }

    pub fn close(&self) {
        self.revise(|source| *source = Source::default());
        self.attachment.revised(false);
        self.jobs.abandon_all();
    }

    pub fn reconfigure(&self) {
        if self.is_open() {
            self.revise(|source| source.auditing = None);
            self.attachment.forget_journal();
            self.states_changed();
        }
    }

    /// Settings files are not watched, but looked at whenever the editor asks about the runbook.
    pub fn notice_settings(&self) {
        if self.snapshot().configuration.as_ref().is_some_and(|configuration| configuration.stamp.is_stale())
        {
            self.reconfigure();
        }
    }

    /// As the files and the editor have them now.
    pub fn setup(&self) -> Setup {
        Setup::new(self.workspace.sources_in(&self.folder), self.picked_target.lock().clone())
    }

    pub fn load_settings(&self) -> Result<Settings> {
        let settings = Arc::unwrap_or_clone(self.setup().settings()?);
        settings.warnings.iter().for_each(|warning| self.workspace.warn_once(warning));
        Ok(settings)
    }

    fn load_policy(&self, settings: &Settings, default: Profile) -> Result<Arc<Policy>> {
        let (policy, warnings) = settings.policy(default)?;
        warnings.iter().for_each(|warning| self.workspace.warn_once(warning));
        Ok(Arc::new(policy))
    }

    fn revise(&self, revision: impl FnOnce(&mut Source)) {
        let mut source = self.source.lock();
        revision(&mut source);
        // After a panic the old steps must not stay on offer, and the text must stay in step with the editor's.
        let mut snapshot = panics::contain(|| self.analyse(&mut source)).unwrap_or_else(|| {
            source.auditing = None;
            let mut empty = Snapshot::empty(self.workspace.abilities().counting);
            empty.trouble = Some(ANALYSIS_FAILED.to_owned());
            empty
        });
        (snapshot.is_open, snapshot.version) = (source.is_open, source.version);
        // Freeing the old version can wait until the editor has its diagnostics.
        let _old = std::mem::replace(&mut *self.snapshot.lock(), Arc::new(snapshot));
        drop(source);
        self.text_changed();
    }

    fn analyse(&self, source: &mut Source) -> Snapshot {
        panics::provoke(&source.text);
        let mut snapshot =
            Snapshot::new(Document::parse(source.text.as_str()), self.workspace.abilities().counting);
        // Ordinary Markdown costs no settings and no rules, and shows no complaint about them.
        if snapshot.document.steps.is_empty() {
            return snapshot;
        }
        let (configuration, auditor) = source.auditing.get_or_insert_with(|| {
            let configuration = self.configuration();
            let auditor = Auditor::new(Arc::clone(&configuration.policy));
            (Arc::new(configuration), auditor)
        });
        snapshot.audit = auditor.audit(&snapshot.document);
        snapshot.trouble.clone_from(&configuration.error);
        snapshot.configuration = Some(Arc::clone(configuration));
        snapshot
    }

    /// Bad settings stop every run, but the built-in rules still warn meanwhile.
    fn configuration(&self) -> Configuration {
        let mut stamp = Stamp::of(&self.folder);
        stamp.cover(self.workspace.env_file.clone());
        let loaded = self.load_settings().and_then(|settings| {
            stamp.cover(settings.command_policy.clone());
            let policy = self.load_policy(&settings, Profile::Runbook)?;
            if let Some(Err(error)) = settings.prompt_dir.as_ref().map(|_| Prompts::load(&settings)) {
                self.workspace.warn_once(&error.message);
            }
            Ok((settings, policy))
        });
        match loaded {
            Ok((settings, policy)) => Configuration { settings: Some(settings), policy, error: None, stamp },
            Err(error) => {
                let policy = Arc::new(Policy::builtin(Profile::Runbook));
                Configuration { settings: None, policy, error: Some(error.message), stamp }
            }
        }
    }
}
