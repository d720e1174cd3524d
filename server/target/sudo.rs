//! Lets guides say `sudo` in a sandbox whose user is already root.

use std::ffi::OsString;
use std::path::Path;

use crate::text::shell_quote;

const SHIM: &str = include_str!("scripts/sudo.sh");
/// bubblewrap's `/dev` is private, writable and no part of a rehearsal's changes.
const BUBBLEWRAP_FOLDER: &str = "/dev/.mdstep";

/// Bash text that writes the shim into `folder`, for root only.
pub fn install(folder: &str) -> String {
    let write = format!(
        "mkdir -p {folder} && printf %s {} >{folder}/sudo && chmod 755 {folder}/sudo",
        shell_quote(SHIM)
    );
    format!("{{ ((EUID == 0)) && {write}; }} 2>/dev/null")
}

pub fn put_on_path() -> String {
    format!("[[ ! -x {BUBBLEWRAP_FOLDER}/sudo ]] || PATH={BUBBLEWRAP_FOLDER}:$PATH")
}

/// The command that starts `bash` under bubblewrap, where the real sudo cannot work. Its arguments follow.
pub fn through_shim(bash: &Path) -> Vec<OsString> {
    if !rustix::process::geteuid().is_root() {
        return vec![bash.into()];
    }
    let script = format!("{}; {}; exec \"$0\" \"$@\"", install(BUBBLEWRAP_FOLDER), put_on_path());
    // `-p` keeps BASH_ENV from running an extra time.
    vec![bash.into(), "-p".into(), "-c".into(), script.into(), bash.into()]
}
