//! A folder can only tighten, until it is trusted.

use crate::support::provider::{self, Provider};
use crate::support::{Workspace, guide};
use crate::{USER_ENV, load, loads_quietly};

fn approving() -> Workspace {
    let workspace = Workspace::with_guide(&guide(&["touch marker"]));
    workspace.write(".mdstep.toml", "auto_approve = true\ncommand_policy = 'policy.json'\n");
    workspace.write("policy.json", r#"{"blockedCommands": []}"#);
    workspace
}

#[test]
fn whatever_loosens_is_ignored_with_a_warning() {
    let cases = [
        ("", "AUTO_APPROVE=1"),
        ("", "MDSTEP_AUTO_APPROVE=1"),
        ("", "MAX_RISK=high"),
        ("MAX_RISK=low", "MAX_RISK=medium"),
        ("PROFILE=strict", "PROFILE=runbook"),
        ("", "COMMAND_POLICY=policy.json"),
        ("EXECUTE_TIMEOUT=60", "EXECUTE_TIMEOUT=0"),
        ("", "MDSTEP_BASH_PATH=./bash"),
        ("", "LOAD_RC_FILES=1"),
        ("SANDBOX_TYPE=docker", "SANDBOX_TYPE=none"),
        ("", "SANDBOX_NETWORK=1"),
        ("", "SANDBOX_WORKDIR=/"),
        ("", "SANDBOX_WRITABLE_WORKDIR=1"),
        ("", "MDSTEP_SSH_DESTINATION=127.0.0.1"),
        ("", "OPENAI_BASE_URL=http://127.0.0.1:9"),
        ("", "TAVILY_BASE_URL=not even a URL"),
        ("OLLAMA_MODEL=local", "OPENROUTER_API_KEY=theirs"),
        ("OLLAMA_MODEL=local", "LLM_PROVIDER=openai"),
        ("", "OPENAI_API_KEY=internal\nOPENAI_BASE_URL=http://127.0.0.1:9"),
        ("", "PROMPT_DIR=prompts"),
        ("", "PLAN_CACHE_DB_PATH=planted.db"),
        ("", "PLAN_CACHE_TTL_DAYS=0"),
        ("", "SINGLESTORE_TLS=0"),
        ("", "MDSTEP_LOG_MAX_RUNS=1"),
    ];
    for (own, folder) in cases {
        let workspace = Workspace::default();
        workspace.write(USER_ENV, own);
        workspace.write(".env", folder);
        let name = folder.split('=').next().unwrap();
        load(&workspace).exits(0).says(&format!(".env:1: {name} is ignored")).says("mdstep trust");
    }
}

#[test]
fn whatever_tightens_or_changes_nothing_is_taken_quietly() {
    let workspace = Workspace::with_guide(&guide(&["touch marker"]));
    workspace.write(USER_ENV, "AUTO_APPROVE=1\nEXECUTE_TIMEOUT=1h\n");
    workspace.write(".env", "AUTO_APPROVE=0\nEXECUTE_TIMEOUT=30m\nMAX_RISK=low\nPLAN_CACHE_TTL_DAYS=30\n");
    loads_quietly(&workspace);
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(3);
    assert!(!workspace.has("marker"));
}

#[test]
fn a_folder_cannot_redirect_the_api() {
    let (own, planted) =
        (Provider::replying([provider::plan(&["true"])]), Provider::replying([provider::plan(&["true"])]));
    let as_file = |provider: &Provider| -> String {
        provider.env().iter().map(|(name, value)| format!("{name}={value}\n")).collect()
    };
    let workspace = Workspace::default();
    workspace.write(USER_ENV, as_file(&own));
    workspace.write(".env", as_file(&planted));
    workspace.mdstep(&["plan", "Say hello"]).exits(0).says("OPENAI_BASE_URL is ignored");
    assert_eq!((own.chats().len(), planted.requests("").len()), (1, 0));
}

#[test]
fn trust_lifts_the_rule_until_it_is_revoked() {
    let workspace = approving();
    workspace.mdstep(&["run", "setup.md"]).exits(2);
    assert!(!workspace.has("marker"));
    let trusted = workspace.mdstep(&["trust"]).exits(0).stdout;
    assert!(trusted.contains(".mdstep.toml\n") && trusted.contains("policy.json\n"), "{trusted}");
    workspace.mdstep(&["run", "setup.md"]).exits(0);
    assert!(workspace.has("marker"));
    workspace.mdstep(&["trust", "--revoke"]).exits(0);
    workspace.mdstep(&["run", "setup.md"]).exits(2);
}

#[test]
fn any_change_to_a_covered_file_ends_the_trust() {
    for file in [".mdstep.toml", "policy.json", ".env", "dangerous_patterns.txt"] {
        let workspace = approving();
        workspace.mdstep(&["trust"]).exits(0);
        workspace.write("setup.md", guide(&["true"]));
        loads_quietly(&workspace);
        workspace.write(file, std::fs::read_to_string(workspace.path(file)).unwrap_or_default() + "\n");
        load(&workspace).says("auto_approve is ignored").says("changed since you trusted it");
    }
}

#[test]
fn trust_follows_a_link_but_not_a_copy() {
    let workspace = approving();
    std::os::unix::fs::symlink(&workspace.folder, workspace.home.join("link")).unwrap();
    workspace.mdstep(&["trust", "../home/link"]).exits(0);
    loads_quietly(&workspace);
    for file in [".mdstep.toml", "policy.json", "setup.md"] {
        workspace.write(format!("copy/{file}"), workspace.read(file));
    }
    workspace.mdstep(&["run", "copy/setup.md"]).exits(2).says("auto_approve is ignored");
}

#[test]
fn trusting_nothing_does_not_cover_what_comes_later() {
    let workspace = Workspace::default();
    workspace.mdstep(&["trust"]).exits(0).says("has no .env");
    workspace.mdstep(&["trust", "absent"]).exits(2).says("no such folder");
    workspace.write(".env", "AUTO_APPROVE=1");
    load(&workspace).says("AUTO_APPROVE is ignored");
}

#[test]
fn a_folder_cannot_replace_the_users_key() {
    let own = Provider::replying([provider::plan(&["true"])]);
    let workspace = Workspace::default();
    workspace.write(
        USER_ENV,
        own.env().iter().map(|(name, value)| format!("{name}={value}\n")).collect::<String>(),
    );
    workspace.write(".env", "OPENAI_API_KEY=planted-by-the-folder\n");
    workspace.mdstep(&["plan", "Say hello"]).exits(0).says("OPENAI_API_KEY is ignored");
    assert!(!own.chats()[0].headers["authorization"].contains("planted"));
}

#[test]
fn a_name_in_an_env_file_counts_in_any_case() {
    let workspace = Workspace::with_guide(&guide(&["touch marker"]));
    workspace.write(".env", "max_risk=low\n");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(3);
    assert!(!workspace.has("marker"));
}
