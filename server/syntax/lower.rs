//! Turns shuck's tree into ours. Only its structure and spans are trusted; words are read from the source.

use shuck_ast as ast;

use super::heredoc;
use super::parse::{self, MAX_NESTING};
use super::tree::{
    Assignment, Command, Gap, GapKind, Kind, Part, Redirect, RedirectKind, Statement, SubstitutionKind, Test,
    Word,
};
use super::word::{Quoting, Scanner};
use crate::text::Span;

pub(super) struct Lowering<'a> {
    pub source: &'a str,
    pub offset: usize,
    pub depth: usize,
    pub gaps: &'a mut Vec<Gap>,
    /// Where the end word of the last here-document so far starts.
    pub heredocs_end: usize,
}

impl Lowering<'_> {
    pub fn sequence(&mut self, sequence: &ast::StmtSeq) -> Vec<Statement> {
        sequence.stmts.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Statement {
        let whole = self.local(statement.span);
        self.depth += 1;
        let kind = if self.depth > MAX_NESTING {
            self.gap(GapKind::TooComplex, whole)
        } else {
            self.kind(statement)
        };
        self.depth -= 1;
        let redirects = statement.redirects.iter().map(|redirect| self.redirect(redirect)).collect();
        let background = matches!(statement.terminator, Some(ast::StmtTerminator::Background(_)));
        let span = self.extent(statement, &kind);
        Statement { kind, redirects, background, negated: statement.negated, tested: None, span }
    }

    fn kind(&mut self, statement: &ast::Stmt) -> Kind {
        match &statement.command {
            ast::Command::Simple(simple) => {
                let name = Some(&simple.name).filter(|name| !self.local(name.span).is_empty());
                Kind::Command(Command {
                    assignments: simple.assignments.iter().map(|each| self.assignment(each)).collect(),
                    words: name.into_iter().chain(&simple.args).map(|word| self.word(word)).collect(),
                })
            }
            ast::Command::Decl(declaration) => Kind::Command(self.declaration(declaration)),
            ast::Command::Builtin(builtin) => self.expansion(match builtin {
                ast::BuiltinCommand::Break(command) => command.span,
                ast::BuiltinCommand::Continue(command) => command.span,
                ast::BuiltinCommand::Return(command) => command.span,
                ast::BuiltinCommand::Exit(command) => command.span,
            }),
            ast::Command::Binary(binary) => self.chain(binary),
            ast::Command::Compound(compound) => self.compound(compound, statement.span),
            ast::Command::Function(function) => {
                let name = function.header.entries.first().and_then(|entry| self.word(&entry.word).literal());
                Kind::Function {
                    name: name.unwrap_or_default(),
                    body: Box::new(self.statement(&function.body)),
                }
            }
            ast::Command::AnonymousFunction(_) => self.gap(GapKind::Syntax, self.local(statement.span)),
        }
    }

    /// Flattens a run of one operator, so that a long chain is not a deep tree.
    fn chain(&mut self, binary: &ast::BinaryCommand) -> Kind {
        let class = |op| if op == ast::BinaryOp::PipeAll { ast::BinaryOp::Pipe } else { op };
        let mut pending = vec![&*binary.right, &*binary.left];
        let mut links = Vec::new();
        while let Some(next) = pending.pop() {
            match &next.command {
                ast::Command::Binary(inner)
                    if class(inner.op) == class(binary.op) && next.redirects.is_empty() && !next.negated =>
                {
                    pending.extend([&*inner.right, &*inner.left]);
                }
                _ => links.push(self.statement(next)),
            }
        }
        let tested = match binary.op {
            ast::BinaryOp::And => Some(Test::BeforeAnd),
            ast::BinaryOp::Or => Some(Test::BeforeOr),
            ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll => None,
        };
        links.iter_mut().rev().skip(1).for_each(|link| link.tested = tested);
        match binary.op {
            ast::BinaryOp::And => Kind::Sequence(links),
            ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll => Kind::Pipeline(links),
            ast::BinaryOp::Or => {
                let arms = links.split_off(1).into_iter().map(|link| vec![link]).collect();
                Kind::Branches { head: links, arms }
            }
        }
    }

    fn compound(&mut self, compound: &ast::CompoundCommand, span: ast::Span) -> Kind {
        use ast::CompoundCommand as C;
        match compound {
            C::If(command) => self.conditional(command),
            C::While(command) => self.repetition(&command.condition, &command.body),
            C::Until(command) => self.repetition(&command.condition, &command.body),
            C::For(command) => {
                let name = command.targets.first().and_then(|target| target.name.as_ref());
                self.each(name.map_or("", ast::Name::as_str), command.words.as_deref(), &command.body)
            }
            C::Select(command) => self.each(command.variable.as_str(), Some(&command.words), &command.body),
            C::ArithmeticFor(command) => Kind::Branches {
                head: vec![self.expanded(command.left_paren_span.merge(command.right_paren_span))],
                arms: vec![self.sequence(&command.body)],
            },
            C::Case(command) => {
                let patterns =
                    command.cases.iter().flat_map(|case| &case.patterns).map(|pattern| pattern.span);
                Kind::Branches {
                    head: std::iter::once(command.word.span)
                        .chain(patterns)
                        .map(|at| self.expanded(at))
                        .collect(),
                    arms: command.cases.iter().map(|case| self.sequence(&case.body)).collect(),
                }
            }
            C::Subshell(body) => Kind::Subshell(self.sequence(body)),
            C::BraceGroup(body) => Kind::Sequence(self.sequence(body)),
            C::Arithmetic(command) => self.expansion(command.span),
            C::Conditional(command) => self.expansion(command.span),
            C::Time(command) => {
                Kind::Sequence(command.command.iter().map(|timed| self.statement(timed)).collect())
            }
            C::Coproc(command) => Kind::Subshell(vec![self.statement(&command.body)]),
            C::Repeat(_) | C::Foreach(_) | C::Always(_) => self.gap(GapKind::Syntax, self.local(span)),
        }
    }

    fn conditional(&mut self, command: &ast::IfCommand) -> Kind {
        let head = self.condition(&command.condition);
        let mut arms = vec![self.sequence(&command.then_branch)];
        for (condition, body) in &command.elif_branches {
            let mut arm = self.condition(condition);
            arm.extend(self.sequence(body));
            arms.push(arm);
        }
        arms.extend(command.else_branch.iter().map(|body| self.sequence(body)));
        Kind::Branches { head, arms }
    }

    fn repetition(&mut self, condition: &ast::StmtSeq, body: &ast::StmtSeq) -> Kind {
        Kind::Branches { head: self.condition(condition), arms: vec![self.sequence(body)] }
    }

    fn condition(&mut self, condition: &ast::StmtSeq) -> Vec<Statement> {
        let mut statements = self.sequence(condition);
        statements.iter_mut().for_each(|statement| statement.tested = Some(Test::Condition));
        statements
    }

    fn each(&mut self, variable: &str, words: Option<&[ast::Word]>, body: &ast::StmtSeq) -> Kind {
        let words = words.unwrap_or_default().iter().map(|word| self.word(word)).collect();
        Kind::For { variable: variable.to_owned(), words, body: self.sequence(body) }
    }

    fn declaration(&mut self, declaration: &ast::DeclClause) -> Command {
        let mut command = Command {
            assignments: declaration.assignments.iter().map(|each| self.assignment(each)).collect(),
            words: vec![self.scan(self.local(declaration.variant_span), Quoting::None, &[])],
        };
        for operand in &declaration.operands {
            match operand {
                ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                    command.words.push(self.word(word))
                }
                ast::DeclOperand::Name(name) => {
                    command.words.push(self.scan(self.local(name.span), Quoting::None, &[]))
                }
                ast::DeclOperand::Assignment(assignment) => {
                    command.assignments.push(self.assignment(assignment))
                }
            }
        }
        command
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> Assignment {
        let whole = self.local(assignment.span);
        let after_sign = self.source[whole.clone()].find('=').map_or(whole.end, |at| whole.start + at + 1);
        let value = match &assignment.value {
            _ if assignment.target.subscript.is_some() => {
                let word = self.scan(whole, Quoting::None, &[]);
                Word { parts: vec![Part::Computed(word.parts)], span: word.span }
            }
            ast::AssignmentValue::Scalar(word) => {
                self.scan(after_sign..whole.end, Quoting::None, &word.parts)
            }
            ast::AssignmentValue::Compound(_) => {
                let text = &self.source[after_sign..whole.end];
                let inside = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
                let span = inside.map_or(after_sign..whole.end, |_| after_sign + 1..whole.end - 1);
                Word { span: self.absolute(after_sign..whole.end), ..self.scan(span, Quoting::Array, &[]) }
            }
        };
        Assignment { name: assignment.target.name.as_str().to_owned(), value, append: assignment.append }
    }

    fn redirect(&mut self, redirect: &ast::Redirect) -> Redirect {
        use ast::RedirectKind as R;
        let target = match &redirect.target {
            ast::RedirectTarget::Word(word) => self.word(word),
            ast::RedirectTarget::Heredoc(heredoc) => self.heredoc(heredoc, self.local(redirect.span)),
        };
        let names_descriptor =
            || target.literal().is_none_or(|text| text.chars().all(|c| c.is_ascii_digit() || c == '-'));
        let kind = match redirect.kind {
            R::Input => RedirectKind::Read,
            R::Append | R::ReadWrite => RedirectKind::Append,
            R::HereDoc | R::HereDocStrip | R::HereString => RedirectKind::Text,
            R::DupInput => RedirectKind::Duplicate,
            R::DupOutput if names_descriptor() => RedirectKind::Duplicate,
            R::Output | R::Clobber | R::OutputBoth | R::DupOutput => RedirectKind::Write,
        };
        Redirect { kind, descriptor: redirect.fd, target }
    }

    fn heredoc(&mut self, ast::Heredoc { delimiter, body }: &ast::Heredoc, opener: Span) -> Word {
        let (source, body) = (self.source, self.local(body.span));
        self.heredocs_end = self.heredocs_end.max(body.end);
        let quoting = if delimiter.expands_body { Quoting::Heredoc } else { Quoting::Verbatim };
        if heredoc::ends_at(&source[body.start..], body.len(), delimiter) {
            return self.scan(body, quoting, &[]);
        }
        self.gap(GapKind::Heredoc, opener);
        let Some(length) = heredoc::swallowed(&source[body.clone()], delimiter) else {
            return self.scan(body, quoting, &[]);
        };
        // The swallowed lines will run as soon as someone mends the end word, so they are judged now.
        let end = body.start + length;
        let mut word = self.scan(body.start..end, quoting, &[]);
        let body = parse::statements(&source[end..body.end], self.offset + end, self.depth + 1, self.gaps);
        word.parts.push(Part::Substitution { kind: SubstitutionKind::Output, body, quoted: true });
        word
    }

    fn word(&mut self, word: &ast::Word) -> Word {
        self.scan(self.local(word.span), Quoting::None, &word.parts)
    }

    fn expansion(&mut self, span: ast::Span) -> Kind {
        Kind::Expansion(self.scan(self.local(span), Quoting::None, &[]))
    }

    fn expanded(&mut self, span: ast::Span) -> Statement {
        let kind = self.expansion(span);
        let span = self.absolute(self.local(span));
        Statement {
            kind,
            redirects: Vec::new(),
            background: false,
            negated: false,
            tested: Some(Test::Condition),
            span,
        }
    }

    fn scan(&mut self, span: Span, quoting: Quoting, parts: &[ast::WordPartNode]) -> Word {
        let mut substitutions = Vec::new();
        self.find_substitutions(parts, &mut substitutions);
        let mut scanner = Scanner {
            source: self.source,
            offset: self.offset,
            depth: self.depth,
            gaps: self.gaps,
            substitutions: &substitutions,
        };
        Word { parts: scanner.parts(span.clone(), quoting), span: self.absolute(span) }
    }

    fn find_substitutions(&self, parts: &[ast::WordPartNode], found: &mut Vec<Span>) {
        for part in parts {
            match &part.kind {
                ast::WordPart::DoubleQuoted { parts, .. } => self.find_substitutions(parts, found),
                ast::WordPart::CommandSubstitution { .. } | ast::WordPart::ProcessSubstitution { .. } => {
                    found.push(self.local(part.span));
                }
                _ => {}
            }
        }
    }

    fn gap(&mut self, kind: GapKind, span: Span) -> Kind {
        self.gaps.push(Gap { kind, span: self.absolute(span) });
        Kind::Sequence(Vec::new())
    }

    /// A span that is safe to slice `source` with.
    pub fn local(&self, span: ast::Span) -> Span {
        let start = self.source.floor_char_boundary(span.start.offset());
        start..self.source.floor_char_boundary(span.end.offset()).max(start)
    }

    pub fn absolute(&self, span: Span) -> Span {
        self.offset + span.start..self.offset + span.end
    }
}
