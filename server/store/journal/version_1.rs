//! Reads the first format, which knew steps by their ids and places by their labels.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;

use super::{Happening, Past, Scope, StateChange};
use crate::config::Settings;
use crate::document::{Document, Outline};
use crate::gate::{Enclosure, Site};
use crate::store::logs::{self, LoggedRun, Outcome, Subject};
use crate::text::sha256;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Begin { scope: Taken },
    Started { id: String },
    Failed { id: String },
    Done { id: String, target: String, change: StateChange, inputs: BTreeMap<String, String> },
    Complete,
}

#[derive(Default, Deserialize)]
struct Taken {
    inside: BTreeSet<String>,
    outside: BTreeSet<String>,
    tabs: Vec<String>,
    hosts: BTreeMap<String, String>,
}

pub fn read<'a>(
    lines: impl Iterator<Item = &'a [u8]>,
    settings: &Settings,
    subject: &Subject,
    document: &Document,
) -> Past {
    let mut lines = lines.filter_map(|line| serde_json::from_slice(line).ok());
    let taken = if let Some(Line::Begin { scope }) = lines.next() { scope } else { Taken::default() };
    // The log has the text that the ids belong to, and the target of a first step that never finished.
    let log = last_log(settings, subject).unwrap_or_default();
    let logged = Document::parse(log.document.as_str());
    let knows_all = |document: &Document| {
        let ids: BTreeSet<String> = ids(document).into_iter().collect();
        !taken.inside.is_empty() && ids == &taken.inside | &taken.outside
    };
    let then = if !knows_all(document) && knows_all(&logged) { &logged } else { document };
    let ids = ids(then);
    let index_of: HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();

    let is_left_out = |(id, step): (&String, &crate::document::Step)| {
        taken.outside.contains(id) && step.is_meant_to_run() && step.context.alternatives.is_empty()
    };
    let scope = match taken.inside.is_empty() {
        true => Scope::ByHand,
        false if ids.iter().zip(&then.steps).any(is_left_out) => Scope::Part,
        false => Scope::Whole,
    };
    let is_taken = |step: usize| {
        let is_inside = taken.inside.contains(&ids[step]);
        (is_inside || taken.outside.contains(&ids[step])).then_some(is_inside)
    };
    let mut past = Past::begin(Outline::of(then), scope, Site::Local, is_taken);
    past.steps.iter_mut().filter(|step| step.is_taken.is_none()).for_each(|step| step.text.clear());
    let mut targets: Vec<(String, String)> =
        log.entries.iter().map(|entry| (entry.step_id.clone(), entry.target.clone())).collect();
    for line in lines {
        // What a step left in the shell counts even if the step is gone.
        let step = |id: &str| index_of.get(id).copied().unwrap_or(usize::MAX);
        past.apply(match line {
            Line::Begin { .. } => continue,
            Line::Started { id } => Happening::Started { step: step(&id), site: String::new() },
            Line::Failed { id } => Happening::Failed { step: step(&id) },
            Line::Done { id, target, change, inputs } => {
                let (step, site) = (step(&id), site_of(&target).id());
                let logged = log.entries.iter().rfind(|entry| entry.step_id == id);
                let outcome = logged.map_or(Outcome::Unknown, |entry| entry.outcome);
                targets.push((id, target));
                Happening::Done { step, outcome, variant: None, site, change: Box::new(change), inputs }
            }
            Line::Complete => Happening::Complete,
        });
    }
    let has_own_host = |id: &str| {
        let step = index_of.get(id).map(|&index| &then.steps[index]);
        step.is_none_or(|step| step.host.is_some() || step.attributes.ssh.is_some())
    };
    past.site =
        targets.iter().rfind(|(id, _)| !has_own_host(id)).map_or(Site::Local, |(_, label)| site_of(label));
    (past.tabs, past.hosts) = (taken.tabs, taken.hosts);
    past.log = Some(log.id).filter(|id| !id.is_empty());
    past.apply(Happening::Reading { outline: Outline::of(document) });
    past
}

fn last_log(settings: &Settings, subject: &Subject) -> Option<LoggedRun> {
    let path = super::Journal::path(settings, subject);
    let run =
        logs::list(settings).into_iter().find(|run| super::Journal::path(settings, &run.subject) == path)?;
    logs::find(settings, Some(&run.id)).ok()
}

/// As that format's release made them.
fn ids(document: &Document) -> Vec<String> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let id = |step: &crate::document::Step| {
        let attributes = &step.attributes;
        let mut id = match (&attributes.cwd, &attributes.interpreter, &attributes.ssh) {
            (None, None, None) => sha256(&step.script),
            place => sha256(format!("{place:?}\0{}", step.script)),
        };
        id.truncate(12);
        match *occurrences.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => id,
            occurrence => format!("{id}-{occurrence}"),
        }
    };
    document.steps.iter().map(id).collect()
}

/// From `ssh web1`, or `docker sandbox (ubuntu:24.04, no network, read-only folder)`.
fn site_of(label: &str) -> Site {
    if let Some(destination) = label.strip_prefix("ssh ") {
        return Site::Ssh(destination.to_owned());
    }
    let Some((engine, rest)) = label.split_once(" sandbox (") else { return Site::Local };
    let ports = rest.split_once("because of ports ").and_then(|(_, ports)| ports.split(',').next());
    Site::Sandbox(Enclosure {
        engine: engine.to_owned(),
        image: rest.split(',').next().filter(|_| engine != "bwrap").map(str::to_owned),
        workdir: None,
        network: rest.contains("network on"),
        writable: rest.contains("writable folder"),
        ports: ports.into_iter().flat_map(str::split_whitespace).map(str::to_owned).collect(),
    })
}
