//! Adds guards to a step's text, so that it stops at every failure and the failure can be named.
//!
//! A guard changes neither what runs nor `$?`, `$_` or `PIPESTATUS`, and prints nothing under `set -x`.
//! `bash/driver/failure.bash` has their other half.

mod commands;
mod functions;
mod sites;
mod statements;

pub use functions::Functions;
pub use sites::Sites;

use crate::syntax::{self, Kind, Script, ShellState, Statement};
use crate::text::{Edit, Span, shell_quote};

/// Succeeds, and leaves `$_` and `PIPESTATUS` alone. After `&&`, it makes bash take what is before as tested.
const NOTHING: &str = "{ case 1 in esac; } 2>/dev/null";

/// What the guards depend on, besides the script.
pub struct Setting<'a> {
    pub state: &'a ShellState,
    pub functions: &'a mut Functions,
    /// `set -v` may be on.
    pub verbose: bool,
    /// Nobody can leave a pager.
    pub unattended: bool,
    /// The next step reads the status of this one's last command.
    pub status_is_read: bool,
}

pub struct Guarded {
    /// Cut after each statement that may change how later ones are parsed.
    pub pieces: Vec<String>,
    pub sites: Sites,
    /// The names of the functions that it defines.
    pub functions: Vec<String>,
    pub sets_verbose: bool,
}

/// `None` if the script's shape is not certain. It is then left to bash's own `set -e`.
pub fn guard(script: &Script, source: &str, setting: Setting<'_>) -> Option<Guarded> {
    if !script.gaps.is_empty() {
        return None;
    }
    let is_old_bash = setting.state.value("BASH_VERSION").is_some_and(|version| version.starts_with("3."));
    let mut weaver = Weaver {
        source,
        is_old_bash,
        edits: Vec::new(),
        cuts: Vec::new(),
        sites: Sites::default(),
        defined: Vec::new(),
        is_certain: true,
        sets_verbose: false,
        setting,
    };
    weaver.top_level(&script.statements);
    weaver.point_at_the_guide(script);
    weaver.finish()
}

/// A script as a new shell would be given it, or `None` if it would get no guards.
pub fn with_guards(source: &str) -> Option<String> {
    let (state, functions) = (&ShellState::default(), &mut Functions::default());
    let setting = Setting { state, functions, verbose: false, unattended: false, status_is_read: false };
    Some(guard(&syntax::parse(source), source, setting)?.pieces.concat())
}

struct Weaver<'a> {
    source: &'a str,
    setting: Setting<'a>,
    /// Bash 3.2 runs the ERR trap only for simple commands.
    is_old_bash: bool,
    /// Those at one offset apply in this order.
    edits: Vec<Edit>,
    cuts: Vec<usize>,
    sites: Sites,
    defined: Vec<(String, Span)>,
    is_certain: bool,
    sets_verbose: bool,
}

impl Weaver<'_> {
    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.edits.push(Edit { span: at..at, text: text.into() });
    }

    /// Makes one command of a statement and what `inside` adds to it; `after` follows that.
    fn group(&mut self, statement: &Statement, after: &str, inside: impl FnOnce(&mut Self)) {
        self.is_certain &= self.stands_alone(statement);
        self.insert(statement.span.start, "{ ");
        inside(self);
        self.insert(statement.span.end, format!("; }}{after}"));
    }

    /// Whether it starts and ends where a command can. Text added elsewhere would change the command.
    fn stands_alone(&self, statement: &Statement) -> bool {
        let span = &statement.span;
        let text = self.source.get(span.clone()).unwrap_or_default().trim_start_matches(['!', ' ']);
        let has_its_bracket = match &statement.kind {
            Kind::Subshell(_) => text.starts_with('(') || text.starts_with("coproc"),
            Kind::Sequence(_) => {
                statement.links().is_some() || text.starts_with('{') || text.starts_with("time")
            }
            _ => true,
        };
        let (Some(before), Some(after)) = (self.source.get(..span.start), self.source.get(span.end..)) else {
            return false;
        };
        let (mut before, mut after) =
            (before.trim_end_matches([' ', '\t']), after.trim_start_matches([' ', '\t']));
        while let Some(rest) = after.strip_prefix("\\\n") {
            after = rest.trim_start_matches([' ', '\t']);
        }
        while let Some(rest) = before.strip_suffix("\\\n") {
            before = rest.trim_end_matches([' ', '\t']);
        }
        let follows_opener = before.is_empty()
            || before.ends_with(['\n', ';', '&', '|', '(', ')', '{', '`'])
            || ["then", "else", "do", "time", "-p", "!"].iter().any(|word| before.ends_with(word));
        let meets_closer = after.is_empty()
            || after.starts_with(['\n', ';', '|', ')', '}', '#', '`'])
            || (after.starts_with('&') && !after.starts_with("&>"))
            || ["fi", "done", "else", "elif", "esac"].iter().any(|word| after.starts_with(word));
        has_its_bracket && follows_opener && meets_closer && !span.is_empty()
    }

    fn top_level(&mut self, statements: &[Statement]) {
        let is_verbose = self.setting.verbose || statements.iter().any(commands::may_set_verbose);
        let mut shown_to = 0;
        for (index, statement) in statements.iter().enumerate() {
            let next = statements.get(index + 1);
            let line_end = next.map_or(Some(self.source.len()), |next| self.line_break(statement, next));
            if is_verbose && shown_to <= statement.span.start {
                let pairs = statements[index..].windows(2);
                let end = pairs.filter_map(|pair| self.line_break(&pair[0], &pair[1])).next();
                let end = end.unwrap_or(self.source.len());
                let text = shell_quote(self.source[shown_to..end].trim_end_matches('\n'));
                let echo = format!("\\__mdstep_echo \"$?\" {text} \"$_\" && {NOTHING}");
                self.insert(statement.span.start, format!("{}; ", quietly(&echo)));
                shown_to = end;
            }
            self.member(statements, index, statements::Context::top(self.setting.status_is_read));
            if next.is_some() && commands::changes_parsing(statement) {
                self.cuts.extend(line_end);
            }
        }
    }

    /// The start of the line of `next`, if that is not also the line of `statement`.
    fn line_break(&self, statement: &Statement, next: &Statement) -> Option<usize> {
        let between = self.source.get(statement.span.end..next.span.start)?;
        let at = between.rfind('\n').filter(|&at| !between[..at].ends_with('\\'))?;
        Some(statement.span.end + at + 1)
    }

    fn finish(mut self) -> Option<Guarded> {
        // This carries the cuts that no other edit follows.
        self.insert(self.source.len(), "");
        self.edits.sort_by_key(|edit| edit.span.start);
        let (mut pieces, mut piece, mut copied) = (Vec::new(), String::new(), 0);
        let mut cuts = self.cuts.into_iter().peekable();
        for edit in self.edits {
            while let Some(cut) = cuts.next_if(|&cut| cut <= edit.span.start) {
                pieces.push(std::mem::take(&mut piece) + self.source.get(copied..cut)?);
                copied = cut;
            }
            piece += self.source.get(copied..edit.span.start)?;
            piece += &edit.text;
            copied = edit.span.end;
        }
        pieces.push(piece + self.source.get(copied..)?);
        let functions = self.defined.into_iter().map(|(name, _)| name).collect();
        self.is_certain.then_some(Guarded {
            pieces,
            sites: self.sites,
            functions,
            sets_verbose: self.sets_verbose,
        })
    }
}

/// Hides commands from `set -x`.
fn quietly(commands: &str) -> String {
    format!("{{ {commands}; }} 2>/dev/null")
}

/// A redirection that does nothing but evaluate arithmetic. No command could do so without changing `$?`.
fn computing(expression: &str) -> String {
    format!(" 254>&\"${{__mdstep[{expression}]:--}}\"")
}
