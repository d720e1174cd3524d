//! Which rounds a run has, and which have passed. It is stored beside the journal, and each round has a journal too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::run::{RunRequest, Selection};
use crate::secrets::{Masker, is_secret_name};
use crate::store::journal::Journal;
use crate::store::logs;
use crate::target::inventory;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rounds {
    version: u32,
    /// What joins the rounds' logs into one transcript.
    series: String,
    rounds: Vec<Round>,
    /// For the rounds that a resumed run has still to start.
    selection: Selection,
    variables: BTreeMap<String, String>,
    tabs: Vec<String>,
    hosts: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Round {
    host: Option<String>,
    value: Option<(String, String)>,
    has_passed: bool,
}

impl Rounds {
    /// `None` for an ordinary run.
    pub async fn of(request: &RunRequest, folder: &Path, masker: &Masker) -> Result<Option<Self>> {
        if matches!(request.selection, Selection::Restore | Selection::Repair(_)) {
            return Ok(None);
        }
        let (options, destinations) = (&request.options, request.settings.ssh_destination.as_deref());
        let hosts: Vec<Option<String>> = match destinations.filter(|names| inventory::names_several(names)) {
            Some(names) => inventory::hosts(names, folder).await?.into_iter().map(Some).collect(),
            None => vec![None],
        };
        let values: Vec<Option<(String, String)>> = match &options.each {
            Some((name, _)) if is_secret_name(name) => {
                return Err(Error::bad_input(format!(
                    "--each stores and shows its values, and {name} looks like a secret. Use --var."
                )));
            }
            Some((name, values)) => values.iter().map(|value| Some((name.clone(), value.clone()))).collect(),
            None => vec![None],
        };
        let is_plain = hosts == [None] && values == [None];
        // A lone host is stored too, so that a round which has not started yet goes there on resume.
        let round = |host: &Option<String>, value: &Option<(String, String)>| Round {
            host: host.clone().or(destinations.map(str::to_owned)),
            value: value.clone(),
            has_passed: false,
        };
        let rounds: Vec<Round> =
            hosts.iter().flat_map(|host| values.iter().map(|value| round(host, value))).collect();
        if let Some(stored) = options.resume.then(|| Self::read(request)).transpose()?.flatten() {
            let is_same = rounds.iter().map(Round::label).eq(stored.rounds.iter().map(Round::label));
            let labels = stored.rounds.iter().map(Round::label).collect::<Vec<_>>().join(", ");
            return if is_same
                || (is_plain
                    && destinations.is_none_or(|host| {
                        stored.rounds.iter().all(|round| round.host.as_deref() == Some(host))
                    }))
            {
                Ok(Some(stored))
            } else {
                Err(Error::bad_input(format!(
                    "The last run was for {labels}. Resume it as it was, or run without --resume."
                )))
            };
        }
        if is_plain {
            if request.selection.follows_the_guide() && !options.dry_run {
                path(request).inspect(|path| _ = std::fs::remove_file(path));
            }
            return Ok(None);
        }
        if options.resume {
            return Err(Error::bad_input(
                "There is no earlier run for these hosts or values. Run it without --resume.",
            ));
        }
        let is_secret = |name: &str, value: &str| {
            is_secret_name(name)
                || masker.holds_secret(value)
                || request.document.input_answering_to(name).is_some_and(|input| input.secret)
        };
        let mut variables = options.variables.clone();
        variables.retain(|name, value| !is_secret(name, value));
        let (selection, tabs, hosts) =
            (request.selection.clone(), options.tabs.clone(), options.hosts.clone());
        Ok(Some(Self { version: VERSION, series: logs::new_id(), rounds, selection, variables, tabs, hosts }))
    }

    pub(super) fn len(&self) -> usize {
        self.rounds.len()
    }

    pub(super) fn label(&self, round: usize) -> String {
        self.rounds[round].label()
    }

    pub(super) fn due(&self) -> Vec<usize> {
        (0..self.len()).filter(|&round| !self.rounds[round].has_passed).collect()
    }

    /// A new run forgets how far the same rounds came before.
    pub(super) fn begin(&self, request: &RunRequest) -> Result<()> {
        for round in (0..self.len()).filter(|_| !request.options.resume && !request.options.dry_run) {
            let request = self.request(round, request);
            Journal::path(&request.settings, &request.subject).inspect(|path| _ = std::fs::remove_file(path));
        }
        self.save(request)
    }

    pub(super) fn finish(&mut self, round: usize, request: &RunRequest) -> Result<()> {
        self.rounds[round].has_passed = true;
        self.save(request)
    }

    pub(super) fn request(&self, round: usize, whole: &RunRequest) -> RunRequest {
        let mut request = whole.clone();
        request.options.is_later_round = round > 0;
        let round = &self.rounds[round];
        (request.subject.round, request.subject.series) = (Some(round.label()), Some(self.series.clone()));
        Arc::make_mut(&mut request.settings).ssh_destination.clone_from(&round.host);
        let options = &mut request.options;
        options.variables = self
            .variables
            .clone()
            .into_iter()
            .chain(options.variables.clone())
            .chain(round.value.clone())
            .collect();
        options.hosts = self.hosts.clone().into_iter().chain(options.hosts.clone()).collect();
        options.tabs.extend(self.tabs.iter().filter(|tab| !whole.options.tabs.contains(tab)).cloned());
        let past = || Journal::read(&request.settings, &request.subject, &request.document).ok().flatten();
        request.options.resume = whole.options.resume && past().is_some_and(|past| past.can_resume());
        if !request.options.resume {
            request.selection = self.selection.clone();
        }
        request
    }

    fn read(request: &RunRequest) -> Result<Option<Self>> {
        let Some(bytes) = path(request).and_then(|path| std::fs::read(path).ok()) else { return Ok(None) };
        let stored = serde_json::from_slice(&bytes).ok().filter(|stored: &Self| stored.version <= VERSION);
        stored.map(Some).ok_or_else(|| Error::unavailable("The last run's rounds are damaged, or from a newer mdstep. Upgrade, or run without --resume."))
    }

    fn save(&self, request: &RunRequest) -> Result<()> {
        let Some(path) = path(request).filter(|_| !request.options.dry_run) else { return Ok(()) };
        let write = || {
            path.parent().map_or(Ok(()), files::create_private_dir)?;
            files::replace(&path, &serde_json::to_vec(self)?)
        };
        write().map_err(|error| {
            Error::unavailable(format!("Cannot write {}: {error}. Free some space.", path.display()))
        })
    }
}

impl Round {
    /// Such as `web1`, `HOST=web1` or `web1 SHARD=2`.
    fn label(&self) -> String {
        let value = self.value.iter().map(|(name, value)| format!("{name}={value}"));
        self.host.iter().cloned().chain(value).collect::<Vec<_>>().join(" ")
    }
}

fn path(request: &RunRequest) -> Option<PathBuf> {
    Some(Journal::path(&request.settings, &request.subject)?.with_extension("rounds.json"))
}
