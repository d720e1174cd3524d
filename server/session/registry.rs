//! The private folder in which each live session keeps a socket and a card that says what it is.
//!
//! It is under `/tmp`, as tmux's is: `$XDG_RUNTIME_DIR` goes at logout, which is when a session matters most, `$TMPDIR`
//! differs between an editor and a terminal, and a home may be shared between machines or too long for a socket's path.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::data_dir;
use crate::error::{Error, Result};
use crate::store::files;
use crate::text::sha256;

/// Read from the environment alone, so that no folder's settings can choose a session.
const FOLDER_VARIABLE: &str = "MDSTEP_SESSION_DIR";
const CARD_VERSION: u32 = 1;

#[derive(Clone)]
pub struct Registry {
    folder: PathBuf,
    /// Starts every name. Sessions that keep their records in another home are not ours.
    realm: String,
}

/// Every version of mdstep can read these fields, and so list and stop every session.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub version: u32,
    pub id: String,
    /// 0 until the process has started.
    pub pid: u32,
    /// The path of the runbook, or what else it is called.
    pub file: String,
    /// The device and inode of that file, by which it is known again after a rename.
    pub inode: Option<(u64, u64)>,
    pub state: State,
    /// Such as "Running 2/5: Install".
    pub activity: String,
    #[serde(default)]
    pub has_run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    /// For an answer, or for a program's input.
    Waiting,
    #[serde(other)]
    Idle,
}

impl Card {
    pub fn new(file: &str) -> Self {
        let id = sha256(format!("{file} {} {:?}", std::process::id(), std::time::SystemTime::now()))[..6]
            .to_owned();
        let (inode, file) = (inode_of(Path::new(file)), file.to_owned());
        Self {
            version: CARD_VERSION,
            id,
            pid: 0,
            file,
            inode,
            state: State::Idle,
            activity: String::new(),
            has_run: false,
        }
    }

    /// Whether there is anything to see in it.
    pub fn is_in_use(&self) -> bool {
        self.has_run || self.state != State::Idle
    }
}

impl State {
    pub fn name(self) -> &'static str {
        ["running", "waiting", "idle"][self as usize]
    }
}

/// How a file is written on a card, whichever link or spelling led to it.
pub fn name_of(file: &Path) -> String {
    let real = file.canonicalize().or_else(|_| std::path::absolute(file));
    real.as_deref().unwrap_or(file).to_string_lossy().into_owned()
}

pub fn inode_of(file: &Path) -> Option<(u64, u64)> {
    file.metadata().ok().filter(|_| file.is_absolute()).map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Registry {
    pub fn of_user() -> Self {
        let chosen =
            std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let name = format!("mdstep-{}", rustix::process::geteuid().as_raw());
        let realm = sha256(data_dir().as_os_str().as_encoded_bytes())[..8].to_owned();
        Self { folder: chosen.unwrap_or_else(|| "/tmp".into()).join(name), realm }
    }

    /// The live sessions. What a killed one left behind is removed.
    pub fn cards(&self) -> Result<Vec<Card>> {
        let mut cards: Vec<Card> =
            self.live(&self.realm)?.iter().filter_map(|path| read_card(path)).collect();
        cards.sort_by(|one, other| one.file.cmp(&other.file));
        Ok(cards)
    }

    /// Removes what killed sessions of any home left behind.
    pub fn sweep(&self) {
        let _ = self.live("");
    }

    /// When a session last started, changed or ended.
    pub fn last_change(&self) -> Option<std::time::SystemTime> {
        self.folder.metadata().ok()?.modified().ok()
    }

    /// The session of this runbook, also if the file had another name when that started.
    pub fn find(&self, file: &str) -> Result<Option<Card>> {
        let (cards, inode) = (self.cards()?, inode_of(Path::new(file)));
        // An editor that saves by renaming leaves the old inode to a backup, so the old name must be gone.
        let was_renamed =
            |card: &&Card| inode.is_some() && card.inode == inode && !Path::new(&card.file).exists();
        Ok(cards.iter().find(|card| card.file == file).or_else(|| cards.iter().find(was_renamed)).cloned())
    }

    /// Held while looking for a session and starting one, so that two starts make one session.
    pub fn lock(&self) -> Result<File> {
        files::create_private_dir(&self.folder).map_err(|error| self.unusable(&error))?;
        self.check_privacy()?;
        let folder = File::open(&self.folder).map_err(|error| self.unusable(&error))?;
        folder.lock().map_err(|error| self.unusable(&error))?;
        Ok(folder)
    }

    pub fn card(&self, id: &str) -> Option<Card> {
        read_card(&self.path(id, "json"))
    }

    /// Not synced to disk: a card means nothing after a reboot.
    pub fn publish(&self, card: &Card) -> io::Result<()> {
        let draft = self.path(&card.id, "new");
        std::fs::write(&draft, serde_json::to_vec(card)?)?;
        std::fs::rename(draft, self.path(&card.id, "json"))
    }

    pub fn withdraw(&self, id: &str) {
        remove_all(&self.path(id, "json"));
    }

    pub fn socket(&self, id: &str) -> PathBuf {
        self.path(id, "sock")
    }

    /// A link to the SSH agent of whoever attached last.
    pub fn agent(&self, id: &str) -> PathBuf {
        self.path(id, "agent")
    }

    pub fn unusable(&self, error: &io::Error) -> Error {
        Error::unavailable(format!(
            "Cannot keep a session in {}: {error}. Set {FOLDER_VARIABLE} to a writable folder with a short path.",
            self.folder.display()
        ))
    }

    fn live(&self, realm: &str) -> Result<Vec<PathBuf>> {
        if !self.folder.exists() {
            return Ok(Vec::new());
        }
        self.check_privacy()?;
        let entries = std::fs::read_dir(&self.folder).map_err(|error| self.unusable(&error))?.flatten();
        let is_card = |name: &str| name.starts_with(realm) && name.ends_with(".json");
        let cards =
            entries.filter(|entry| entry.file_name().to_str().is_some_and(is_card)).map(|entry| entry.path());
        let (live, dead): (Vec<_>, Vec<_>) = cards.partition(|card| is_alive(&card.with_extension("sock")));
        dead.iter().for_each(|card| remove_all(card));
        Ok(live)
    }

    fn path(&self, id: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{}-{id}.{extension}", self.realm))
    }

    fn check_privacy(&self) -> Result<()> {
        let metadata = self.folder.symlink_metadata().map_err(|error| self.unusable(&error))?;
        if metadata.is_dir()
            && metadata.uid() == rustix::process::geteuid().as_raw()
            && metadata.mode() & 0o077 == 0
        {
            return Ok(());
        }
        Err(Error::unavailable(format!(
            "{} must be a folder that only you can reach. Remove it, or set {FOLDER_VARIABLE} to another place.",
            self.folder.display()
        )))
    }
}

fn read_card(path: &Path) -> Option<Card> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn is_alive(socket: &Path) -> bool {
    let error = UnixStream::connect(socket).err().map(|error| error.kind());
    !matches!(error, Some(ErrorKind::ConnectionRefused | ErrorKind::NotFound))
}

fn remove_all(card: &Path) {
    for extension in ["sock", "agent", "new", "json"] {
        let _ = std::fs::remove_file(card.with_extension(extension));
    }
}
