//! `mdstep rehearse`, with real overlays and containers, as root and as ordinary users.

mod changes;
mod completeness;
mod container;
mod isolation;
mod obstacles;
mod report;
mod root;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::from_suite;
use crate::support::{Output, Workspace, guide};

/// Who rehearses, and with which bubblewrap on PATH.
#[derive(Debug, Clone, Copy)]
struct User {
    id: u32,
    has_old_bwrap: bool,
}

const ROOT: User = User { id: 0, has_old_bwrap: false };
/// Every owner that a view does not know shows as this one, so it is the hardest case.
const NOBODY: User = User { id: 65534, has_old_bwrap: false };
const ORDINARY: User = User { id: 4242, has_old_bwrap: true };
const EVERYONE: [User; 4] = [ROOT, User { has_old_bwrap: true, ..ROOT }, NOBODY, ORDINARY];

const BUSY_GUIDE: [&str; 3] = [
    "echo new > created\necho more >> edited\nrm deleted\ntouch untouched\nchmod +x script\nln -sf edited link",
    "rm -r tree\nmv moved renamed\nrm -r again; mkdir again; echo 1 > again/same; echo 2 > again/other",
    "mkdir -p deep/er empty; echo x > 'deep/er/設定 file'\nrm flip; mkdir flip; touch flip/inside\necho tmp > gone; rm gone",
];

impl User {
    /// Gives the workspace to this user, with a binary that it may run.
    fn take(self, workspace: &Workspace) -> PathBuf {
        let binary = PathBuf::from(from_suite("MDSTEP_TEST_PROGRAMS")).join("mdstep");
        // The build folder may be closed to others.
        static COPIED: std::sync::Once = std::sync::Once::new();
        COPIED.call_once(|| succeed(Command::new("cp").arg(env!("CARGO_BIN_EXE_mdstep")).arg(&binary)));
        succeed(
            Command::new("chown")
                .args(["-hR", &format!("{0}:{0}", self.id)])
                .arg(workspace.folder.parent().unwrap()),
        );
        binary
    }

    fn mdstep(self, workspace: &Workspace, args: &[&str]) -> Output {
        let programs = from_suite("MDSTEP_TEST_PROGRAMS");
        let bwrap = if self.has_old_bwrap { format!("{programs}/old-bwrap/usr/bin:") } else { String::new() };
        let mut command = Command::new(self.take(workspace));
        command.args(args).current_dir(&workspace.folder).env_clear().envs(workspace.env.clone());
        Output::of(command.env("PATH", format!("{bwrap}{programs}/no-bwrap")).uid(self.id).gid(self.id), "")
    }

    fn rehearse(self, workspace: &Workspace, args: &[&str]) -> Value {
        self.mdstep(workspace, &[&["rehearse", "setup.md", "--format", "json"], args].concat()).json()
    }
}

fn succeed(command: &mut Command) {
    Output::of(command, "").exits(0);
}

fn with_files(scripts: &[&str]) -> Workspace {
    add_files(Workspace::default(), scripts)
}

fn add_files(workspace: Workspace, scripts: &[&str]) -> Workspace {
    workspace.write("setup.md", guide(scripts));
    for name in
        "edited deleted untouched script tree/a tree/sub/b moved/c again/same again/old flip".split(' ')
    {
        workspace.write(name, "1\n");
    }
    std::os::unix::fs::symlink("untouched", workspace.path("link")).unwrap();
    workspace
}

/// Every file, link and empty folder, with its mode and contents.
fn snapshot(folder: &Path) -> BTreeMap<String, (u32, Vec<u8>)> {
    let paths = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
        .flatten()
        .map(ignore::DirEntry::into_path);
    let is_leaf = |path: &Path| {
        path.is_symlink() || std::fs::read_dir(path).map_or(true, |mut entries| entries.next().is_none())
    };
    let entry = |path: PathBuf| {
        let link = std::fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
        let contents = link.or_else(|_| std::fs::read(&path)).unwrap_or_default();
        (path.display().to_string(), (path.symlink_metadata().unwrap().mode(), contents))
    };
    paths.filter(|path| is_leaf(path)).map(entry).collect()
}

fn changes(report: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| (text(&change["path"]), text(&change["kind"])))
        .collect()
}

fn change<'a>(report: &'a Value, ending: &str) -> &'a Value {
    let found = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|change| change["path"].as_str().unwrap().ends_with(ending));
    found.unwrap_or_else(|| panic!("no {ending} in {report:#}"))
}

fn outputs(report: &Value) -> Vec<&str> {
    report["steps"].as_array().unwrap().iter().map(|step| step["output"].as_str().unwrap().trim()).collect()
}

#[track_caller]
fn assert_complete(report: &Value) {
    assert!(report["complete"] == true && report["exitCode"] == 0, "{report:#}");
}

#[track_caller]
fn assert_gap(report: &Value, reason: &str) {
    assert!(report["complete"] == false && report["notRehearsed"].to_string().contains(reason), "{report:#}");
}
