//! The text of a rehearsal can be read, and keeps secrets.

use super::with_files;
use crate::support::{Workspace, guide};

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
fn losses_come_first_and_a_new_folder_is_one_line() {
    let workspace = with_files(&[
        "mkdir -p a/site-packages/six-1.16.0.dist-info a/node_modules/@x/y; cd a\nfor n in {1..1022}; do echo 1 > $n; done",
        "echo > site-packages/six-1.16.0.dist-info/METADATA; echo '{\"version\":\"2.0\"}' > node_modules/@x/y/package.json",
        "cd ..; echo 2 > edited; rm deleted",
    ]);
    let folder = workspace.folder.display();
    workspace.mdstep(&["rehearse", "setup.md"]).exits(0).prints(&format!(
        "{folder}
  deleted  deleted (step 3)
{folder}
  modified edited (step 3)
      @@ -1 +1 @@
      -1
      +2
{folder}
  created  a/ (1024 files, 2.01 KiB; steps 1, 2)
Installed with npm: @x/y 2.0
Installed with pip: six 1.16.0
For every file and whole diffs, use `mdstep rehearse --full`.
1024 created, 1 modified, 1 deleted; exit code 0. Nothing on this machine was changed.
"
    ));
    let full = workspace.mdstep(&["rehearse", "setup.md", "--full"]).exits(0).stdout;
    assert_eq!(full.lines().filter(|line| line.starts_with("  created")).count(), 1024);
}
