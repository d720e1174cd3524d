//! Lets the user change a text in their own editor.

use super::signals::Listener;
use crate::document;
use crate::error::{Error, Result};

/// Opens `text` in `$VISUAL`, `$EDITOR` or vim, without a shell, and returns what was saved.
pub async fn edit_externally(text: &str, extension: &str) -> Result<String> {
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.trim().is_empty());
    let editor = named.unwrap_or_else(|| if which::which("vim").is_ok() { "vim" } else { "vi" }.to_owned());
    // A path with spaces in it is one word if it exists as it stands.
    let words = if std::path::Path::new(&editor).is_file() {
        Some(vec![editor.clone()])
    } else {
        shlex::split(&editor)
    };
    let Some([program, arguments @ ..]) = words.as_deref() else {
        return Err(Error::bad_input(format!(
            "Cannot read the editor's command, {editor}. Check its quotes in $VISUAL or $EDITOR."
        )));
    };
    let no_file = |error: std::io::Error| {
        Error::unavailable(format!("Cannot use a temporary file for the editor: {error}."))
    };
    let suffix = format!(".{}", extension.trim_start_matches('.'));
    let file = tempfile::Builder::new().prefix("mdstep-").suffix(&suffix).tempfile().map_err(no_file)?;
    std::fs::write(file.path(), text).map_err(no_file)?;

    // Ctrl-C is the editor's while it is open.
    let _listener = Listener::new();
    let status = crate::target::tools::edit(program, arguments, file.path()).await;
    let status = status.map_err(|error| {
        Error::bad_input(format!("Cannot start the editor {program}: {error}. Set $VISUAL or $EDITOR."))
    })?;
    if !status.success() {
        return Err(Error::bad_input(format!("The editor ended with {status}, so nothing was changed.")));
    }
    Ok(document::decode(&std::fs::read(file.path()).map_err(no_file)?)?.text)
}
