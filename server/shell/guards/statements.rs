//! The guards of sequences, `&&` lists, pipelines and functions.

use std::fmt::Write;

use super::{NOTHING, Weaver, computing, functions, quietly};
use crate::syntax::{self, Kind, Statement, Test};

/// Counts a subshell as the step's own, as a substitution is not.
const DEEPER: &str = "__mdstep_depth=${__mdstep_depth-0}+1";

/// Where a statement stands.
#[derive(Clone, Copy)]
pub struct Context {
    /// The site that holds it; 0 at the top level. `None` in a function or a subshell, where the caller is named.
    site: Option<usize>,
    /// Its status is read by what follows.
    is_read: bool,
    /// It is in an early stage of a pipeline, where a question may be answered with "no".
    may_ask: bool,
}

impl Context {
    pub fn top(is_read: bool) -> Self {
        Self { site: Some(0), is_read, may_ask: false }
    }

    fn unnamed(self) -> Self {
        Self { site: None, ..self }
    }

    fn unread(self) -> Self {
        Self { is_read: false, ..self }
    }
}

impl Weaver<'_> {
    /// Guards one statement of a sequence.
    pub(super) fn member(&mut self, sequence: &[Statement], index: usize, context: Context) {
        let (statement, rest) = (&sequence[index], &sequence[index + 1..]);
        if statement.tested.is_some() {
            return;
        }
        let is_read = rest.first().map_or(context.is_read, |next| next.reads_status(self.source));
        let context = Context { is_read, ..context };
        match &statement.kind {
            Kind::Function { name, body } => self.function(statement, name, body),
            _ if statement.background => self.in_subshell(statement, context.unread()),
            _ => self.named(statement, rest, context, |weaver, context| weaver.statement(statement, context)),
        }
    }

    fn sequence(&mut self, sequence: &[Statement], context: Context) {
        (0..sequence.len()).for_each(|index| self.member(sequence, index, context));
    }

    /// Has the statement note that it runs. `rest` is what its failure leaves undone.
    fn named(
        &mut self,
        statement: &Statement,
        rest: &[Statement],
        context: Context,
        inside: impl FnOnce(&mut Self, Context),
    ) {
        let Some(parent) = context.site else { return inside(self, context) };
        let site = self.sites.add(statement, rest, parent);
        let context = Context { site: Some(site), ..context };
        self.group(statement, &computing(&format!("__mdstep_at={site}")), |weaver| inside(weaver, context));
    }

    fn statement(&mut self, statement: &Statement, context: Context) {
        let is_block = match &statement.kind {
            Kind::Sequence(_) => statement.links().is_none(),
            other => matches!(other, Kind::Branches { .. } | Kind::For { .. }),
        };
        let is_answer =
            context.may_ask && statement.command().is_some() && !self.answers(statement).is_empty();
        // Without a real `set -e`, bash does not take what follows `!` as tested.
        if statement.negated || is_answer || (context.is_read && !is_block) {
            return self.group(statement, "", |weaver| {
                weaver.command(statement);
                weaver.insert(statement.span.end, format!(" && {NOTHING}"));
            });
        }
        if !self.escapes_the_trap(statement) {
            return self.parts(statement, context);
        }
        let give = quietly(r#""${__mdstep_give-sh}" -c "exit $?" "$_""#);
        self.group(statement, "", |weaver| {
            weaver.parts(statement, context);
            weaver.insert(statement.span.end, format!("; {give}"));
        });
    }

    /// Older versions of bash run no trap when the redirection of a compound command fails.
    fn escapes_the_trap(&self, statement: &Statement) -> bool {
        match &statement.kind {
            Kind::Command(_) => false,
            Kind::Expansion(_) | Kind::Subshell(_) | Kind::Pipeline(_) if self.is_old_bash => true,
            _ => !statement.redirects.is_empty() && self.answers(statement).is_empty(),
        }
    }

    fn parts(&mut self, statement: &Statement, context: Context) {
        match &statement.kind {
            Kind::Command(_) => self.command(statement),
            Kind::Pipeline(stages) => self.group(statement, "", |weaver| {
                let arguments = weaver.stages(statement, stages, context);
                weaver.settle(statement, Some(arguments));
            }),
            Kind::Sequence(links) if statement.links().is_some() => self.list(statement, links, context),
            Kind::Sequence(body) => self.sequence(body, context),
            Kind::Subshell(_) => self.in_subshell(statement, context),
            Kind::For { body, .. } => self.sequence(body, context.unread()),
            Kind::Branches { arms, .. } => {
                let text = &self.source[statement.span.clone()];
                let repeats = ["while", "until", "for"].iter().any(|word| text.starts_with(word));
                let context = if repeats { context.unread() } else { context };
                arms.iter().for_each(|arm| self.sequence(arm, context));
            }
            Kind::Function { name, body } => self.function(statement, name, body),
            Kind::Expansion(_) => {}
        }
    }

    /// Guards a statement for which bash forks, if there is more to it than one program.
    fn in_subshell(&mut self, statement: &Statement, context: Context) {
        let context = context.unnamed();
        match &statement.kind {
            Kind::Subshell(body) if !self.source[statement.span.clone()].starts_with("coproc") => {
                self.is_certain &= self.stands_alone(statement);
                self.sequence(body, context);
                self.insert(statement.span.end, computing(DEEPER));
            }
            Kind::Command(_) if !self.runs_own_code(statement) => {}
            Kind::Subshell(_) | Kind::Pipeline(_) | Kind::Expansion(_) => {}
            _ => self.group(statement, &computing(DEEPER), |weaver| weaver.parts(statement, context)),
        }
    }

    /// Guards each stage, and returns the arguments with which the driver judges their statuses.
    fn stages(&mut self, pipeline: &Statement, stages: &[Statement], context: Context) -> String {
        let site = context.site.unwrap_or_default();
        if site > 0 {
            self.sites.add_stages(stages, site);
        }
        if pipeline.tested.is_none() {
            for (index, stage) in stages.iter().enumerate() {
                let may_ask = index + 1 < stages.len() && stage.command().is_none();
                self.in_subshell(stage, Context { may_ask, ..context.unread() });
            }
        }
        if let Some(last) = stages.last() {
            self.silence_pager(last);
        }
        format!("{site} {}", self.innocent_statuses(pipeline))
    }

    /// `,STAGE=STATUS,` for each status that is no failure.
    fn innocent_statuses(&self, statement: &Statement) -> String {
        let mut innocent = ",".to_owned();
        let stages = if let Kind::Pipeline(stages) = &statement.kind { stages.as_slice() } else { &[] };
        for (index, stage) in stages.iter().enumerate() {
            let broken_pipe = syntax::broken_pipe_status(stage, &stages[index + 1..]);
            for status in self.answers(stage).into_iter().chain(broken_pipe) {
                let _ = write!(innocent, "{index}={status},");
            }
        }
        for status in self.answers(statement) {
            let _ = write!(innocent, "all={status},");
        }
        innocent
    }

    fn list(&mut self, list: &Statement, links: &[Statement], context: Context) {
        if self.source[list.span.clone()].contains("PIPESTATUS") {
            return;
        }
        self.group(list, "", |weaver| {
            for (index, link) in links.iter().enumerate() {
                weaver.named(link, &links[index + 1..], context, |weaver, context| match link.tested {
                    Some(Test::BeforeAnd) => weaver.link(link, context),
                    _ => weaver.statement(link, Context { may_ask: false, ..context }),
                });
            }
            weaver.settle(list, None);
        });
    }

    /// Notes the failure of a command whose status goes to `&&`, or to an assignment.
    fn link(&mut self, link: &Statement, context: Context) {
        self.group(link, "", |weaver| {
            let arguments = match &link.kind {
                Kind::Pipeline(stages) if !link.negated => {
                    format!("{} \"${{PIPESTATUS[@]}}\"", weaver.stages(link, stages, context))
                }
                _ => {
                    weaver.command(link);
                    format!("0 {}", weaver.innocent_statuses(link))
                }
            };
            let note = quietly(&format!(r#""${{__mdstep_link-sh}}" -c "exit $?" {arguments} "$_""#));
            weaver.insert(link.span.end, format!("; {note}"));
        });
    }

    /// `NAME=$(a | b)` fails if `a` does.
    pub(super) fn assigned_pipeline(&mut self, body: &[Statement]) {
        if let Some(last) =
            body.last().filter(|last| matches!(last.kind, Kind::Pipeline(_)) && !last.background)
        {
            // Between backticks, a guard's own quoting would be read once more.
            if !self.source[last.span.end..].trim_start().starts_with('`') {
                self.link(last, Context::top(false).unnamed());
            }
        }
    }

    /// Raises what a guard found, and otherwise leaves the status as it was.
    fn settle(&mut self, statement: &Statement, stages: Option<String>) {
        let (saving, arguments) = match stages {
            Some(arguments) => (r#" __mdstep_stages=("${PIPESTATUS[@]}")"#, arguments),
            None => ("", String::new()),
        };
        let commands = format!(
            r#"__mdstep_result=$? __mdstep_word=$_{saving}; "${{__mdstep_settle-:}}" {arguments}; "${{__mdstep_give-sh}}" -c "exit $__mdstep_result" "$__mdstep_word" && case 1 in esac"#
        );
        self.insert(statement.span.end, format!("; {}", quietly(&commands)));
    }

    fn function(&mut self, definition: &Statement, name: &str, body: &Statement) {
        if functions::is_marked_as_loaded(&self.source[..definition.span.start]) {
            return;
        }
        self.defined.push((name.to_owned(), definition.span.clone()));
        let (edits, context) = (self.edits.len(), Context::top(false).unnamed());
        match &body.kind {
            Kind::Subshell(_) => self.in_subshell(body, context),
            _ => self.parts(body, context),
        }
        if self.edits.len() > edits {
            self.is_certain &= self.stands_alone(definition);
            let number = self.setting.functions.remember(&self.source[definition.span.clone()]);
            self.insert(definition.span.end, computing(&number.to_string()));
        }
    }

    fn answers(&self, statement: &Statement) -> Vec<u8> {
        let function = |name: &str| match self.defined.iter().rfind(|(defined, _)| defined == name) {
            Some((_, span)) => Some(self.source[span.clone()].to_owned()),
            None => self.setting.state.functions.get(name).cloned(),
        };
        syntax::answers(statement, self.source, &function)
    }

    fn runs_own_code(&self, statement: &Statement) -> bool {
        let name =
            statement.command().and_then(|command| command.words.first()?.literal()).unwrap_or_default();
        name == "eval"
            || self.setting.functions.is_own(&name)
            || self.defined.iter().any(|(defined, _)| *defined == name)
    }
}
