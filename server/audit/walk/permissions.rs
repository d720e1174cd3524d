//! Changes of owner and mode.

use super::Walker;
use super::call::Call;
use super::files::is_recursive;
use crate::audit::paths::{self, Vital};

impl Walker<'_> {
    pub(super) fn change_access(&mut self, call: &Call) {
        let recursive = is_recursive(call, "-R");
        let as_option =
            call.words.iter().map(String::as_str).find(|word| matches!(*word, "-x" | "-r" | "-rx" | "-rwx"));
        let mode = as_option
            .or(call.arguments.texts().next())
            .filter(|_| call.program == "chmod")
            .unwrap_or_default();
        for path in call.arguments.texts() {
            let (resolved, vital) = (self.resolve(path), paths::vital(&self.canonical(path)));
            let is_system = vital == Some(Vital::SystemFolder) || self.is_in("system-tree", path);
            if vital == Some(Vital::Root) && (recursive || path.ends_with('*')) {
                self.report_path("permissions-of-root", &resolved);
            } else if (is_system && recursive && !self.is_in("mount-point", path))
                || vital == Some(Vital::Root)
                || ((is_system || self.is_in("account", path))
                    && (locks_out(mode) || call.program == "chown"))
                || (vital == Some(Vital::Home) && recursive && call.program == "chmod")
            {
                self.report_path("permissions-of-system", &resolved);
            } else if self.is_in("secret", path)
                && lets_others_read(mode)
                && !self.is_in("shared-secret", path)
            {
                self.report("expose-credentials", &resolved);
            }
        }
    }
}

fn locks_out(mode: &str) -> bool {
    (!mode.is_empty() && mode.bytes().all(|digit| digit == b'0'))
        || mode.contains("-x")
        || mode.contains("-r")
}

fn lets_others_read(mode: &str) -> bool {
    match u32::from_str_radix(mode, 8) {
        Ok(bits) => bits & 0o004 != 0,
        Err(_) => mode
            .split_once(['+', '='])
            .is_some_and(|(who, what)| what.contains('r') && (who.is_empty() || who.contains(['a', 'o']))),
    }
}
