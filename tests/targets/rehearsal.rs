//! `mdstep rehearse`, with real overlays, as root and as an ordinary user.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::terminal::Terminal;
use crate::support::{Output, Workspace, guide};

const NOBODY: u32 = 65534;
const BUSY_GUIDE: [&str; 3] = [
    "echo new > created\necho more >> edited\nrm deleted\ntouch untouched\nchmod +x script\nln -sf edited link",
    "rm -r tree\nmv moved renamed\nrm -r again; mkdir again; echo 1 > again/same; echo 2 > again/other",
    "mkdir -p deep/er empty; echo x > 'deep/er/設定 file'\nrm flip; mkdir flip; touch flip/inside\necho tmp > gone; rm gone",
];

fn with_files(scripts: &[&str]) -> Workspace {
    let workspace = Workspace::with_guide(&guide(scripts));
    for name in [
        "edited",
        "deleted",
        "untouched",
        "script",
        "tree/a",
        "tree/sub/b",
        "moved/c",
        "again/same",
        "again/old",
        "flip",
    ] {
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
    let entry = |path: std::path::PathBuf| {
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

fn rehearse(workspace: &Workspace, args: &[&str]) -> Value {
    workspace.mdstep(&[&["rehearse", "setup.md", "--format", "json"], args].concat()).json()
}

fn as_nobody(workspace: &Workspace, args: &[&str]) -> Output {
    let binary = workspace.home.join("mdstep");
    if !binary.exists() {
        // The build folder may be closed to others.
        assert!(
            Command::new("cp").arg(env!("CARGO_BIN_EXE_mdstep")).arg(&binary).status().unwrap().success()
        );
        let root = workspace.folder.parent().unwrap();
        assert!(Command::new("chown").args(["-hR", "65534:65534"]).arg(root).status().unwrap().success());
    }
    let mut command = Command::new(binary);
    command.args(args).current_dir(&workspace.folder).env_clear().envs(workspace.env.clone());
    Output::of(command.env("PATH", "/usr/local/bin:/usr/bin:/bin").uid(NOBODY).gid(NOBODY), "")
}

#[test]
fn its_changes_are_those_of_a_real_run() {
    for mdstep in [Workspace::mdstep, as_nobody] {
        let workspace = with_files(&BUSY_GUIDE);
        let before = snapshot(&workspace.folder);
        let report = mdstep(&workspace, &["rehearse", "setup.md", "--format", "json"]).exits(0).json();
        assert_eq!(snapshot(&workspace.folder), before);
        assert_eq!(
            (&report["complete"], &report["exitCode"]),
            (&Value::from(true), &Value::from(0)),
            "{report:#}"
        );

        mdstep(&workspace, &["run", "setup.md", "--yes"]).exits(0);
        let after = snapshot(&workspace.folder);
        let kind = |path: &String| match (before.get(path), after.get(path)) {
            (None, _) => Some((path.clone(), "created".to_owned())),
            (_, None) => Some((path.clone(), "deleted".to_owned())),
            (old, new) => (old != new).then(|| (path.clone(), "modified".to_owned())),
        };
        assert_eq!(changes(&report), before.keys().chain(after.keys()).filter_map(kind).collect());
    }
}

#[test]
fn changes_outside_the_folder_are_found_and_kept_from_the_host() {
    let name = format!("mdstep-rehearsal-test-{}", std::process::id());
    let paths = ["/", "/etc/", "/var/tmp/"].map(|folder| format!("{folder}{name}"));
    let report = rehearse(&Workspace::with_guide(&guide(&[&format!("sudo touch {}", paths.join(" "))])), &[]);
    assert!(!paths.iter().any(|path| Path::new(path).exists()));
    assert_eq!(changes(&report), paths.map(|path| (path, "created".to_owned())).into(), "{report:#}");
}

#[test]
fn the_text_shows_diffs_with_secrets_masked() {
    let workspace =
        with_files(&["echo more >> edited\nprintf 'DB_PASSWORD=%s%s\\n' very -private > app.env\necho said"]);
    let text = workspace.mdstep(&["rehearse", "setup.md"]).exits(0).stdout;
    for expected in ["said\n", "modified edited", "+more", "created  app.env", "+DB_PASSWORD=***"] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
}

#[test]
fn diffs_mask_secrets_in_other_formats_too() {
    let workspace =
        Workspace::with_guide(&guide(&["for file in a.yml a.json a.ini; do echo >> $file; done"]));
    workspace.write("a.yml", "db:\n  api_key: hidden-1\n");
    workspace.write("a.json", "{\"user\": \"shown\", \"token\": \"hidden-2\", \"port\": 1}\n");
    workspace.write("a.ini", "password = hidden-3\n");
    let text = workspace.mdstep(&["rehearse", "setup.md"]).exits(0).stdout;
    assert!(text.contains("shown") && !text.contains("hidden"), "{text}");
}

#[test]
fn nothing_reaches_out() {
    let workspace = Workspace::default();
    let (unix, tcp) =
        (UnixListener::bind(workspace.path("daemon")).unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    std::fs::set_permissions(workspace.path("daemon"), std::fs::Permissions::from_mode(0o777)).unwrap();
    workspace.write("connect.pl", r#"IO::Socket::UNIX->new(Peer => "daemon") or print "refused\n""#);
    let scripts = [
        "perl -MIO::Socket::UNIX connect.pl".to_owned(),
        format!("(: > /dev/tcp/127.0.0.1/{}) 2>/dev/null || echo offline", tcp.local_addr().unwrap().port()),
        format!("[ -e /proc/{} ] || echo alone\nfind /dev -type b | wc -l", std::process::id()),
    ];
    workspace.write("setup.md", guide(&scripts.each_ref().map(String::as_str)));
    let outputs = |report: &Value| {
        report["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["output"].as_str().unwrap().trim().to_owned())
            .collect::<Vec<_>>()
    };
    let report = rehearse(&workspace, &[]);
    assert_eq!(outputs(&report), ["refused", "offline", "alone\n0"]);
    assert_eq!(report["complete"], false);
    unix.set_nonblocking(true).unwrap();
    tcp.set_nonblocking(true).unwrap();
    assert!(unix.accept().is_err() && tcp.accept().is_err());

    let online = workspace.mdstep(&["rehearse", "setup.md", "--format", "json", "--network"]).says("is real");
    assert_eq!(outputs(&online.json())[..2], ["refused", ""]);
    assert!(unix.accept().is_err() && tcp.accept().is_ok());
}

#[test]
fn what_cannot_be_rehearsed_is_named() {
    for (markdown, code, reason) in [
        (guide(&["touch marker; mkfs.ext4 /dev/sdzz9"]), 3, "refused"),
        (guide(&["(exit 5)", "touch later"]), 5, "not reached"),
        (guide(&["(sleep 30; touch late) &"]), 0, "starts a job"),
        (guide(&["echo $NOT_SET_ANYWHERE"]), 0, "is not set"),
        (guide(&["ls /sys/class 2>/dev/null || true"]), 0, "hidden"),
        (guide(&["systemctl --version >/dev/null 2>&1 || true"]), 0, "daemons"),
        ("```sh {ssh=db1.invalid}\ntouch remote\n```\n".to_owned(), 0, "another host"),
    ] {
        let report = rehearse(&Workspace::with_guide(&markdown), &[]);
        assert_eq!(
            (&report["exitCode"], &report["complete"], changes(&report).len()),
            (&code.into(), &false.into(), 0),
            "{report:#}"
        );
        assert!(report["notRehearsed"].to_string().contains(reason), "{report:#}");
    }
    let workspace = Workspace::with_guide(&guide(&["sudo -n true || true"]));
    let report = as_nobody(&workspace, &["rehearse", "setup.md", "--format", "json"]).json();
    assert!(report["notRehearsed"].to_string().contains("needs root"), "{report:#}");
}

#[test]
fn at_an_approval_it_starts_from_the_live_shell() {
    let workspace = with_files(&["cd tree; WHICH=$(echo sub)", "rm -r \"$WHICH\""]);
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("Type y")
        .answer("r")
        .expect("tree/sub")
        .expect("deleted  b")
        .expect("Type y");
    assert!(workspace.has("tree/sub/b"));
    terminal.answer("y").exits(0);
    assert!(!workspace.has("tree/sub"));
}

#[test]
fn without_bubblewrap_it_suggests_a_container() {
    let workspace = Workspace::with_guide(&guide(&["touch marker"])).env("PATH", "/nonexistent");
    workspace.mdstep(&["rehearse", "setup.md"]).exits(4).says("--sandbox docker");
    assert!(!workspace.has("marker"));
}
