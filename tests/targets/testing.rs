//! `mdstep test` in sandboxes.

use crate::support::guide;
use crate::{ENGINES, IMAGE, workspace};

#[test]
fn a_sandbox_allows_high_steps_on_a_copy_of_the_project() {
    for engine in ENGINES {
        let workspace = workspace();
        workspace.write("data/file", "kept");
        workspace.write("docs/setup.md", guide(&["rm -r ../data\ntouch new ~/mark"]));
        workspace.mdstep(&["test", "docs", "--sandbox", engine]).exits(0);
        assert!(workspace.has("data/file") && !workspace.has("docs/new"), "{engine}");
    }
}

#[test]
fn an_image_takes_its_own_systems_route() {
    let workspace = workspace();
    workspace
        .write("setup.md", "# Install\n\n## Debian\n\n```sh\nfalse\n```\n\n## Alpine\n\n```sh\ntrue\n```\n");
    workspace.mdstep(&["test", "setup.md", "--sandbox", "docker"]).exits(0);
    workspace.mdstep(&["test", "setup.md", "--system", "debian"]).exits(1);
}

#[test]
fn each_image_is_tested() {
    let workspace = workspace();
    workspace.write("setup.md", guide(&["test -x /usr/bin/dpkg-split"]));
    let other = "localhost/mdstep-test:dpkg";
    let text = workspace
        .mdstep(&["test", "setup.md", "--sandbox", "docker", "--image", IMAGE, "--image", other])
        .exits(1)
        .stdout;
    assert!(
        text.contains(&format!("✗ setup.md:6 on {IMAGE}"))
            && text.contains(&format!("✓ setup.md on {other}")),
        "{text}"
    );
}
