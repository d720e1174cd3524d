//! A rehearsal on a copy of the working folder, in a container.

use serde_json::Value;

use super::{BUSY_GUIDE, ROOT, add_files, assert_complete, change, changes, snapshot};
use crate::support::Workspace;
use crate::{CONTAINER_ENGINES, IMAGE, workspace};

fn rehearse(workspace: &Workspace, engine: &str) -> Value {
    workspace.mdstep(&["rehearse", "setup.md", "--format", "json", "--sandbox", engine]).json()
}

#[test]
fn it_gives_the_report_that_an_overlay_gives() {
    let workspace = add_files(workspace(), &BUSY_GUIDE);
    let (before, overlaid) = (snapshot(&workspace.folder), ROOT.rehearse(&workspace, &[]));
    for engine in CONTAINER_ENGINES {
        let report = rehearse(&workspace, engine);
        assert_complete(&report);
        assert_eq!((&report["changes"], &report["image"]), (&overlaid["changes"], &IMAGE.into()), "{engine}");
        assert_eq!(snapshot(&workspace.folder), before);
    }
}

#[test]
fn it_shows_the_image_and_says_so() {
    let workspace = add_files(
        workspace(),
        &["echo A=1 | sudo tee -a /etc/os-release; rm -r /usr/lib/locale/C.utf8/LC_MESSAGES"],
    );
    let report = rehearse(&workspace, "docker");
    assert!(change(&report, "/etc/os-release")["diff"].as_str().unwrap().contains(" ID=testos\n"));
    assert_eq!(changes(&report).values().collect::<Vec<_>>(), ["modified", "deleted"]);
    let text = workspace.mdstep(&["rehearse", "setup.md", "--sandbox", "docker"]).exits(0).stdout;
    assert!(
        text.contains(&format!("the image {IMAGE} with a copy of the working folder, not this machine")),
        "{text}"
    );
}
