//! Stand-ins for text that only running would reveal.
//!
//! Each is spelled as a shell variable, so it keeps its meaning when it is pasted into a nested script and
//! parsed again. A variable whose value is not known stands for itself, as `${NAME}`.

pub const UNKNOWN: &str = "${_}";
pub const DOWNLOADED: &str = "${_downloaded}";
pub const DECODED: &str = "${_decoded}";
pub const SECRET: &str = "${_secret}";
/// The name that `mktemp` chose.
pub const SCRATCH: &str = "${_scratch}";
/// `$!`, the shell's own last job, spelled as `kill` would take it.
pub const OWN_JOB: &str = "%";
pub const MAX_SHOWN_CHARACTERS: usize = 120;

const ORIGINS: [&str; 3] = [DOWNLOADED, DECODED, SECRET];

pub fn is_known(text: &str) -> bool {
    !text.contains("${")
}

/// Whether the word may expand to an option, as `*` does beside a file named `-o`.
pub fn may_be_option(word: &str) -> bool {
    !is_known(word) || word.starts_with(['*', '?', '['])
}

pub fn may_be_several(word: &str) -> bool {
    !is_known(word) || word.contains(['*', '?', '['])
}

pub fn has_origin(text: &str) -> bool {
    ORIGINS.iter().any(|origin| text.contains(origin))
}

/// Unknown text that was computed from `sources`, and so comes from wherever they do.
pub fn derived<T: AsRef<str>>(sources: &[T]) -> String {
    let is_present = |origin: &&str| sources.iter().any(|source| source.as_ref().contains(origin));
    let origins: String = ORIGINS.into_iter().filter(is_present).collect();
    if origins.is_empty() { UNKNOWN.to_owned() } else { origins }
}

/// What `text` becomes if every variable that may be empty is, with the first of them.
pub fn when_empty(text: &str) -> Option<(String, &str)> {
    let mut pieces = text.split("${");
    let mut rest = pieces.next()?.to_owned();
    let mut first = None;
    for piece in pieces {
        let (name, after) = piece.split_once('}')?;
        let is_output = name.starts_with('_');
        if name.ends_with(":?") || (is_output && !rest.is_empty()) {
            return None;
        }
        first.get_or_insert(if is_output { "(…)" } else { name });
        rest.push_str(after);
    }
    Some((rest, first?))
}

/// `text` as a message shows it.
pub fn shown(text: &str) -> String {
    let mut shown: String = text.chars().take(MAX_SHOWN_CHARACTERS).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    if !is_known(&shown) {
        for stand_in in [UNKNOWN, DOWNLOADED, DECODED, SECRET, SCRATCH] {
            shown = shown.replace(stand_in, "…");
        }
        shown = shown.replace(":?}", "}");
    }
    crate::text::visible(&shown.replace(['\n', '\t'], " ")).into_owned()
}
