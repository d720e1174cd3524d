//! Where a statement starts and ends. The parser's own spans leave out brackets, and often take in the next token.

use shuck_ast as ast;

use super::lower::Lowering;
use super::tree::{Kind, Statement};
use crate::text::Span;

impl Lowering<'_> {
    /// `kind` is the statement's, already lowered.
    pub(super) fn extent(&self, statement: &ast::Stmt, kind: &Kind) -> Span {
        let whole = self.local(statement.span);
        let trimmed = self.source[whole.clone()].trim_end().trim_end_matches([';', '&']).trim_end();
        let own = self.own_extent(statement, kind).unwrap_or(whole.start..whole.start + trimmed.len());
        let redirects = statement.redirects.iter().map(|redirect| self.local(redirect.span));
        let start = redirects.clone().map(|span| span.start).fold(own.start.min(whole.start), usize::min);
        self.absolute(start..redirects.map(|span| span.end).fold(own.end, usize::max).max(start))
    }

    /// Without `!` and redirections.
    fn own_extent(&self, statement: &ast::Stmt, kind: &Kind) -> Option<Span> {
        let start = self.local(statement.span).start;
        match (kind, &statement.command) {
            (Kind::Command(command), _) => {
                let values = command.assignments.iter().map(|assignment| &assignment.value);
                let spans = values.chain(&command.words).map(|word| self.relative(&word.span));
                Some(spans.fold(start..start, |all, span| all.start.min(span.start)..all.end.max(span.end)))
            }
            (Kind::Pipeline(body) | Kind::Sequence(body), ast::Command::Binary(_)) => self.across(body),
            (Kind::Branches { head, arms }, ast::Command::Binary(_)) => {
                Some(self.across(head)?.start..self.across(arms.last()?)?.end)
            }
            (Kind::Function { body, .. }, _) => Some(start..self.relative(&body.span).end),
            (_, ast::Command::Builtin(builtin)) => Some(self.builtin(builtin)),
            (_, ast::Command::Compound(compound)) => self.compound_extent(compound, kind, start),
            _ => None,
        }
    }

    fn builtin(&self, builtin: &ast::BuiltinCommand) -> Span {
        let (name, span, operand, extra) = match builtin {
            ast::BuiltinCommand::Break(it) => ("break", it.span, &it.depth, &it.extra_args),
            ast::BuiltinCommand::Continue(it) => ("continue", it.span, &it.depth, &it.extra_args),
            ast::BuiltinCommand::Return(it) => ("return", it.span, &it.code, &it.extra_args),
            ast::BuiltinCommand::Exit(it) => ("exit", it.span, &it.code, &it.extra_args),
        };
        let span = self.local(span);
        let name_end =
            self.source[span.clone()].find(name).map_or(span.end, |at| span.start + at + name.len());
        span.start..extra.last().or(operand.as_ref()).map_or(name_end, |word| self.local(word.span).end)
    }

    fn compound_extent(&self, compound: &ast::CompoundCommand, kind: &Kind, start: usize) -> Option<Span> {
        use ast::CompoundCommand as C;
        let closer = match (compound, kind) {
            (C::Subshell(_), Kind::Subshell(body)) => {
                let inside = self.across(body)?;
                return Some(self.opener_before(inside.start, '(')?..self.parenthesis_after(inside.end)?);
            }
            (C::BraceGroup(group), Kind::Sequence(body)) => {
                let end = self.local(group.span).end;
                let start = self.opener_before(self.across(body)?.start, '{')?;
                return self.source[end..].starts_with('}').then_some(start..end + 1);
            }
            (C::Time(_) | C::Coproc(_), Kind::Sequence(body) | Kind::Subshell(body)) => {
                return Some(start..self.across(body)?.end);
            }
            (C::If(command), _) => match &command.syntax {
                ast::IfSyntax::ThenFi { fi_span, .. } => *fi_span,
                _ => return None,
            },
            (C::For(command), _) => match &command.syntax {
                ast::ForSyntax::InDoDone { done_span, .. } => *done_span,
                _ => return None,
            },
            (C::While(command), _) => command.done_span?,
            (C::Until(command), _) => command.done_span?,
            (C::ArithmeticFor(command), _) => command.done_span?,
            (C::Select(command), _) => command.done_span,
            (C::Case(command), _) => command.esac_span,
            (C::Arithmetic(command), _) => command.span,
            (C::Conditional(command), _) => command.span,
            _ => return None,
        };
        Some(start..self.local(closer).end)
    }

    /// Only blanks and comments can stand between a bracket and the first statement inside it.
    fn opener_before(&self, first: usize, opener: char) -> Option<usize> {
        let mut before = self.source.get(..first)?;
        let mut is_first_line = true;
        loop {
            let line_start = before.rfind('\n').map_or(0, |at| at + 1);
            let line = &before[line_start..];
            let code = if is_first_line { line } else { line.strip_suffix('\\').unwrap_or(line) }.trim();
            if !code.is_empty() && !code.starts_with('#') {
                let is_last = |&(at, _): &(usize, &str)| {
                    let rest = line[at + 1..].trim_start();
                    rest.is_empty() || (!is_first_line && (rest == "\\" || rest.starts_with('#')))
                };
                return line.match_indices(opener).find(is_last).map(|(at, _)| line_start + at);
            }
            (before, is_first_line) = (&before[..line_start.checked_sub(1)?], false);
        }
    }

    /// The end of the `)` that follows a subshell's last statement.
    fn parenthesis_after(&self, mut at: usize) -> Option<usize> {
        loop {
            let rest = self.source.get(at..)?;
            at += match rest.chars().next()? {
                ')' => return Some(at + 1),
                '#' => rest.find('\n')?,
                '\n' if self.heredocs_end > at => {
                    self.heredocs_end - at + self.source.get(self.heredocs_end..)?.find('\n')?
                }
                ' ' | '\t' | '\n' | ';' | '&' | '\\' => 1,
                _ => return None,
            };
        }
    }

    fn across(&self, statements: &[Statement]) -> Option<Span> {
        Some(self.relative(&(statements.first()?.span.start..statements.last()?.span.end)))
    }

    fn relative(&self, span: &Span) -> Span {
        span.start.saturating_sub(self.offset)..span.end.saturating_sub(self.offset)
    }
}
