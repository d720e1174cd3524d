//! What a proposal's text is for, and the bash that carries out a text which is not bash itself.

use crate::audit::Subject;
use crate::document::Client;
use crate::syntax;
use crate::text::{self, Edit, leading_name, shell_quote};

const WRITE_FILE: &str = include_str!("scripts/write-file.bash");
const TELL_CLIENT: &str = include_str!("scripts/tell-client.bash");

/// The variable in which a file step leaves a sentence on what it did.
pub const FILE_NOTE: &str = "MDSTEP_FILE_NOTE";
/// The status of a file step that found a different file, and left it alone.
pub const FILE_DIFFERS: i32 = 3;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Deed {
    /// It runs, in bash or in the placement's interpreter.
    #[default]
    Script,
    /// It is a file's contents. In `path`, only a leading `~` and `$NAME` are expanded.
    File { path: String, mode: FileMode, as_root: bool },
    /// It is statements for the client that `command` opens, which stays open for the next.
    Statements { client: Client, command: String, stage: ClientStage },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileMode {
    /// Leaves a different file as it is.
    Create,
    /// Keeps a copy of a different file.
    Replace,
    /// Adds nothing if the file has those lines already.
    Append,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientStage {
    /// The text is the command itself, which opens the client afresh.
    Open,
    /// Opens it if need be.
    Use,
    /// Fails unless it is open, since earlier statements began a transaction or chose a database.
    Continue,
    Close,
}

impl Deed {
    pub(super) fn subject(&self, interpreter: Option<&str>) -> Subject {
        match self {
            Self::Script | Self::Statements { stage: ClientStage::Open, .. } => {
                Subject::Script { interpreter: interpreter.map(str::to_owned) }
            }
            Self::File { path, mode, as_root } => {
                Subject::File { path: path.clone(), append: *mode == FileMode::Append, as_root: *as_root }
            }
            Self::Statements { command, .. } => Subject::Statements { client: command.clone() },
        }
    }

    /// The same for the same text and deed, so a hash of it covers both.
    pub(super) fn script(&self, text: &str) -> String {
        match self {
            Self::Script => text.to_owned(),
            Self::File { path, mode, as_root } => write_file(text, path, *mode, *as_root),
            Self::Statements { client, command, stage } => tell_client(text, *client, command, *stage),
        }
    }
}

/// The contents go through a pipe, so that they are in no process's arguments.
fn write_file(contents: &str, path: &str, mode: FileMode, as_root: bool) -> String {
    let mode = match mode {
        FileMode::Create => "create",
        FileMode::Replace => "replace",
        FileMode::Append => "append",
    };
    let sudo = if as_root { "$( ((EUID == 0)) || \\builtin echo sudo) " } else { "" };
    format!(
        "{FILE_NOTE}=$({sudo}\"$BASH\" -c {} mdstep {mode} {} < <(\\builtin printf %s {}))\n",
        shell_quote(WRITE_FILE),
        path_word(path),
        shell_quote(contents)
    )
}

/// A variable that is not set fails the step, rather than make another path.
fn path_word(path: &str) -> String {
    let (mut word, mut rest) =
        path.strip_prefix("~/").map_or((String::new(), path), |rest| ("~/".to_owned(), rest));
    while let Some((before, after)) = rest.split_once('$') {
        let braced = after
            .strip_prefix('{')
            .and_then(|inside| inside.split_once('}'))
            .filter(|(name, _)| text::is_variable_name(name));
        let (name, after) = braced.unwrap_or_else(|| after.split_at(leading_name(after).len()));
        let variable = if text::is_variable_name(name) {
            format!("\"${{{name}:?it is not set, so the file has no path}}\"")
        } else {
            format!("\\${name}")
        };
        word += &format!("{}{variable}", shell_quote(before));
        rest = after;
    }
    word + &shell_quote(rest)
}

fn tell_client(text: &str, client: Client, command: &str, stage: ClientStage) -> String {
    let (command, statements) = match stage {
        ClientStage::Open => (text, ""),
        ClientStage::Use | ClientStage::Continue => (command, text),
        ClientStage::Close => (command, ""),
    };
    let stage = match stage {
        ClientStage::Open => "open",
        ClientStage::Use => "use",
        ClientStage::Continue => "continue",
        ClientStage::Close => "close",
    };
    // Each has its own way to stop at an error, and to print the line that ends a block.
    let (flags, opening, closing) = match client {
        Client::Postgres => ("", "\\set ON_ERROR_STOP on\n", "\\echo mdstep-block-done\n"),
        Client::Sqlite => ("", ".bail on\n", ".print mdstep-block-done\n"),
        Client::Mysql => {
            (" --unbuffered --skip-force", "", "SELECT 'mdstep-block-done' AS 'mdstep-block-heading';\n")
        }
        // One line answers each command, so no line need end a block.
        Client::Redis => (" --csv", "", ""),
        // The gate refuses it.
        Client::Mongo => ("", "", ""),
    };
    let statements = if client.speaks_sql() { terminated(statements) } else { statements.to_owned() };
    let command = without_terminal(command, flags);
    let words = [stage, &command, opening, &statements, closing].map(shell_quote);
    format!("\\builtin eval {}\n__mdstep_tell_client {}\n", shell_quote(TELL_CLIENT), words.join(" "))
}

/// A last statement with no semicolon would wait for the next block.
fn terminated(statements: &str) -> String {
    let last = statements
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty() && !line.starts_with("--"))
        .unwrap_or(";");
    let code = last.split(" -- ").next().unwrap_or(last).trim_end();
    let is_ended = code.ends_with(';') || code.ends_with("\\G") || code.starts_with(['\\', '.']);
    if is_ended { statements.to_owned() } else { format!("{statements};\n") }
}

/// The client reads from a pipe, which `docker exec -it` would refuse.
fn without_terminal(command: &str, flags: &str) -> String {
    let script = syntax::parse(command);
    let Some((_, opener)) = script.commands().into_iter().find(|(_, opener)| !opener.words.is_empty()) else {
        return command.to_owned();
    };
    let is_exec = opener.words.iter().any(|word| word.literal().as_deref() == Some("exec"));
    let terminals = opener
        .words
        .iter()
        .filter(|word| is_exec && matches!(word.literal().as_deref(), Some("-it" | "-ti")));
    let mut edits: Vec<Edit> =
        terminals.map(|word| Edit { span: word.span.clone(), text: "-i".to_owned() }).collect();
    edits.extend(
        opener.words.last().map(|last| Edit { span: last.span.end..last.span.end, text: flags.to_owned() }),
    );
    text::apply(command, &edits).trim_end().to_owned()
}
