//! Saving a file changes its contents and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use mdstep::files;

use crate::support::Workspace;

#[test]
fn a_saved_file_keeps_its_owner_mode_and_links() {
    let workspace = Workspace::default();
    let path = workspace.write("guide.md", "old text");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away.
    let _ = chown(&path, Some(4242), Some(4242));
    let standing = || path.metadata().map(|found| (found.uid(), found.gid(), found.mode())).unwrap();
    let before = standing();
    symlink("guide.md", workspace.path("soft.md")).unwrap();
    files::save(&workspace.path("soft.md"), b"new").unwrap();
    assert_eq!((workspace.read("guide.md").as_str(), standing()), ("new", before));

    fs::hard_link(&path, workspace.path("hard.md")).unwrap();
    for text in ["longer than before", "short"] {
        files::save(&path, text.as_bytes()).unwrap();
        assert_eq!((workspace.read("hard.md").as_str(), standing()), (text, before));
    }
    assert_eq!(fs::read_dir(&workspace.folder).unwrap().count(), 3);
}

#[test]
fn a_link_to_a_missing_file_stays_a_link() {
    let workspace = Workspace::default();
    symlink("target.md", workspace.path("link.md")).unwrap();
    files::save(&workspace.path("link.md"), b"new").unwrap();
    assert!(workspace.path("link.md").is_symlink() && workspace.read("target.md") == "new");
}

#[test]
fn vectors_replace_no_other_file() {
    let workspace = Workspace::with_guide("# Mine\n");
    workspace.mdstep(&["knowledge", "build", "--vectors", "setup.md"]).exits(2).says("would be lost");
    assert_eq!(workspace.read("setup.md"), "# Mine\n");
}
