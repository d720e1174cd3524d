//! Mounts the view's file system, and makes it the only one in reach.

use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};

use super::doing;
use super::skeleton::Skeleton;
use crate::target::overlay::plan::{self, Layer, Plan};
use crate::target::sudo;

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub fn build(plan: &Plan, skeleton: &Skeleton, is_privileged: bool) -> io::Result<()> {
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    doing("keep mounts from the machine", mount::mount_change("/", private))?;
    let (root, middle) = (plan::root(&plan.scratch), plan.scratch.join("skeleton"));
    fs::create_dir(&middle)?;
    doing("mount a tmpfs", mount::mount("tmpfs", &middle, "tmpfs", PLAIN, c"mode=700"))?;
    doing("mount the view's root", mount::mount_bind(&root, &root))?;
    for (number, layer) in plan.layers.iter().enumerate() {
        let middle = middle.join(number.to_string());
        doing(format_args!("stand in for {}", layer.host.display()), skeleton.make(layer, &middle))?;
        doing(format_args!("overlay {}", layer.host.display()), overlay(layer, &middle, &root))?;
    }
    // Root could change the kernel through /proc. Anyone else needs it writable to become root in the view.
    let mut flags = PLAIN | MountFlags::NOEXEC;
    flags.set(MountFlags::RDONLY, rustix::process::geteuid().is_root());
    doing("mount /proc", mount::mount("proc", root.join("proc"), "proc", flags, None))?;
    doing("make /dev", make_devices(&root.join("dev")))?;
    sudo::write_tools(&root, is_privileged)?;
    std::env::set_current_dir(&root)?;
    doing("change the root", rustix::process::pivot_root(".", "."))?;
    doing("leave the machine's root", mount::unmount(".", UnmountFlags::DETACH))?;
    std::env::set_current_dir("/")
}

fn overlay(layer: &Layer, middle: &Path, root: &Path) -> io::Result<()> {
    // Named by descriptor, as a path may hold the commas and colons that separate options.
    let open = |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::DIRECTORY, Mode::empty());
    let folders = [open(middle)?, open(&layer.host)?, open(&layer.upper)?, open(&layer.work)?];
    let [middle, host, upper, work] =
        folders.each_ref().map(|folder| format!("/proc/self/fd/{}", folder.as_raw_fd()));
    // `volatile` skips every flush to disk, which nothing here outlives.
    let options =
        format!("lowerdir={middle}:{host},upperdir={upper},workdir={work},userxattr,index=off,volatile");
    let place = plan::below(root, &layer.host);
    Ok(mount::mount("overlay", place, "overlay", PLAIN, CString::new(options)?.as_c_str())?)
}

fn make_devices(dev: &Path) -> io::Result<()> {
    mount::mount("tmpfs", dev, "tmpfs", PLAIN, c"mode=755")?;
    for name in DEVICES {
        File::create(dev.join(name))?;
        mount::mount_bind(Path::new("/dev").join(name), dev.join(name))?;
        make_read_only(&dev.join(name))?;
    }
    DEVICE_LINKS.iter().try_for_each(|(name, target)| symlink(target, dev.join(name)))?;
    File::create(dev.join("console"))?;
    fs::create_dir(dev.join("shm"))?;
    fs::set_permissions(dev.join("shm"), Permissions::from_mode(0o1777))?;
    fs::create_dir(dev.join("pts"))?;
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    Ok(mount::mount("devpts", dev.join("pts"), "devpts", flags, c"newinstance,ptmxmode=0666,mode=620")?)
}

/// A device can still be written to, but the machine's node keeps its mode and owner.
pub fn make_read_only(bound: &Path) -> io::Result<()> {
    // A user namespace may not drop a flag that the machine's mount has.
    let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NOEXEC;
    flags.set(MountFlags::NODEV, rustix::fs::statvfs(bound)?.f_flag.contains(StatVfsMountFlags::NODEV));
    Ok(mount::mount_remount(bound, flags, "")?)
}
