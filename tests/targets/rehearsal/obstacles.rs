//! Systems that forbid user namespaces, set up in namespaces around mdstep alone.

use std::process::Command;

use super::NOBODY;
use crate::support::{Output, Workspace, guide};

/// What `rehearse` and `doctor` say where no user namespace can be made, as `wrapper` arranges.
fn refusals(wrapper: &str) -> [String; 2] {
    let workspace = Workspace::with_guide(&guide(&["touch marker"]));
    let binary = NOBODY.take(&workspace);
    [("rehearse setup.md", 4), ("doctor", 0)].map(|(arguments, code)| {
        let mut command = Command::new("bash");
        command.args(["-c", &format!("{wrapper} env PATH=/nonexistent {} {arguments}", binary.display())]);
        command.current_dir(&workspace.folder).env_clear().envs(workspace.env.clone());
        let output = Output::of(
            command.env("PATH", "/usr/bin:/usr/sbin").env("DOCKER_HOST", "unix:///nonexistent"),
            "",
        )
        .exits(code);
        assert!(!workspace.has("marker"));
        output.stdout + &output.stderr
    })
}

const AS_NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups";

#[test]
fn a_limit_of_no_namespaces_is_named_with_its_remedy() {
    let limit = r#"sh -c 'echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh"#;
    for text in refusals(&format!("{AS_NOBODY} unshare --map-current-user --keep-caps {limit}")) {
        assert!(
            text.contains("user.max_user_namespaces=15000 | sudo tee") && text.contains("--sandbox docker"),
            "{text}"
        );
    }
}

/// This kernel has neither setting, so the files are stand-ins. The refusal is real: a covered /proc cannot be mounted anew.
#[test]
fn apparmor_and_debians_switch_are_named_with_their_remedies() {
    for (name, value, remedy) in [
        ("apparmor_restrict_unprivileged_userns", 1, "mdstep\" flags=(unconfined) { userns, }"),
        ("unprivileged_userns_clone", 0, "kernel.unprivileged_userns_clone=1 | sudo tee"),
    ] {
        let cover = format!("mount -t tmpfs none /proc/sys/kernel && echo {value} > /proc/sys/kernel/{name}");
        for text in refusals(&format!(r#"unshare --mount sh -c '{cover} && exec "$@"' sh {AS_NOBODY}"#)) {
            assert!(text.contains(name) && text.contains(remedy), "{text}");
        }
    }
}
