//! Giving a secret without putting it on a command line.

use crate::support::{Workspace, guide};
use crate::{SECRET, everything_stored, run};

fn workspace() -> Workspace {
    Workspace::with_guide(&guide(&["DB_PASSWORD=<your password>\necho \"$DB_PASSWORD\" | tee got"]))
}

#[test]
fn a_secret_comes_from_the_environment_a_file_or_a_command() {
    let ways: [&[&str]; 5] = [
        &[],
        &["--var", "DB_PASSWORD"],
        &["--env-file", "values"],
        &["--var-file", "DB_PASSWORD=kept"],
        &["--var-from", "your password=cat kept"],
    ];
    for (index, args) in ways.into_iter().enumerate() {
        let workspace = workspace().env("DB_PASSWORD", if index < 2 { SECRET } else { "overridden" });
        workspace.write("kept", format!("{SECRET}\r\n"));
        workspace.write("values", format!("DB_PASSWORD='{SECRET}'\n"));
        run(&workspace, args).exits(0).prints("***\n");
        assert_eq!(workspace.read("got"), format!("{SECRET}\n"));
        assert!(!everything_stored(&workspace).contains(SECRET));
    }
}

#[test]
fn a_missing_secret_is_asked_for_in_a_safe_way() {
    let workspace = workspace();
    assert!(!run(&workspace, &[]).exits(2).says("--var-from").stderr.contains("=VALUE"));
    run(&workspace, &["--var-from", "DB_PASSWORD=false"]).exits(2).says("The command failed");
    run(&workspace, &["--var-from", "DB_PASSWORD=true"]).exits(2).says("empty");
    run(&workspace, &["--var-from", "DB_PASSWORD=touch got", "--dry-run"]).exits(0);
    assert!(!workspace.has("got"));
}

#[test]
fn a_logins_own_variables_answer_no_input() {
    run(&Workspace::with_guide(&guide(&["USER=<database user>"])).env("USER", "me"), &[]).exits(2);
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_has_the_secret_as_an_argument() {
    let workspace =
        Workspace::with_guide(&guide(&[": <api-token>\ncat /proc/[0-9]*/cmdline > arguments || true"]));
    workspace.write("kept", "only-in-this-test");
    run(&workspace, &["--var-file", "api-token=kept"]).exits(0);
    let arguments =
        String::from_utf8_lossy(&std::fs::read(workspace.path("arguments")).unwrap()).into_owned();
    assert!(arguments.contains("api-token=kept") && !arguments.contains("only-in-this-test"));
}
