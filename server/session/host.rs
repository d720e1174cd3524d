//! The life of a session's process: whom it admits, what its card says, and when it ends.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::io::BufReader;
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

use super::hub::Hub;
use super::messages::{self, Arrival, Greeting, VERSION};
use super::outbox::Outbox;
use super::registry::inode_of;
use super::{Card, Registry, launch};
use crate::config::data_dir;
use crate::error::{Error, Result};

const TICK: Duration = Duration::from_millis(250);
/// The card and the variables are brought up to date at most this often.
const REST: Duration = Duration::from_millis(10);
/// An editor may move a file aside for this long while it saves.
const SAVING_TIME: Duration = Duration::from_millis(500);
/// For whoever started it to arrive.
const ARRIVAL_PATIENCE: Duration = Duration::from_secs(15);
/// Long enough to remove a container.
const CLOSING_PATIENCE: Duration = Duration::from_secs(10);
const PARTING_PATIENCE: Duration = Duration::from_secs(1);

struct Host {
    registry: Registry,
    hub: Arc<Hub>,
    card: Card,
    /// The runbook. While it is open, no other file can get its inode and be taken for it.
    pinned: Option<File>,
    missing_since: Option<Instant>,
    last_used: Instant,
}

/// Serves on the socket that is standard input, until the session ends. Its shells start in `folder`.
pub async fn serve(id: &str, folder: PathBuf) -> Result<()> {
    let registry = Registry::of_user();
    let by_hand =
        || Error::bad_input("mdstep starts its sessions itself. Use `mdstep run` or `mdstep attach`.");
    let card = registry.card(id).filter(|card| card.pid == 0).ok_or_else(by_hand)?;
    let mut listener = take_listener().map_err(|_| by_hand())?;
    let [Ok(mut terminate), Ok(mut interrupt)] =
        [SignalKind::terminate(), SignalKind::interrupt()].map(signal)
    else {
        return Err(by_hand());
    };
    let hub = Arc::new(Hub::new(folder, card.file.clone()));
    let mut host = Host {
        registry,
        hub: Arc::clone(&hub),
        card,
        pinned: None,
        missing_since: None,
        last_used: Instant::now(),
    };
    let (mut clients, mut ticks) = (JoinSet::new(), tokio::time::interval(TICK));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        host.update_card();
        if clients.is_empty() && host.has_expired() {
            break;
        }
        tokio::select! {
            Ok((stream, _)) = listener.accept() => {
                clients.spawn(attend(stream, Arc::clone(&hub), host.registry.clone(), id.to_owned()));
            }
            Some(_) = clients.join_next() => {}
            () = async { tokio::time::sleep(REST).await; hub.audience.stirred.notified().await } => {}
            _ = ticks.tick() => listener = host.listen_again().unwrap_or(listener),
            () = hub.ending.cancelled() => break,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }
    hub.ending.cancel();
    // The socket stays until the shells have gone, so that the next session does not start beside them.
    let turning_away = async { while listener.accept().await.is_ok() {} };
    let closing = tokio::time::timeout(CLOSING_PATIENCE, hub.close());
    futures_util::future::select(std::pin::pin!(closing), std::pin::pin!(turning_away)).await;
    host.registry.withdraw(id);
    hub.audience.room().close();
    let _ =
        tokio::time::timeout(PARTING_PATIENCE, async { while clients.join_next().await.is_some() {} }).await;
    host.registry.sweep();
    Ok(())
}

impl Host {
    fn update_card(&mut self) {
        self.follow_file();
        self.hub.refresh();
        let (file, state) = (self.hub.file(), self.hub.state());
        let mut card = Card { pid: std::process::id(), file, state, ..self.card.clone() };
        let room = self.hub.audience.room();
        (card.activity, card.has_run) = (room.status().activity.clone(), room.status().has_run);
        if !room.is_empty() || self.hub.is_working(&room) {
            self.last_used = Instant::now();
        }
        drop(room);
        // Some editors save by replacing the file.
        let inode = inode_of(Path::new(&card.file));
        if inode.is_some() && (inode != card.inode || self.pinned.is_none()) {
            (card.inode, self.pinned) = (inode, File::open(&card.file).ok());
        }
        if card != self.card && self.registry.publish(&card).is_ok() {
            self.card = card;
        }
    }

    /// Notices a rename with nobody there to tell of it, where the system can name an open file.
    fn follow_file(&mut self) {
        let missing = self.pinned.as_ref().filter(|_| !Path::new(&self.hub.file()).exists());
        self.missing_since = missing.map(|_| self.missing_since.unwrap_or_else(Instant::now));
        let moved = missing.filter(|_| self.missing_since.is_some_and(|since| since.elapsed() > SAVING_TIME));
        let now =
            moved.and_then(|file| std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok());
        now.iter().filter(|now| inode_of(now) == self.card.inode).for_each(|now| self.hub.rename(now));
    }

    /// A cleaner of `/tmp` may have taken the socket.
    fn listen_again(&self) -> Option<UnixListener> {
        let socket = self.registry.socket(&self.card.id);
        if socket.exists() && self.registry.card(&self.card.id).is_some() {
            return None;
        }
        let _lock = self.registry.lock().ok()?;
        let listener = UnixListener::bind(socket).ok();
        self.registry.publish(&self.card).ok().and(listener)
    }

    /// With nobody attached.
    fn has_expired(&self) -> bool {
        let is_working = self.hub.is_working(&self.hub.audience.room());
        let is_homeless = || !data_dir().exists() && std::env::current_dir().is_err();
        let patience = match self.hub.idle_limit() {
            None => ARRIVAL_PATIENCE,
            Some(_) if !self.card.is_in_use() => Duration::ZERO,
            Some(_) if is_homeless() => Duration::ZERO,
            Some(limit) => limit,
        };
        !is_working && self.last_used.elapsed() >= patience
    }
}

/// Takes it off standard input, which every step would otherwise inherit.
fn take_listener() -> std::io::Result<UnixListener> {
    let listener = std::os::unix::net::UnixListener::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    listener.local_addr()?;
    listener.set_nonblocking(true)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    UnixListener::from_std(listener)
}

async fn attend(stream: UnixStream, hub: Arc<Hub>, registry: Registry, id: String) -> Option<()> {
    let mut refusal = check_peer(&stream).err().map(str::to_owned);
    let (input, output) = stream.into_split();
    let mut input = BufReader::with_capacity(64 << 10, input);
    let greeting: Greeting =
        tokio::time::timeout(ARRIVAL_PATIENCE, messages::read(&mut input)).await.ok()??;
    if greeting.version != VERSION {
        refusal = Some(format!("This session is mdstep {VERSION}. Attach with that version."));
    }
    let (outbox, is_refused) = (Arc::new(Outbox::default()), refusal.is_some());
    outbox.push(messages::encode(&Greeting { version: VERSION.to_owned(), refusal })?);
    if is_refused {
        outbox.close();
        outbox.deliver(output).await;
        return None;
    }
    let Arrival { client, agent } =
        messages::read(&mut input).await.filter(|_| !hub.ending.is_cancelled())?;
    agent.iter().for_each(|agent| _ = launch::link_agent(&registry, &id, agent));
    let seat = hub.audience.admit(client, &outbox);
    let listening = async {
        while let Some(request) = messages::read(&mut input).await {
            hub.handle(seat, client, request);
        }
    };
    tokio::select! {
        biased;
        () = listening => {}
        () = outbox.deliver(output) => {}
    }
    hub.part(seat);
    Some(())
}

/// A sandboxed step has the user's id too, and must not approve anything outside its sandbox.
fn check_peer(stream: &UnixStream) -> Result<(), &'static str> {
    let peer = stream.peer_cred().ok().filter(|peer| peer.uid() == rustix::process::geteuid().as_raw());
    let peer = peer.ok_or("This session is another user's.")?;
    let mounts = |process: &str| std::fs::read_link(format!("/proc/{process}/ns/mnt")).ok();
    match mounts("self") {
        Some(own) if peer.pid().and_then(|pid| mounts(&pid.to_string())).as_ref() != Some(&own) => Err(
            "This session is on the other side of a sandbox or container. Attach from where it was started.",
        ),
        _ => Ok(()),
    }
}
