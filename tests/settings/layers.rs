//! Which source wins.

use crate::support::provider::{self, Provider};
use crate::support::{Workspace, guide};
use crate::{USER_ENV, USER_TOML, load, loads_quietly, model_in_use};

#[test]
fn each_layer_beats_the_ones_below_it() {
    let files = [
        (USER_TOML, "openai_model = 'm0'"),
        (USER_ENV, "OPENAI_MODEL=m1"),
        (".mdstep.toml", "[openai]\nmodel = 'm2'"),
        (".env", "OPENAI_MODEL=m3"),
    ];
    let variables = [("OPENAI_MODEL", "m4"), ("MDSTEP_OPENAI_MODEL", "m5")];
    for top in 0..7_usize {
        let mut workspace = Workspace::default();
        files.iter().take(top + 1).for_each(|(name, text)| drop(workspace.write(name, text)));
        for (name, value) in variables.iter().take(top.saturating_sub(3)) {
            workspace = workspace.env(name, value);
        }
        let flags: &[&str] = if top == 6 { &["--model", "m6"] } else { &[] };
        assert_eq!(model_in_use(workspace, flags), format!("m{top}"));
    }
}

#[test]
fn the_prefixed_spelling_wins_in_a_file_and_an_empty_value_is_unset() {
    let workspace = Workspace::default().env("OPENAI_MODEL", "");
    workspace.write(".env", "MDSTEP_OPENAI_MODEL=prefixed\nOPENAI_MODEL=bare\nMAX_OUTPUT_BYTES=\n");
    assert_eq!(model_in_use(workspace, &[]), "prefixed");
}

#[test]
fn an_env_file_replaces_the_folders_and_is_trusted() {
    let workspace = Workspace::with_guide(&guide(&["echo ran"]));
    workspace.write(".env", "MAX_OUTPUT_BYTES=many\n");
    workspace.write("ci.env", "AUTO_APPROVE=yes\n");
    workspace.mdstep(&["run", "setup.md", "--env-file", "ci.env"]).exits(0).prints("ran\n");
    workspace.mdstep(&["run", "setup.md", "--yes", "--env-file", "/dev/null"]).exits(0).prints("ran\n");
    workspace
        .mdstep(&["run", "setup.md", "--env-file", "absent.env"])
        .exits(2)
        .says("absent.env: no such file");
}

#[test]
fn a_bad_or_empty_flag_is_refused_by_its_name() {
    let workspace = Workspace::with_guide(&guide(&["touch marker"]));
    for (flag, message) in [("--ssh=", "--ssh is empty"), ("--timeout=soon", "--timeout must be")] {
        workspace.mdstep(&["run", "setup.md", "--yes", flag]).exits(2).says(message);
    }
    assert!(!workspace.has("marker"));
}

#[test]
fn another_programs_variables_do_no_harm() {
    let workspace = Workspace::with_guide(&guide(&["echo ran"]))
        .env("PROFILE", "debug")
        .env("SSH_DESTINATION", "not ours")
        .env("BASH_PATH", "/nonexistent")
        .env("LOG_RETENTION_DAYS", "a week");
    workspace.write(".env", "PROFILE=production\n");
    loads_quietly(&workspace);
    let workspace = workspace.env("CLEANUP_INTERVAL", "0 * * * *").env("STEP_TIMEOUT", "PT5M");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("ran\n").says("CLEANUP_INTERVAL");
}

#[test]
fn a_slip_in_a_shared_name_is_a_warning_and_with_the_prefix_an_error() {
    load(&Workspace::default().env("PROFILE", "strcit")).exits(0).says("PROFILE must be one of");
    load(&Workspace::default().env("MDSTEP_PROFILE", "debug")).exits(2).says("MDSTEP_PROFILE must be one of");
    load(&Workspace::default().env("SANDBOX_TYPE", "dokcer")).exits(2).says("docker, podman, bwrap");
}

#[test]
fn nothing_from_a_file_reaches_a_step_and_its_keys_are_masked() {
    let workspace =
        Workspace::with_guide(&guide(&["echo \"[$OPENAI_API_KEY$OTHER$TAVILY_API_KEY]\"", "cat .env"]));
    workspace.write(".env", "OPENAI_API_KEY=folder-0123456789\nOTHER=x\n");
    workspace.write(USER_ENV, "TAVILY_API_KEY=user-0123456789\n");
    let output = workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    assert!(output.stdout.starts_with("[]\nOPENAI_API_KEY="), "{output:?}");
    assert!(!output.stdout.contains("0123456789"), "{output:?}");
}

#[test]
fn a_folder_may_hold_the_key_for_the_users_own_provider() {
    let provider = Provider::replying([provider::plan(&["true"])]);
    let mut workspace = provider.workspace();
    workspace.env.retain(|(name, _)| name != "OPENAI_API_KEY");
    workspace.write(".env", format!("OPENAI_API_KEY={}\n", provider::KEY));
    workspace.mdstep(&["plan", "Say hello"]).exits(0);
    assert_eq!(provider.chats()[0].headers["authorization"], format!("Bearer {}", provider::KEY));
}
