//! The real binary in a real terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::{Workspace, wait_until};

pub struct Terminal {
    pub master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    received: Arc<Mutex<Vec<u8>>>,
    seen: usize,
}

impl Terminal {
    pub fn start(workspace: &Workspace, args: &[&str]) -> Self {
        Self::of(env!("CARGO_BIN_EXE_mdstep"), workspace, args)
    }

    pub fn of(program: &str, workspace: &Workspace, args: &[&str]) -> Self {
        workspace.stop_sessions_at_the_end();
        let pair = portable_pty::native_pty_system().openpty(size(40, 120)).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&workspace.folder);
        command.env_clear();
        command.env("NO_COLOR", "1");
        workspace.env.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let received = Arc::new(Mutex::new(Vec::new()));
        let (mut reader, sink) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&received));
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                sink.lock().unwrap().extend_from_slice(&buffer[..count]);
            }
        });
        Self { keys: pair.master.take_writer().unwrap(), master: pair.master, child, received, seen: 0 }
    }

    /// Waits for `text` to appear after the last match.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        let start = Instant::now();
        loop {
            let found = memchr::memmem::find(&self.received.lock().unwrap()[self.seen..], text.as_bytes());
            if let Some(at) = found {
                self.seen += at + text.len();
                return self;
            }
            assert!(start.elapsed() < Duration::from_secs(30), "no {text:?} in:\n{}", self.transcript());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Starts the run from the route's screen, if that is the first question.
    #[track_caller]
    pub fn past_the_route(&mut self) -> &mut Self {
        let ahead = || String::from_utf8_lossy(&self.received.lock().unwrap()[self.seen..]).into_owned();
        wait_until("a question", || {
            ["Choose:", "Run it?", "What now", "/n]"].iter().any(|end| ahead().contains(end))
        });
        if ahead().contains("This is the route") { self.expect("Choose:").answer("start") } else { self }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types a line and Enter.
    pub fn answer(&mut self, line: &str) -> &mut Self {
        self.press(&format!("{line}\r"))
    }

    pub fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        self.master.resize(size(rows, columns)).unwrap();
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn transcript(&self) -> String {
        String::from_utf8_lossy(&self.received.lock().unwrap()).into_owned()
    }

    #[track_caller]
    pub fn exits(&mut self, code: u32) -> &mut Self {
        wait_until("mdstep to exit", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().exit_code(), code, "{}", self.transcript());
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
        }
    }
}

fn size(rows: u16, cols: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}
