//! What the guide itself made: files, folders, volumes and named things. Removing one loses nothing of the reader's.

use super::Walker;
use super::call::Call;
use crate::audit::context::Key;
use crate::audit::rules::THINGS;
use crate::audit::unknown::{DOWNLOADED, SCRATCH};
use crate::audit::{Risk, paths};

const ARCHIVE_SUFFIXES: [&str; 7] = [".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".tgz", ".tar", ".zip"];
const MAX_NEW_PATHS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Made {
    File,
    /// With everything in it.
    Folder,
    /// The target of a copy, which is new unless it is a folder that the copy went into.
    FileUnlessFolder,
    Volume,
    Thing,
}

impl Made {
    const ALL: [Self; 5] = [Self::File, Self::Folder, Self::FileUnlessFolder, Self::Volume, Self::Thing];

    fn mark(self) -> &'static str {
        ["file", "folder", "file unless folder", "volume", "thing"][self as usize]
    }
}

impl Walker<'_> {
    pub(super) fn note_made(&mut self, call: &Call) {
        self.note_paths(call);
        for (kind, things) in THINGS.iter() {
            for name in things.made_by(call.program, &call.arguments) {
                let place = self.place(call);
                self.make_thing(kind, &name, &place);
            }
        }
    }

    /// What the command removes or stops, if the guide made all of it.
    pub(super) fn own_things(&mut self, call: &Call) -> Option<String> {
        let place = self.place(call);
        THINGS.iter().find_map(|(kind, things)| {
            let names = things.removed_by(call.program, &call.arguments);
            let is_own = !names.is_empty()
                && names.iter().all(|name| self.made(kind, &format!("{name}{place}")).is_some());
            is_own.then(|| format!("{kind} {}", names.join(", ")))
        })
    }

    pub(super) fn make_path(&mut self, path: &str, made: Made) {
        let resolved = self.resolve(path);
        let is_shared = paths::vital(&self.canonical(path)).is_some()
            || ["folder", "system-tree", "shared-folder"].iter().any(|class| self.is_in(class, path));
        if is_shared || resolved.ends_with("..") || resolved.contains(['*', '?']) {
            return;
        }
        if self.is_own_path(path, true) || self.is_new(vec![resolved.clone()]) {
            self.mark("path", &resolved, made);
            if self.is_in("unit", path) {
                let name = THINGS["service"].plain(paths::file_name(&resolved));
                self.make_thing("service", name, "");
            }
        }
    }

    /// The first folder that a guide enters after unpacking a download came out of it.
    pub(super) fn note_entered(&mut self, folder: &str) {
        let here = self.resolve(".");
        if self.made("unpacked in", &here).is_some() {
            self.scope.set(key("unpacked in", &here), "");
            if !folder.trim_end_matches('/').contains(['/', '~']) && folder != "-" {
                self.make_path(folder, Made::Folder);
            }
        }
    }

    /// Something of the reader's has been put at `path`, so the folders around it are no longer the guide's.
    pub(super) fn disown_path(&mut self, path: &str) {
        for each in self_and_parents(&self.resolve(path)) {
            if self.made("path", each).is_some() {
                self.scope.set(key("path", each), "");
            }
        }
    }

    pub(super) fn is_own_path(&mut self, path: &str, recursive: bool) -> bool {
        let resolved = self.resolve(path);
        if resolved.starts_with(&format!("/tmp/{SCRATCH}")) {
            return true;
        }
        // With a slash after it, a link stands for the folder that it leads to.
        let is_itself = |each: &str| each.len() == resolved.len() && !path.ends_with(['/', '.']);
        let nearest = self_and_parents(&resolved).find_map(|each| Some((each, self.made("path", each)?)));
        match nearest {
            Some((_, Made::Folder)) => true,
            Some((each, Made::File)) => is_itself(each),
            Some((each, Made::FileUnlessFolder)) => is_itself(each) && !recursive,
            _ => false,
        }
    }

    pub(super) fn is_own_volume(&mut self, path: &str) -> bool {
        let resolved = self.resolve(path);
        self.made("path", &resolved) == Some(Made::Volume)
    }

    /// Whether a milder rule may stand in for this one, which it may not once a policy has raised it.
    pub(super) fn may_soften(&self, rule: &str) -> bool {
        self.policy.rule(rule).is_some_and(|rule| self.policy.level(rule) <= rule.risk.max(Risk::High))
    }

    /// For statements that may not run. What they make holds only inside them, since it may have been there already.
    pub(super) fn perhaps<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.audit.made.len();
        let result = run(self);
        for made in self.audit.made.split_off(start) {
            self.scope.set(made, "");
        }
        result
    }

    /// A name that held this variable may mean something else from here on.
    pub(super) fn note_reassigned(&mut self, variable: &str) {
        if self.scope.get(key("variable", variable)).is_some() {
            self.scope.set(key("variable", variable), "reassigned");
        }
    }

    fn note_paths(&mut self, call: &Call) {
        let arguments = &call.arguments;
        let operands: Vec<&str> = arguments.texts().collect();
        self.note_switch(call.program, &operands);
        let mut make = |paths: &[&str], made| paths.iter().for_each(|path| self.make_path(path, made));
        match (call.program, operands.as_slice()) {
            ("mkdir" | "venv" | "virtualenv", folders) | ("uv", ["venv", folders @ ..]) => {
                make(folders, Made::Folder)
            }
            ("install", folders) if arguments.surely_has("-d --directory") => make(folders, Made::Folder),
            ("touch" | "fallocate" | "mkfifo", files) => make(files, Made::File),
            ("git" | "hg", ["clone", source]) | ("gh", ["repo", "clone", source]) => {
                let name = paths::file_name(source.rsplit(':').next().unwrap_or(source));
                make(&[name.strip_suffix(".git").unwrap_or(name)], Made::Folder);
            }
            ("git" | "hg", ["clone", _, folder]) | ("gh", ["repo", "clone", _, folder]) => {
                make(&[folder], Made::Folder)
            }
            ("gcc" | "g++" | "cc" | "clang" | "rustc" | "go" | "gpg" | "openssl", _) => {
                make(arguments.value("-o --output -out").as_slice(), Made::File);
            }
            ("cargo", ["new", folder]) => make(&[folder], Made::Folder),
            ("ln", [source, link]) => self.note_link(source, link),
            ("tar" | "unzip", _) => self.unpack(call),
            ("mount" | "sshfs" | "bindfs", [.., point]) => self.disown_path(point),
            ("rsync", [.., target]) if arguments.has("--remove-source-files") => self.disown_path(target),
            // Afterwards it holds nothing but a copy.
            ("rsync", [_, .., target]) if arguments.surely_has("--delete") && !target.contains(':') => {
                self.make_path(target, Made::Folder);
            }
            ("nano" | "vi" | "vim" | "nvim" | "sudoedit", [file]) if self.is_in("drop-in", file) => {
                self.make_path(file, Made::File);
            }
            ("lvcreate", [place, ..]) if !arguments.has("-t --test") => {
                let pool = arguments.value("--thin").filter(|pool| pool.contains('/')).unwrap_or(place);
                let group = pool.trim_start_matches("/dev/").split('/').next().unwrap_or(pool);
                let is_group = !matches!(group, "disk" | "mapper" | "md");
                if let Some(name) = arguments.value("-n --name").filter(|_| is_group) {
                    let mapped =
                        format!("/dev/mapper/{}-{}", group.replace('-', "--"), name.replace('-', "--"));
                    [format!("/dev/{group}/{name}"), mapped].iter().for_each(|path| self.make_volume(path));
                }
            }
            ("zfs", ["create", name]) if arguments.has("-V") && !arguments.has("-n") => {
                self.make_volume(&format!("/dev/zvol/{name}"))
            }
            ("rbd", ["create", name, ..]) => {
                let pool = arguments.value("-p --pool").unwrap_or("rbd");
                let (pool, image) = name.split_once('/').unwrap_or((pool, *name));
                self.make_volume(&format!("/dev/rbd/{pool}/{image}"));
            }
            ("mdadm", [array, ..]) if arguments.surely_has("-C --create") && array.starts_with("/dev/md") => {
                self.make_volume(array)
            }
            ("qemu-img", ["create", .., image, _]) => self.make_path(image, Made::File),
            ("qemu-nbd", [.., image]) if self.is_own_path(image, false) => {
                // The device is always there; what is behind it is new.
                if let Some(device) = arguments.value("-c --connect").filter(|it| it.starts_with("/dev/nbd"))
                {
                    self.mark("path", device, Made::Volume);
                }
            }
            ("cryptsetup", ["luksFormat", device, ..]) if !arguments.has("--test-args") => {
                self.mark("encrypted", device, Made::Thing)
            }
            ("cryptsetup", ["open" | "luksOpen", device, name])
                if self.made("encrypted", device).is_some() =>
            {
                self.make_volume(&format!("/dev/mapper/{name}"));
            }
            _ => {}
        }
    }

    /// By custom, `tool-1.0.tar.gz` holds the folder `tool-1.0`.
    fn unpack(&mut self, call: &Call) {
        let arguments = &call.arguments;
        let old_style =
            arguments.texts().next().filter(|letters| letters.chars().all(|c| c.is_ascii_alphabetic()));
        let does = |letter: char, options| {
            arguments.surely_has(options) || old_style.is_some_and(|each| each.contains(letter))
        };
        let extracts = call.program == "unzip" || does('x', "-x --extract");
        let is_fetched = call.input.is_some_and(|input| input.starts_with(DOWNLOADED))
            || arguments
                .value("-f --file")
                .into_iter()
                .chain(arguments.texts())
                .any(|path| self.contents(path).starts_with(DOWNLOADED));
        if extracts && is_fetched && !arguments.has("-C --directory -d") {
            let here = self.resolve(".");
            self.mark("unpacked in", &here, Made::Thing);
        }
        if call.program == "unzip"
            && !arguments.has("-l -t -v -p -Z")
            && let Some(folder) = arguments.value("-d").filter(|it| !it.starts_with(['/', '~', '$', '.']))
        {
            self.make_path(folder, Made::Folder);
        }
        let mut words = arguments.value("-f --file").into_iter().chain(arguments.texts());
        let Some((archive, stem)) = words.find_map(|word| {
            Some((word, ARCHIVE_SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix))?))
        }) else {
            return;
        };
        if extracts {
            let folder = arguments.value(if call.program == "tar" { "-C --directory" } else { "-d" });
            if self.is_own_path(archive, false) {
                self.make_path(
                    &format!("{}/{}", folder.unwrap_or("."), paths::file_name(stem)),
                    Made::Folder,
                );
            }
        } else if does('c', "-c --create") && !arguments.has("--remove-files") {
            self.make_path(archive, Made::File);
        }
    }

    fn make_volume(&mut self, device: &str) {
        if self.is_new(vec![device.to_owned()]) {
            self.mark("path", device, Made::Volume);
        }
    }

    fn make_thing(&mut self, kind: &str, name: &str, place: &str) {
        let (things, placed) = (&THINGS[kind], format!("{name}{place}"));
        if things.can_be_own(name) && self.made(kind, &placed).is_none() && self.is_new(things.traces(name)) {
            self.mark(kind, &placed, Made::Thing);
        }
    }

    /// In a run, only if the machine was asked and has none of these paths.
    fn is_new(&mut self, traces: Vec<String>) -> bool {
        let is_new = traces.iter().all(|path| self.scope.is_absent(path));
        if !self.scope.is_elsewhere() && self.audit.new_paths.len() < MAX_NEW_PATHS {
            self.audit.new_paths.extend(traces);
        }
        is_new
    }

    fn mark(&mut self, kind: &str, name: &str, made: Made) {
        if name.contains("${_") {
            return;
        }
        for variable in variables(name) {
            if self.scope.get(key("variable", variable)).is_none() {
                self.scope.set(key("variable", variable), "used");
            }
        }
        if made != Made::File && !self.scope.is_elsewhere() && self.made(kind, name).is_none() {
            self.audit.made.push(key(kind, name));
        }
        self.scope.set(key(kind, name), made.mark());
    }

    fn made(&mut self, kind: &str, name: &str) -> Option<Made> {
        let mark = self.scope.get(key(kind, name))?;
        let is_stale =
            variables(name).any(|each| self.scope.get(key("variable", each)).as_deref() != Some("used"));
        Made::ALL.into_iter().find(|made| !is_stale && made.mark() == &*mark)
    }
}

fn key(kind: &str, name: &str) -> Key {
    Key::Made(format!("{kind} {}", name.replace(":?}", "}")))
}

fn variables(name: &str) -> impl Iterator<Item = &str> {
    name.split("${").skip(1).filter_map(|rest| rest.split(['}', ':']).next())
}

fn self_and_parents(path: &str) -> impl Iterator<Item = &str> {
    /// Deeper than any real path.
    const MAX_DEPTH: usize = 32;
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0)).take(MAX_DEPTH)
}
