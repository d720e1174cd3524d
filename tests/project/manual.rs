//! The README and docs/ stay true.

use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

use crate::support::Workspace;
use crate::{ROOT, files};

#[test]
fn the_command_reference_is_current() {
    let mut root = mdstep::cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = "# Commands\n\n<!-- Generated: UPDATE_GENERATED=1 cargo test --test project -->\n\n\
                    Every command takes `--env-file PATH` and `--help`. [Running a guide](running.md) lists the exit codes.\n\
                    Bare `mdstep TASK|FILE|URL` takes the flags of `run`; alone, it opens the [interactive prompt](cache.md).\n"
        .to_owned();
    root.get_subcommands().for_each(|command| describe(command, &mut page));
    let path = Path::new(ROOT).join("docs/commands.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/commands.md is stale; run with UPDATE_GENERATED=1"
    );
}

fn describe(command: &clap::Command, page: &mut String) {
    *page += &format!("\n## {}\n\n{}.\n", command.get_bin_name().unwrap(), command.get_about().unwrap());
    let arguments = command.get_arguments().filter(|argument| {
        !argument.is_hide_set() && !["help", "env_file"].contains(&argument.get_id().as_str())
    });
    let row = |argument: &clap::Arg| {
        let values: Vec<_> =
            argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let values = if values.is_empty() || !argument.get_action().takes_values() {
            String::new()
        } else {
            format!(" ({})", values.join(", "))
        };
        let help = argument.get_help().unwrap_or_else(|| panic!("{argument} has no help")).to_string();
        format!("| `{}` | {}{values} |\n", argument.to_string().replace('|', "\\|"), help.replace('|', "\\|"))
    };
    let rows: String = arguments.map(row).collect();
    if !rows.is_empty() {
        *page += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
    }
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).for_each(|inner| describe(inner, page));
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let pages = files("docs", "md");
    for (path, _) in &pages {
        assert!(
            readme.contains(&format!("({})", path.display())),
            "README.md does not list {}",
            path.display()
        );
    }
    for (path, text) in pages.into_iter().chain([("README.md".into(), readme)]) {
        for event in Parser::new(&text) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            let target = Path::new(ROOT).join(path.with_file_name(dest_url.split('#').next().unwrap()));
            assert!(dest_url.contains("://") || target.exists(), "{} links to {dest_url}", path.display());
        }
    }
}

#[test]
fn the_example_runs_with_no_configuration() {
    let workspace =
        Workspace::with_guide(&std::fs::read_to_string(Path::new(ROOT).join("examples/tour.md")).unwrap());
    let output = workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    assert!(output.stdout.contains("Hello, world") && !output.stderr.contains("warning"), "{output:?}");
}

#[test]
fn completions_and_the_manual_page_cover_the_commands() {
    let workspace = Workspace::default();
    for args in
        [["completions", "bash"], ["completions", "zsh"], ["completions", "fish"], ["completions", "--man"]]
    {
        let text = workspace.mdstep(&args).exits(0).stdout;
        assert!(text.contains("rehearse") && text.contains("resume"), "{args:?}");
    }
}

#[test]
fn doctor_names_remedies_and_sources_but_no_key() {
    let workspace =
        Workspace::default().env("MAX_OUTPUT_BYTES", "4096").env("TAVILY_API_KEY", "not-to-be-shown");
    // No engine is on this PATH, so none is asked anything.
    let bin = workspace.write("bin/.keep", "").with_file_name("");
    std::os::unix::fs::symlink(which::which("bash").unwrap(), bin.join("bash")).unwrap();
    let report = workspace.env("PATH", bin.to_str().unwrap()).mdstep(&["doctor"]).exits(0).stdout;
    for expected in [
        "✓ Shell",
        "✗ Docker",
        "Overlays",
        "OPENAI_API_KEY",
        "✓ Plan cache",
        "MAX_OUTPUT_BYTES=4096  (from the environment",
    ] {
        assert!(report.contains(expected), "no {expected} in {report}");
    }
    assert!(!report.contains("not-to-be-shown"));
}
