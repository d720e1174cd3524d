//! Disks under other names: links to them, and images that the guide made.

use std::borrow::Cow;

use super::Walker;
use super::call::Call;
use crate::audit::context::Key;
use crate::audit::paths;

/// Programs that write to what a link leads to.
const WRITERS: [&str; 7] = ["mkfs", "mkswap", "wipefs", "blkdiscard", "sgdisk", "shred", "dd"];

impl Walker<'_> {
    pub(super) fn note_link(&mut self, source: &str, link: &str) {
        let is_folder = link.ends_with('/') || self.is_in("folder", link);
        let link = if is_folder { format!("{link}/{}", paths::file_name(source)) } else { link.to_owned() };
        let disk =
            if self.is_in("disk", source) { Some(self.resolve(source)) } else { self.linked_disk(source) };
        let key = self.link_key(&link);
        self.scope.set(key, &disk.unwrap_or_default());
    }

    pub(super) fn linked_disk(&mut self, path: &str) -> Option<String> {
        let key = self.link_key(path);
        self.scope.get(key).filter(|disk| !disk.is_empty()).map(|disk| disk.to_string())
    }

    /// The words, with each link to a disk replaced by that disk.
    pub(super) fn through_links<'w>(&mut self, program: &str, words: Cow<'w, [String]>) -> Cow<'w, [String]> {
        if !WRITERS.contains(&program) {
            return words;
        }
        let mut words = words.into_owned();
        for word in &mut words {
            let start = if word.starts_with("of=") { "of=".len() } else { 0 };
            if let Some(disk) = self.linked_disk(&word[start..]) {
                word.replace_range(start.., &disk);
            }
        }
        Cow::Owned(words)
    }

    /// The first disk among the operands that the guide did not create.
    pub(super) fn foreign_disk<'c>(&mut self, call: &Call<'c>) -> Option<&'c str> {
        call.arguments.texts().find(|path| self.is_in("disk", path) && !self.is_own_volume(path))
    }

    pub(super) fn format_own_image(&mut self, call: &Call) {
        if let Some(image) = call.arguments.texts().rfind(|path| self.is_own_path(path, false)) {
            self.report("format-own-volume", image);
        }
    }

    fn link_key(&mut self, path: &str) -> Key {
        Key::Made(format!("link {}", self.resolve(path)))
    }
}
