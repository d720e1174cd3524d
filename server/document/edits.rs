//! Edits to a guide that change only the bytes they mean to.

use serde_json::Value;

use super::excerpt::shift;
use super::info::Info;
use super::markdown::Fence;
use super::step::Form;
use super::{Block, Document, Step};
use crate::syntax::scan::whole_commands;
use crate::text::{Edit, Span, fenced};

impl Document {
    /// The commands within a selection, without container prefixes, prompts or sample output.
    pub fn script_in(&self, selection: Span) -> Option<String> {
        let overlaps = |span: &Span| span.start < selection.end && selection.start < span.end;
        let mut script = String::new();
        for step in self.steps.iter().filter(|step| step.is_shell() && overlaps(&step.span)) {
            let selected =
                step.script.char_indices().filter(|(at, _)| selection.contains(&step.map.source(*at)));
            script.extend(selected.map(|(_, c)| c));
            if !script.is_empty() && !script.ends_with('\n') {
                script.push('\n');
            }
        }
        if !self.blocks.iter().any(|block| overlaps(&block.span)) {
            let touches = |span: &&Span| span.start <= selection.end + 1 && selection.start <= span.end + 1;
            let code = self.inline_code.iter().find(touches)?;
            let part = code.start.max(selection.start)..code.end.min(selection.end);
            let text = self.text.get(if part.is_empty() { code.clone() } else { part })?;
            script =
                text.trim_start_matches("$ ").lines().map(str::trim).collect::<Vec<_>>().join(" ") + "\n";
        }
        Some(script).filter(|script| !script.trim().is_empty())
    }

    /// Replaces one step's script, keeping its container's prefix and the file's line ends.
    pub fn replace_script(&self, step: &Step, script: &str) -> Edit {
        let block = &self.blocks[step.block];
        let script = script.lines().flat_map(|line| [line, "\n"]).collect::<String>();
        if block.form == Form::Html {
            return self.as_fence(block, "sh", &script);
        }
        let (old, new) = changed_commands(&step.script, &script);
        let text = with_prompts(&script[new], step.prompt.as_deref());
        let line_start = |offset: usize| self.lines.line_span(&self.text, self.lines.line_of(offset)).start;
        let after_line =
            |offset: usize| self.lines.line_span(&self.text, self.lines.line_of(offset) + 1).start;
        let start = if old.start < step.script.len() {
            line_start(step.map.source(old.start))
        } else {
            after_line(step.map.source(old.start.saturating_sub(1)))
        };
        let end = if old.is_empty() { start } else { after_line(step.map.source(old.end - 1)) };
        self.with_long_enough_fence(block, Edit { span: start..end, text: self.lay_out(block, &text) }, &text)
    }

    /// Adds or replaces the step's expectation.
    pub fn record_expectation(&self, step: &Step, output: &str) -> Edit {
        if step.expectation.as_ref().is_some_and(|expected| expected.is_sample) {
            let nothing = Edit { span: step.span.start..step.span.start, text: String::new() };
            return self.update_expectation(step, output).unwrap_or(nothing);
        }
        let output: String = output.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
        let existing = step
            .expectation
            .as_ref()
            .and_then(|expected| self.blocks.iter().find(|block| block.span == expected.span));
        let Some(block) = existing else {
            let block = &self.blocks[step.block];
            let end = self.lines.line_span(&self.text, self.lines.line_of(block.span.end)).end;
            let text = self.lay_out(block, &format!("\n{}", fenced(r#"text {"expect":true}"#, &output)));
            return Edit { span: end..end, text: format!("{}{}", self.line_end(), text.trim_end()) };
        };
        let text = self.lay_out(block, &fenced(&self.text[block.info.clone()], &output));
        Edit { span: block.span.clone(), text: text[self.prefix(block).len()..].trim_end().to_owned() }
    }

    /// Sets one attribute in the step's opening fence, in the spelling that the fence already uses.
    pub fn set_attribute(&self, step: &Step, key: &str, value: &str) -> Edit {
        let block = &self.blocks[step.block];
        // A backtick would stop the line from being a fence.
        let json = |text: &str| Value::from(text).to_string().replace('`', "\\u0060");
        let pair = format!("{}:{}", json(key), json(value));
        if block.form != Form::Fenced {
            let language = if block.language.is_empty() { "sh" } else { &block.language };
            return self.as_fence(block, &format!("{language} {{{pair}}}"), &block.text);
        }
        let source = &self.text[block.info.clone()];
        let info = Info::parse(source);
        let edit = |span: Span, text: String| Edit { span: shift(span, block.info.start), text };
        let Some(braces) = info.braces.clone() else {
            let language = if source.is_empty() { "sh" } else { "" };
            return edit(source.len()..source.len(), format!("{language} {{{pair}}}"));
        };
        let inside = source[braces.clone()].trim_end_matches('}').trim_end();
        let end = braces.start + inside.len();
        let is_plain =
            !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "_-./:@,~+".contains(c));
        match info.get(key).filter(|old| braces.contains(&old.key_span.start)) {
            Some(old) if info.is_json => edit(old.value_span.clone(), json(value)),
            None if info.is_json => edit(end..end, format!(",{pair}")),
            Some(old) if is_plain => edit(old.key_span.start..old.value_span.end, format!("{key}={value}")),
            None if is_plain && inside.len() > 1 => edit(end..end, format!(" {key}={value}")),
            _ => {
                let kept =
                    info.pairs.iter().filter(|old| old.key != key && braces.contains(&old.key_span.start));
                let kept: String =
                    kept.map(|old| format!("{}:{},", json(&old.key), json(&old.value))).collect();
                let language = if braces.start == 0 { format!("{} ", info.language) } else { String::new() };
                edit(braces, format!("{language}{{{kept}{pair}}}"))
            }
        }
    }

    /// `text` with the line ends that this document uses.
    pub fn with_line_ends(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', self.line_end())
    }

    /// Rewrites a block that has no fence to carry attributes.
    fn as_fence(&self, block: &Block, info: &str, body: &str) -> Edit {
        let start = self.lines.line_span(&self.text, self.lines.line_of(block.span.start)).start;
        // Inside other HTML, only blank lines make it Markdown again.
        if self.text[start..block.span.start].contains('<') {
            let text = indented(&format!("\n\n{}\n", fenced(info, body)), "", self.line_end());
            return Edit { span: block.span.clone(), text };
        }
        let prefix = self.prefix(block);
        let prefix = if block.form == Form::Indented {
            prefix.strip_suffix("    ").or(prefix.strip_suffix('\t')).unwrap_or(&prefix)
        } else {
            &prefix
        };
        let text = indented(&fenced(info, body), prefix, self.line_end());
        Edit { span: start..block.span.end, text: text.trim_end().to_owned() }
    }

    /// Widens `edit` to the fences, and lengthens them, if a line of `body` would close the block.
    pub(super) fn with_long_enough_fence(&self, block: &Block, edit: Edit, body: &str) -> Edit {
        let source = &self.text[block.span.clone()];
        let fence = Fence::opening(source.lines().next().unwrap_or_default());
        let Some(fence) =
            fence.filter(|fence| body.lines().any(|line| fence.is_closed_by(line.trim_start())))
        else {
            return edit;
        };
        let longest = body.split(|c| c != fence.mark).map(str::len).max().unwrap_or(0);
        let extra = fence.mark.to_string().repeat(longest + 1 - fence.length);
        let (before, after) = (
            &self.text[block.span.start..edit.span.start],
            self.text[edit.span.end..block.span.end].trim_end(),
        );
        Edit {
            span: block.span.start..edit.span.end + after.len(),
            text: format!("{extra}{before}{}{after}{extra}", edit.text),
        }
    }

    pub(super) fn lay_out(&self, block: &Block, text: &str) -> String {
        indented(text, &self.prefix(block), self.line_end())
    }

    /// What a line needs before it to stay in the block's list item or quote.
    fn prefix(&self, block: &Block) -> String {
        let start = self.lines.line_span(&self.text, self.lines.line_of(block.span.start)).start;
        let before = self.text[start..block.span.start].trim_start_matches('\u{feff}');
        before.chars().map(|c| if matches!(c, '>' | '\t') { c } else { ' ' }).collect()
    }

    fn line_end(&self) -> &'static str {
        match self.text.find(['\r', '\n']).map(|at| &self.text[at..]) {
            Some(rest) if rest.starts_with("\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        }
    }
}

fn indented(text: &str, prefix: &str, line_end: &str) -> String {
    text.lines()
        .flat_map(|line| [if line.is_empty() { prefix.trim_end() } else { prefix }, line, line_end])
        .collect()
}

fn commands(script: &str) -> Vec<&str> {
    whole_commands(script).into_iter().map(|command| &script[command]).collect()
}

/// The part of each script between the commands that both start and end with.
fn changed_commands(old: &str, new: &str) -> (Span, Span) {
    let (before, after) = (commands(old), commands(new));
    let same = |(a, b): (&&str, &&str)| (a == b).then_some(a.len());
    let heads: Vec<usize> = before.iter().zip(&after).map_while(same).collect();
    let tail: usize =
        before[heads.len()..].iter().rev().zip(after[heads.len()..].iter().rev()).map_while(same).sum();
    let head = heads.iter().sum();
    (head..old.len() - tail, head..new.len() - tail)
}

fn with_prompts(script: &str, prompt: Option<&str>) -> String {
    let Some(prompt) = prompt else { return script.to_owned() };
    let margin = &prompt[..prompt.len() - prompt.trim_start().len()];
    let commands = commands(script).into_iter().filter(|command| !command.trim().is_empty());
    commands
        .map(|command| {
            format!("{prompt}{}\n", command.trim_end_matches('\n').replace('\n', &format!("\n{margin}")))
        })
        .collect()
}
