//! Lets guides say `sudo` in a sandbox or a rehearsal, where the real one cannot work.

use std::ffi::OsString;
use std::path::Path;

use crate::text::shell_quote;

const SHIM: &str = include_str!("scripts/sudo.sh");
/// There, `/dev` is private, writable and no part of a rehearsal's changes.
const TOOLS: &str = "/dev/.mdstep";
#[cfg(target_os = "linux")]
pub const STAND_IN: &str = "/dev/.mdstep/sudo";
/// The stand-in makes this when an ordinary user calls it.
pub const USED: &str = "/dev/.mdstep/used";

/// Bash text that writes the shim into `folder`, for root only.
pub fn install(folder: &str) -> String {
    let write = format!(
        "mkdir -p {folder} && printf %s {} >{folder}/sudo && chmod 755 {folder}/sudo",
        shell_quote(SHIM)
    );
    format!("{{ ((EUID == 0)) && {write}; }} 2>/dev/null")
}

/// Writes the shim into a rehearsal's view, whose `/` is `root`.
#[cfg(target_os = "linux")]
pub fn write_tools(root: &Path, is_privileged: bool) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let folder = root.join(TOOLS.trim_start_matches('/'));
    std::fs::create_dir(&folder)?;
    std::fs::write(folder.join("sudo"), SHIM)?;
    for path in [folder.join("sudo"), folder.clone()] {
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755))?;
    }
    if !is_privileged {
        // apt checks that it really became its own user, which a view with one user cannot grant.
        std::fs::write(folder.join("apt.conf"), "APT::Sandbox::User \"root\";\n")?;
    }
    Ok(())
}

pub fn path_with_tools() -> OsString {
    let mut path = OsString::from(format!("{TOOLS}:"));
    path.push(std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into()));
    path
}

pub fn put_on_path() -> String {
    format!("[[ ! -x {TOOLS}/sudo ]] || PATH={TOOLS}:$PATH")
}

/// The command that starts `bash` under bubblewrap. Its arguments follow.
pub fn through_shim(bash: &Path) -> Vec<OsString> {
    if !rustix::process::geteuid().is_root() {
        return vec![bash.into()];
    }
    let script = format!("{}; {}; exec \"$0\" \"$@\"", install(TOOLS), put_on_path());
    // `-p` keeps BASH_ENV from running an extra time.
    vec![bash.into(), "-p".into(), "-c".into(), script.into(), bash.into()]
}
