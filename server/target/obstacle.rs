//! Why a system refuses namespaces or overlays, and what its administrator can do about it.

use std::path::Path;

use crate::text::shell_quote;

/// `program` was refused, and said `reason`.
pub fn to_namespaces(program: &Path, reason: &str) -> Option<String> {
    let is_root = rustix::process::geteuid().is_root();
    let is_denied = ["not permitted", "ermission"].iter().any(|sign| reason.contains(sign));
    if sysctl("user.max_user_namespaces") == "0" {
        Some(turn_on("user.max_user_namespaces", "15000"))
    } else if !is_root && sysctl("kernel.unprivileged_userns_clone") == "0" {
        Some(turn_on("kernel.unprivileged_userns_clone", "1"))
    } else if !is_root && is_denied && sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1" {
        Some(allow_in_apparmor(program))
    } else if is_denied && ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists()) {
        Some("This is a container, and its engine forbids namespaces. Start it with --privileged, or work outside it.".to_owned())
    } else {
        None
    }
}

pub fn to_overlays(reason: &str) -> Option<String> {
    if kernel_is_before(5, 11) {
        let release = rustix::system::uname().release().to_string_lossy().into_owned();
        Some(format!("It needs Linux 5.11 or later, and this is {release}."))
    } else if reason.contains("No such device") {
        Some("The kernel's overlay module is not loaded. Load it:\n  sudo modprobe overlay".to_owned())
    } else if reason.contains("temporary folder") {
        Some("Make room in /dev/shm or the temporary folder, or name another in TMPDIR.".to_owned())
    } else {
        None
    }
}

pub fn kernel_is_before(major: u32, minor: u32) -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().ok());
    numbers.next().flatten().zip(numbers.next().flatten()).is_some_and(|version| version < (major, minor))
}

fn sysctl(name: &str) -> String {
    let value = std::fs::read_to_string(Path::new("/proc/sys").join(name.replace('.', "/")));
    value.unwrap_or_default().trim().to_owned()
}

fn turn_on(name: &str, value: &str) -> String {
    format!(
        "The sysctl {name} is 0, which forbids user namespaces. To allow them:\n  \
         echo {name}={value} | sudo tee /etc/sysctl.d/99-user-namespaces.conf\n  sudo sysctl --system"
    )
}

/// A profile for the one program leaves the restriction in place for all others.
fn allow_in_apparmor(program: &Path) -> String {
    let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let profile =
        format!("abi <abi/4.0>, profile {name} \"{}\" flags=(unconfined) {{ userns, }}", program.display());
    let file = format!("/etc/apparmor.d/{name}-userns");
    let (profile, file) = (shell_quote(&profile), shell_quote(&file));
    format!(
        "AppArmor forbids user namespaces to programs with no profile (kernel.apparmor_restrict_unprivileged_userns is 1). \
         To give {name} one:\n  echo {profile} | sudo tee {file}\n  sudo apparmor_parser -r {file}"
    )
}
