//! A guide runs in a copy, and the checkout and the home stay as they were.

use std::process::Command;

use crate::support::{Output, Workspace, guide};
use crate::test;

#[test]
fn each_guide_has_its_own_copy_home_and_shell() {
    let workspace = Workspace::default();
    let (scratch, config) = (workspace.home.join("scratch"), workspace.home.join("config"));
    std::fs::create_dir(&scratch).unwrap();
    let workspace =
        workspace.env("TMPDIR", scratch.to_str().unwrap()).env("XDG_CONFIG_HOME", config.to_str().unwrap());
    workspace.write("data", "1\n");
    workspace.write(".gitignore", "built\n");
    workspace.write("built", "");
    std::os::unix::fs::symlink(workspace.path("data"), workspace.path("link")).unwrap();
    let script = "test \"$(cat ../data)$SEEN$(ls -A ~)$XDG_CONFIG_HOME\" = 1\ntest ! -e ../built\nSEEN=x; echo 2 >> ../link; touch new ~/mark";
    for name in ["docs/a.md", "docs/b.md"] {
        workspace.write(name, guide(&[script, "grep -q 2 ../data"]));
    }
    test(&workspace, &["docs", "--jobs", "1"]).exits(0);
    assert_eq!(workspace.read("data"), "1\n");
    assert!(!workspace.has("docs/new") && !workspace.home.join("mark").exists());
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 0);
}

#[test]
fn git_works_in_the_copy_and_never_reaches_the_repository() {
    const GIT: &str = "git -c user.name=t -c user.email=t@example.invalid";
    if which::which("git").is_err() {
        return;
    }
    let workspace = Workspace::default();
    let commit = format!(
        "{GIT} commit -q --allow-empty -m two\ntest $(git rev-list --count HEAD) = 2\ntest -z \"$(git status --short)\""
    );
    workspace.write("main/docs/setup.md", guide(&[&commit]));
    let in_shell = |script: &str| {
        let mut shell = Command::new("sh");
        Output::of(
            shell
                .args(["-ec", script])
                .current_dir(workspace.path("main"))
                .env_clear()
                .envs(workspace.env.clone()),
            "",
        )
        .exits(0)
    };
    in_shell(&format!("git init -q; git add .; {GIT} commit -qm one; git worktree add -q ../other"));
    test(&workspace, &["main/docs", "other/docs"]).exits(0);
    in_shell("git rev-list --all --count").prints("1\n");
}
