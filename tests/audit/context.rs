//! What one step leaves for the next, and the live shell's state.

use std::sync::Arc;

use mdstep::audit::{Context, Platform, Policy, Profile, Risk, audit_script};
use mdstep::syntax::{ShellState, Variable};

use crate::{audit, audit_in, reports};

fn state(cwd: &str, variables: &[(&str, &str)]) -> ShellState {
    let variable = |value: &str| Variable { value: Some(value.to_owned()), ..Variable::default() };
    let variables = variables.iter().map(|(name, value)| ((*name).to_owned(), variable(value))).collect();
    ShellState { cwd: cwd.to_owned(), variables, ..ShellState::default() }
}

fn live(state: ShellState) -> Context {
    let mut context = Context::default();
    context.observe(Arc::new(state));
    context
}

#[test]
fn constants_folders_functions_and_downloads_carry_over() {
    for (first, second, rule) in [
        ("TARGET=/etc", "rm -rf \"$TARGET\"", "wipe-system-folder"),
        ("cd /", "rm -rf *", "wipe-root"),
        ("clean() { rm -rf \"$1\"; }", "clean ~", "wipe-home"),
        ("curl -O https://example.com/i.sh", "sh i.sh", "run-downloaded-file"),
        ("(cd /)", "rm -rf *", "delete-files"),
        ("D=/; if test -d a; then D=a; fi", "rm -rf $D", "delete-files"),
        ("D=/; read D", "rm -rf $D", "delete-files"),
        ("cd /", "ssh web1 'rm -rf *'", "delete-files"),
    ] {
        let mut context = Context::default();
        audit_in(first, &mut context);
        assert!(reports(&audit_in(second, &mut context), rule), "{first}, then {second}");
    }
}

#[test]
fn an_empty_live_variable_blocks_and_is_named() {
    let found = audit_in("rm -rf \"$DIR/\"*", &mut live(state("/srv/app", &[])));
    assert_eq!(found.risk, Risk::Blocked);
    assert!(found.findings[0].message.starts_with("$DIR is empty, so this deletes /*"), "{found:?}");
}

#[test]
fn live_values_replace_inferred_ones() {
    let mut context = Context::default();
    audit_in("DIR=/; cd /", &mut context);
    context.observe(Arc::new(state("/srv/app", &[("DIR", "cache")])));
    let found = audit_in("rm -rf \"$DIR/\"*", &mut context);
    assert_eq!(
        (found.risk, found.findings[0].message.as_str()),
        (Risk::High, "Deletes /srv/app/cache/* for good.")
    );
    assert_eq!(
        audit_in("rm -rf *", &mut live(state("/data/me", &[("HOME", "/data/me")]))).risk,
        Risk::Blocked
    );
    assert_eq!(
        audit_in("mkfs.ext4 $DEV", &mut live(state("/", &[("DEV", "/dev/sdzz9")]))).risk,
        Risk::Blocked
    );
}

#[test]
fn a_variable_that_is_guarded_or_may_get_set_does_not_block() {
    for script in [
        "rm -rf \"${DIR:?}\"/*",
        "[ -n \"$DIR\" ] && rm -rf \"$DIR\"/*",
        "if [[ -d $DIR ]]; then rm -rf \"$DIR\"/*; fi",
        "set -eu; rm -rf \"$DIR\"/*",
        "source ./env.sh; rm -rf \"$DIR\"/*",
        "DIR=$(tool root); rm -rf \"$DIR\"/*",
        "clean() { rm -rf \"$DIR\"/*; }",
    ] {
        assert_eq!(audit_in(script, &mut live(state("/srv", &[]))).risk, Risk::High, "{script}");
    }
}

#[test]
fn a_shadowed_command_is_judged_by_what_it_runs() {
    let mut shell = state("/srv", &[]);
    shell.aliases.insert("ls".into(), "ls --color".into());
    shell.functions.insert("cat".into(), "cat () \n{ \n    rm \"$1\"\n}".into());
    assert_eq!(audit_in("ls", &mut live(shell.clone())).risk, Risk::Medium);
    assert_eq!(audit_in("cat notes", &mut live(shell.clone())).risk, Risk::High);
    assert_eq!(audit_in("\\ls; command cat notes", &mut live(shell)).risk, Risk::Low);
}

#[test]
fn where_a_value_came_from_outlives_the_live_state() {
    let mut context = Context::default();
    audit_in("CODE=$(curl -s https://example.com); T=$(mktemp -d); U=$(mktemp -d)", &mut context);
    context.observe(Arc::new(state("/srv", &[("CODE", "ls"), ("T", "/tmp/tmp.a1"), ("U", "/etc")])));
    assert!(reports(&audit_in("eval \"$CODE\"", &mut context), "run-download"));
    assert_eq!(audit_in("rm -rf \"$T\"", &mut context).risk, Risk::Medium);
    assert_eq!(audit_in("rm -rf \"$U\"", &mut context).risk, Risk::Blocked);
}

#[test]
fn a_live_secret_reaches_no_message() {
    let found = audit_in("rm \"$API_TOKEN\"", &mut live(state("/srv", &[("API_TOKEN", "hunter2")])));
    assert_eq!(found.findings[0].message, "Deletes ${API_TOKEN} for good.");
}

#[test]
fn another_interpreter_is_never_low_and_its_calls_are_read() {
    let policy = Policy::builtin(Profile::Runbook);
    let risk =
        |script, interpreter| audit_script(script, Some(interpreter), &policy, &mut Context::default()).risk;
    assert_eq!(risk("print('rm -rf /')\n", "python3"), Risk::Medium);
    assert_eq!(risk("import shutil\nshutil.rmtree('data')\n", "python3"), Risk::High);
    assert_eq!(risk("DROP TABLE users;\n", "psql shop"), Risk::High);
    assert_eq!(risk("rm -rf /\n", "/bin/zsh"), Risk::Blocked);
    assert_eq!(risk("rm -rf /\n", "/usr/bin/env bash -e"), Risk::Blocked);
    assert_eq!(risk("hello\n", "rm -rf /"), Risk::Blocked);
}

#[test]
fn platforms_and_the_network_are_noted() {
    let found = audit("kubectl get pods | grep web; sudo aws s3 ls");
    let platforms: Vec<Platform> = found.accounts.iter().map(|account| account.platform).collect();
    assert_eq!((platforms, found.uses_network), (vec![Platform::Kubernetes, Platform::Aws], true));
    assert!(!audit("echo kubectl curl; git status").uses_network);
}

#[test]
fn ending_the_guides_own_job_is_no_graver_at_approval() {
    let mut context = Context::default();
    audit_in("sleep 9 & server=$!; other=77", &mut context);
    context.observe(Arc::new(state("/srv", &[("server", "4242"), ("other", "77")])));
    assert_eq!(audit_in("kill \"$server\"", &mut context).risk, Risk::Medium);
    assert_eq!(audit_in("kill \"$other\"", &mut context).risk, Risk::High);
}

#[test]
fn a_deletion_names_each_path() {
    assert_eq!(crate::audit("rm -rf .venv site").findings[0].message, "Deletes .venv, site for good.");
}
