//! Tells when a service is ready for the steps after it.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::document::Service;
use crate::shell::{Activity, Observer, Renderer, ShellEvent};
use crate::text::squeeze;

const POLL: Duration = Duration::from_millis(40);
/// How long a service must neither print nor compute: after it has printed, and if it never has or has more to print.
const QUIET: Duration = Duration::from_millis(700);
const LONG_QUIET: Duration = Duration::from_secs(2);
/// After this, one that is never quiet is taken to be ready, and one with a `ready` attribute has failed.
const PATIENCE: Duration = Duration::from_secs(120);
/// A log follower is never done starting, and nothing depends on it.
const GLIMPSE: Duration = Duration::from_secs(1);

pub(super) struct Readiness {
    service: Service,
    heard: Arc<Mutex<Heard>>,
    /// `None` where its processes cannot be seen.
    activity: Option<Activity>,
}

pub(super) enum Readied {
    /// With the ports that it was seen to listen on.
    Ready(Vec<u16>),
    /// Its `ready` attribute never came true.
    Never(String),
}

struct Heard {
    renderer: Renderer,
    /// The text to wait for, until it has come.
    awaited: Option<String>,
    last: Option<Instant>,
}

impl Readiness {
    pub fn new(service: Service, activity: Option<Activity>) -> Self {
        let awaited = service.ready.as_ref().or(service.sample.as_ref()).map(|text| squeeze(text));
        let heard = Heard { renderer: Renderer::new(), awaited, last: None };
        Self { service, heard: Arc::new(Mutex::new(heard)), activity }
    }

    /// `observer`, overheard.
    pub fn overhear(&self, observer: Observer) -> Observer {
        let heard = Arc::downgrade(&self.heard);
        Arc::new(move |event| {
            if let (ShellEvent::Output(bytes), Some(heard)) = (event, heard.upgrade()) {
                heard.lock().take(bytes);
            }
            observer(event);
        })
    }

    /// `gives_up` unless the step has a time limit of its own, which ends it.
    pub async fn wait(self, gives_up: bool) -> Readied {
        let (start, exact) = (Instant::now(), self.service.ready.as_deref());
        let port = exact.and_then(|ready| ready.trim_start_matches(':').parse::<u16>().ok());
        let has_text = exact.is_some() || self.service.sample.is_some();
        let (mut ticks, mut last_busy) = (0, start);
        loop {
            tokio::time::sleep(POLL).await;
            let seen = self.activity.as_ref().map(Activity::look).unwrap_or_default();
            if seen.is_running || std::mem::replace(&mut ticks, seen.ticks) != seen.ticks {
                last_busy = Instant::now();
            }
            let (has_printed_it, last_output) = {
                let heard = self.heard.lock();
                (has_text && heard.awaited.is_none(), heard.last)
            };
            let quiet = if last_output.is_some() && !has_text { QUIET } else { LONG_QUIET };
            let is_quiet = last_output.map_or(last_busy, |last| last.max(last_busy)).elapsed() >= quiet;
            let is_late = start.elapsed() >= PATIENCE;
            let is_ready = match (exact, port) {
                (_, Some(port)) if self.activity.is_some() => seen.ports.contains(&port) || accepts(port),
                // Another machine's ports cannot be seen from here.
                (_, Some(_)) => is_quiet,
                (Some(_), None) => has_printed_it,
                (None, None) if self.service.follows_log => start.elapsed() >= GLIMPSE,
                (None, None) => !seen.ports.is_empty() || has_printed_it || is_quiet || is_late,
            };
            match exact {
                _ if is_ready => return Readied::Ready(seen.ports),
                Some(ready) if is_late && gives_up => return Readied::Never(ready.to_owned()),
                _ => {}
            }
        }
    }
}

impl Heard {
    fn take(&mut self, bytes: &[u8]) {
        self.last = Some(Instant::now());
        let Some(awaited) = &self.awaited else { return };
        self.renderer.push(bytes);
        if squeeze(&(self.renderer.take_settled() + &self.renderer.unsettled())).contains(awaited) {
            self.awaited = None;
        }
    }
}

/// For a port that a container's engine holds in the service's place.
fn accepts(port: u16) -> bool {
    let addresses =
        [SocketAddr::from((Ipv4Addr::LOCALHOST, port)), SocketAddr::from((Ipv6Addr::LOCALHOST, port))];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, POLL).is_ok())
}
