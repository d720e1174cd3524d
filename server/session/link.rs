//! A front's connection to a session.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use super::launch::{self, AGENT_VARIABLE};
use super::messages::{self, Arrival, Greeting, VERSION};
use super::{Card, Client, Notice, Registry, Request};
use crate::error::{Error, Result};

/// Long enough for a session that is ending to remove a container.
const PATIENCE: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_millis(10);
/// Past this many unread notices, the session keeps the rest, within its own bounds.
const UNREAD_NOTICES: usize = 16;

/// Dropping the last clone detaches.
#[derive(Clone)]
pub struct Link {
    pub card: Card,
    /// Whether the session was started for this link.
    pub is_new: bool,
    requests: mpsc::UnboundedSender<Arc<[u8]>>,
}

/// It ends when the session does.
pub type Notices = mpsc::Receiver<Notice>;

impl Link {
    /// Never starts a session. `None` if this one has ended.
    pub async fn attach(card: Card, client: Client) -> Result<Option<(Self, Notices)>> {
        let id = card.id.clone();
        tokio::time::timeout(PATIENCE, Self::connect(card, client))
            .await
            .unwrap_or_else(|_| Err(is_stuck(&id)))
    }

    /// Attaches to the session of `file`, which is started if there is none.
    pub async fn open(file: &str, folder: &Path, client: Client) -> Result<(Self, Notices)> {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            let (file, folder) = (file.to_owned(), folder.to_owned());
            let finding = tokio::task::spawn_blocking(move || {
                launch::find_or_start(&Registry::of_user(), &file, &folder)
            });
            let (card, is_new) = finding.await.map_err(|error| Error::unavailable(error.to_string()))??;
            let id = card.id.clone();
            match Self::attach(card, client).await? {
                Some((link, notices)) => return Ok((Self { is_new, ..link }, notices)),
                None if is_new => {
                    return Err(Error::unavailable(
                        "The session ended as it started. `mdstep doctor` may say why.",
                    ));
                }
                None if tokio::time::Instant::now() > deadline => return Err(is_stuck(&id)),
                None => tokio::time::sleep(RETRY).await,
            }
        }
    }

    /// In order, and without waiting. False if the session is gone, or the request names a file that is not UTF-8.
    pub fn send(&self, request: &Request) -> bool {
        messages::encode(request).is_some_and(|line| self.requests.send(line).is_ok())
    }

    async fn connect(card: Card, client: Client) -> Result<Option<(Self, Notices)>> {
        let Ok(stream) = UnixStream::connect(Registry::of_user().socket(&card.id)).await else {
            return Ok(None);
        };
        if !stream.peer_cred().is_ok_and(|peer| peer.uid() == rustix::process::geteuid().as_raw()) {
            return Err(Error::unavailable(format!(
                "Session {} is another user's, so nothing was sent to it.",
                card.id
            )));
        }
        let (input, mut output) = stream.into_split();
        let (requests, mut unsent) = mpsc::unbounded_channel::<Arc<[u8]>>();
        tokio::spawn(async move {
            while let Some(line) = unsent.recv().await {
                output.write_all(&line).await.ok()?;
            }
            Some(())
        });
        let agent = std::env::var(AGENT_VARIABLE).ok().map(Into::into);
        let greeting = messages::encode(&Greeting { version: VERSION.to_owned(), refusal: None });
        greeting
            .into_iter()
            .chain(messages::encode(&Arrival { client, agent }))
            .for_each(|line| _ = requests.send(line));

        let mut input = BufReader::with_capacity(64 << 10, input);
        match messages::read::<Greeting>(&mut input).await {
            None => return Ok(None),
            Some(Greeting { version, .. }) if version != VERSION => return Err(differs(&card, &version)),
            Some(Greeting { refusal: Some(refusal), .. }) => return Err(Error::unavailable(refusal)),
            Some(_) => {}
        }
        let (heard, notices) = mpsc::channel(UNREAD_NOTICES);
        tokio::spawn(async move {
            while let Some(notice) = messages::read(&mut input).await {
                heard.send(notice).await.ok()?;
            }
            Some(())
        });
        Ok(Some((Self { card, is_new: false, requests }, notices)))
    }
}

/// Ends its step, its shells and the session, of whichever version, and returns once it has gone.
pub async fn stop(id: &str) -> Result<()> {
    let registry = Registry::of_user();
    let mut sent = None;
    let started = tokio::time::Instant::now();
    while let Some(card) = registry.cards()?.into_iter().find(|card| card.id == id) {
        let signal = if started.elapsed() < PATIENCE { Signal::TERM } else { Signal::KILL };
        if let Some(pid) = card.pid.try_into().ok().and_then(Pid::from_raw).filter(|_| sent != Some(signal)) {
            let _ = kill_process(pid, signal);
            sent = Some(signal);
        }
        if started.elapsed() > 2 * PATIENCE {
            return Err(Error::unavailable(format!(
                "Session {id} does not end. Its process is {}.",
                card.pid
            )));
        }
        tokio::time::sleep(RETRY).await;
    }
    Ok(())
}

fn is_stuck(id: &str) -> Error {
    Error::unavailable(format!("Session {id} does not answer. End it with `mdstep sessions stop {id}`."))
}

fn differs(card: &Card, version: &str) -> Error {
    Error::unavailable(format!(
        "{} is running in a session of mdstep {version}, and this is {VERSION}. The run was left alone: attach with that \
         version, or end it with `mdstep sessions stop {}`.",
        card.file, card.id
    ))
}
