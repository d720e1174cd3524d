//! An ordinary user's `sudo`, which has power over the view and none over the machine.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::{
    NOBODY, ORDINARY, ROOT, assert_complete, assert_gap, change, changes, outputs, snapshot, succeed,
};
use crate::engine_says;
use crate::support::{Workspace, guide};

/// Root's own files, in a system folder.
fn system_folder() -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("mdstep-test-").tempdir_in("/opt").unwrap();
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::create_dir_all(folder.path().join("old/deep")).unwrap();
    for name in ["appended", "edited", "moved", "mode", "owned", "same", "private", "old/deep/file"] {
        std::fs::write(folder.path().join(name), format!("{name} text\n")).unwrap();
    }
    std::fs::set_permissions(folder.path().join("private"), std::fs::Permissions::from_mode(0o600)).unwrap();
    folder
}

#[test]
fn sudo_shows_the_changes_that_root_would_make() {
    let folder = system_folder();
    let before = snapshot(folder.path());
    let enter = format!("cd {}", folder.path().display());
    let scripts = [
        &enter,
        "echo new | sudo tee created\necho more | sudo tee -a appended\nsudo sed -i s/text/words/ edited",
        "sudo mv moved renamed; sudo chmod 640 mode; sudo chown daemon: owned; sudo touch same; sudo rm -r old",
        "sudo install -o daemon -g daemon -m 750 -d made; sudo sh -c 'sudo id -u'; sudo -u daemon id -un",
    ];
    let as_root = ROOT.rehearse(&Workspace::with_guide(&guide(&scripts)), &[]);
    assert_eq!(changes(&as_root).len(), 9, "{as_root:#}");
    for user in [NOBODY, ORDINARY] {
        let report = user.rehearse(&Workspace::with_guide(&guide(&scripts)), &[]);
        assert_complete(&report);
        assert_eq!((&report["changes"], outputs(&report)), (&as_root["changes"], outputs(&as_root)));
    }
    assert_eq!(snapshot(folder.path()), before);
}

#[test]
fn it_reads_nothing_that_the_user_cannot_and_says_so() {
    let folder = system_folder();
    let private = folder.path().join("private").display().to_string();
    let scripts = [
        format!("sudo cat {private} || true"),
        format!("sudo mv {private} {private}.2; sudo cat {private}.2"),
    ];
    let report =
        NOBODY.rehearse(&Workspace::with_guide(&guide(&scripts.each_ref().map(String::as_str))), &[]);
    assert!(!report.to_string().contains("private text"), "{report:#}");
    for step in 1..=2 {
        assert_gap(&report, &format!("(Step {step}): as root it would read {private}"));
    }
}

#[test]
fn without_sudo_a_system_folder_stays_closed() {
    let folder = system_folder();
    let script = format!(
        "sudo true; cd {}\ntouch new 2>/dev/null || echo no; (echo >> edited) 2>/dev/null || echo no",
        folder.path().display()
    );
    let report = ORDINARY.rehearse(&Workspace::with_guide(&guide(&[&script])), &[]);
    assert_eq!((outputs(&report), changes(&report).len()), (vec!["no\nno"], 0));
}

#[test]
fn a_script_that_calls_sudo_by_itself_is_rehearsed_too() {
    let folder = system_folder();
    let workspace = Workspace::with_guide(&guide(&["sh install.sh"]));
    workspace.write(
        "install.sh",
        format!("PATH=/usr/bin:/bin; echo more | sudo tee -a {}/appended", folder.path().display()),
    );
    let report = NOBODY.rehearse(&workspace, &[]);
    assert_complete(&report);
    assert!(change(&report, "appended")["diff"].as_str().unwrap().ends_with("+more\n"));
}

#[test]
fn a_rehearsed_install_lists_the_files_of_a_real_one() {
    let workspace =
        Workspace::with_guide(&guide(&["sudo apt-get install -y ./local.deb", "/usr/bin/mdstep-sample"]));
    let control = "Package: mdstep-sample\nVersion: 1.2\nArchitecture: all\nMaintainer: none <none@example.invalid>\nDescription: sample\n";
    for (name, text) in [
        ("DEBIAN/control", control),
        ("DEBIAN/md5sums", "e1cbb0c3879af8347246f12c559a86b5  usr/share/doc/mdstep-sample/README\n"),
        ("DEBIAN/conffiles", "/etc/mdstep-sample/app.conf\n"),
        (
            "DEBIAN/postinst",
            "#!/bin/sh -e\nmkdir /var/lib/mdstep-sample; cd /var/lib/mdstep-sample; echo 1 > state; chown 1:1 state\n",
        ),
        ("etc/mdstep-sample/app.conf", "port = 1\n"),
        ("usr/bin/mdstep-sample", "#!/bin/sh\necho installed\n"),
        ("usr/share/doc/mdstep-sample/README", "text\n"),
    ] {
        let path = workspace.write(Path::new("package").join(name), text);
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    std::os::unix::fs::symlink("mdstep-sample", workspace.path("package/usr/bin/mdstep-sample-link"))
        .unwrap();
    succeed(
        Command::new("dpkg-deb")
            .args(["--root-owner-group", "-b", "package", "local.deb"])
            .current_dir(&workspace.folder),
    );

    let mount = format!("--volume={}:/mnt:ro", workspace.folder.display());
    let list = "find / -xdev ! -type d | sort";
    let install =
        format!("{list} > /dev/before; dpkg -i /mnt/local.deb >&2; {list} | grep -vxFf /dev/before");
    let real = engine_says(
        "docker",
        &["run", "--rm", "--network=none", &mount, "localhost/mdstep-test:dpkg", "sh", "-ec", &install],
    );
    // The two systems keep different logs and caches.
    let is_the_packages = |path: &&str| path.contains("mdstep-sample") || !path.starts_with("/var/");
    let real: BTreeSet<&str> = real.lines().filter(is_the_packages).collect();
    assert!(real.len() > 5, "{real:?}");

    for user in [ROOT, NOBODY] {
        let report = user.rehearse(&workspace, &[]);
        assert_complete(&report);
        assert_eq!(
            changes(&report).keys().map(String::as_str).filter(is_the_packages).collect::<BTreeSet<_>>(),
            real
        );
        assert_eq!(
            report["packages"].to_string(),
            r#"[{"removed":false,"manager":"apt","name":"mdstep-sample","version":"1.2"}]"#
        );
        assert_eq!(outputs(&report)[1], "installed");
        assert!(!real.iter().any(|path| Path::new(path).exists()));
    }
}
