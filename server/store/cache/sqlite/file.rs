//! The life of the cache's file: making it, migrating it, and moving it aside when it is damaged.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::error::{Error, Result};
use crate::files::{append_private, create_private_dir};

/// "mdsp": tells our file from another program's.
const APPLICATION_ID: i32 = 0x6d64_7370;

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(15);

/// The schema's version is how many of these it has had. Add to the end; never change one.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE plans (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        os_family TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        last_run_succeeded INTEGER,
        source TEXT,
        task TEXT NOT NULL,
        title TEXT NOT NULL,
        markdown TEXT NOT NULL
    ) STRICT;
    CREATE INDEX plans_by_age ON plans (updated_at, os_family);
    CREATE TABLE vectors (id INTEGER PRIMARY KEY, space TEXT NOT NULL, vector BLOB NOT NULL) STRICT;
    CREATE VIRTUAL TABLE plan_terms USING fts5 (terms, tokenize = 'ascii');
    CREATE TRIGGER forget_plan AFTER DELETE ON plans BEGIN
        DELETE FROM vectors WHERE id = old.id;
        DELETE FROM plan_terms WHERE rowid = old.id;
    END;
"];

pub struct Database {
    path: PathBuf,
    repair: bool,
    connection: Option<Connection>,
    /// Of the file that was last opened.
    inode: Option<u64>,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{0}. Check the file and its disk, or set PLAN_CACHE_DB_PATH to another")]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}. Set PLAN_CACHE_DB_PATH to a file that you can write")]
    Io(#[from] io::Error),
    #[error(
        "a newer mdstep wrote it (schema version {0}). Upgrade this one, or set PLAN_CACHE_DB_PATH to another file"
    )]
    Newer(u32),
    #[error(
        "it is another program's database. Set PLAN_CACHE_DB_PATH to another file; \
         `mdstep cache import` reads planner-shell's"
    )]
    Foreign,
}

impl Database {
    pub fn new(path: PathBuf, repair: bool) -> Self {
        Self { path, repair, connection: None, inode: None, warnings: Vec::new() }
    }

    /// Damage may show at any statement, so `work` may run a second time, on a new file.
    pub fn run<T>(&mut self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let result = match self.attempt(&work) {
            Err(Fault::Sqlite(error)) if self.repair && is_damage(&error) => {
                self.move_aside().map_err(Fault::Io).and_then(|()| self.attempt(&work))
            }
            result => result,
        };
        result.map_err(|fault| {
            Error::unavailable(format!("Cannot use the plan cache {}: {fault}.", self.path.display()))
        })
    }

    fn attempt<T>(&mut self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Fault> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect()?,
        };
        Ok(work(self.connection.insert(connection))?)
    }

    fn connect(&mut self) -> Result<Connection, Fault> {
        let _lock = lock_folder(&self.path)?;
        if !self.path.exists() {
            append_private(&self.path)?;
        }
        let metadata = self.path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file").into());
        }
        self.inode = Some(metadata.ino());
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&self.path, flags)?;
        connection.busy_timeout(PATIENCE)?;
        if version(&connection)? < MIGRATIONS.len() {
            migrate(&mut connection)?;
        }
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(connection)
    }

    fn move_aside(&mut self) -> io::Result<()> {
        let _lock = lock_folder(&self.path)?;
        // Another process may have met the same damage first, and begun the new file.
        if self.path.metadata().ok().map(|metadata| metadata.ino()) == self.inode {
            let file = self.path.canonicalize()?;
            let aside = with_suffix(
                &file,
                &jiff::Timestamp::now().strftime(".damaged-%Y%m%d-%H%M%S-%6f").to_string(),
            );
            for suffix in
                ["-wal", "-shm", "-journal", ""].into_iter().filter(|s| with_suffix(&file, s).exists())
            {
                std::fs::rename(with_suffix(&file, suffix), with_suffix(&aside, suffix))?;
            }
            self.warnings.push(format!(
                "The plan cache was damaged, so a new one was begun. The old one is {}.",
                aside.display()
            ));
        }
        self.connection = None;
        Ok(())
    }
}

/// Only reads, so that a file which is not ours to change stays as it is.
fn version(connection: &Connection) -> Result<usize, Fault> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let application: i32 = connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
    if version as usize > MIGRATIONS.len() {
        return Err(Fault::Newer(version));
    }
    if application == APPLICATION_ID {
        return Ok(version as usize);
    }
    if connection.prepare("SELECT 1 FROM sqlite_schema")?.exists([])? { Err(Fault::Foreign) } else { Ok(0) }
}

fn migrate(connection: &mut Connection) -> Result<(), Fault> {
    connection.pragma_update(None, "page_size", 8192)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in MIGRATIONS.iter().skip(version(&transaction)?) {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

/// SQLite's own locks cover neither the switch to WAL nor a rename. Where this one cannot be had, they must do.
fn lock_folder(file: &Path) -> io::Result<File> {
    let folder = file.parent().unwrap_or(file);
    create_private_dir(folder)?;
    let (lock, start) = (File::open(folder)?, Instant::now());
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(lock)
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        || matches!(error, rusqlite::Error::Utf8Error(..) | rusqlite::Error::InvalidColumnType(..))
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
