//! A scratch folder and home in which to run the real binary.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Long enough for a loaded machine; it only bounds a failing test.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Workspace {
    root: Arc<Root>,
    pub folder: PathBuf,
    pub home: PathBuf,
    pub env: Vec<(String, String)>,
}

struct Root {
    _folder: tempfile::TempDir,
    /// The environment of a front that may have started sessions, which must not outlive the test.
    attended: OnceLock<Vec<(String, String)>>,
}

impl Drop for Root {
    fn drop(&mut self) {
        if let Some(env) = self.attended.take() {
            let _ = Command::new(env!("CARGO_BIN_EXE_mdstep"))
                .args(["sessions", "stop", "--all"])
                .env_clear()
                .envs(env)
                .output();
        }
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Workspace {
    fn default() -> Self {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().canonicalize().unwrap();
        let (folder, home) = (base.join("project"), base.join("home"));
        std::fs::create_dir(&folder).unwrap();
        std::fs::create_dir(&home).unwrap();
        let mut env = vec![
            ("HOME".to_owned(), home.display().to_string()),
            ("LANG".to_owned(), "C.UTF-8".to_owned()),
            ("TERM".to_owned(), "xterm".to_owned()),
        ];
        // MDSTEP_BASH_PATH lets CI run the same tests on another bash.
        env.extend(
            ["PATH", "MDSTEP_BASH_PATH"]
                .map(|name| Some((name.to_owned(), std::env::var(name).ok()?)))
                .into_iter()
                .flatten(),
        );
        Self { root: Arc::new(Root { _folder: root, attended: OnceLock::new() }), folder, home, env }
    }
}

impl Workspace {
    /// With `markdown` saved as setup.md.
    pub fn with_guide(markdown: &str) -> Self {
        let workspace = Self::default();
        workspace.write("setup.md", markdown);
        workspace
    }

    pub fn env(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn stop_sessions_at_the_end(&self) {
        self.root.attended.get_or_init(|| self.env.clone());
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: impl AsRef<Path>) -> bool {
        self.path(name).exists()
    }

    /// The binary, in the folder, with none of the developer's settings.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mdstep"));
        command.args(args).current_dir(&self.folder).env_clear().envs(self.env.iter().cloned());
        command
    }

    pub fn mdstep(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args), "")
    }
}

impl Output {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The binary may exit without reading.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, stdout: &str) -> Self {
        assert_eq!(self.stdout, stdout, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, on_stderr: &str) -> Self {
        assert!(self.stderr.contains(on_stderr), "no {on_stderr:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// A guide with one headed bash step for each script.
pub fn guide(scripts: &[&str]) -> String {
    let steps = scripts
        .iter()
        .enumerate()
        .map(|(i, script)| format!("## Step {}\n\n```bash\n{script}\n```\n\n", i + 1));
    format!("# Guide\n\n{}", steps.collect::<String>())
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A zombie counts as gone.
pub fn is_alive(pid: &str) -> bool {
    match std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())) {
        Ok(stat) => !stat.contains(") Z "),
        Err(_) => Command::new("bash")
            .args(["-c", "kill -0 \"$0\" 2>/dev/null", pid.trim()])
            .status()
            .unwrap()
            .success(),
    }
}
