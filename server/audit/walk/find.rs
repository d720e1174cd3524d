//! `find`, whose arguments are a small language.

use super::Walker;
use super::call::Call;
use crate::audit::unknown::UNKNOWN;

/// Options and actions after which `find` still reaches every file.
const UNSELECTIVE: [&str; 14] = [
    "-mindepth",
    "-maxdepth",
    "-depth",
    "-xdev",
    "-mount",
    "-type",
    "-print",
    "-print0",
    "-delete",
    "-ls",
    "-follow",
    "-noleaf",
    "-true",
    "-ignore_readdir_race",
];

impl Walker<'_> {
    pub(super) fn find(&mut self, call: &Call) -> Option<String> {
        if call.program != "find" {
            return None;
        }
        let options =
            call.words.iter().take_while(|word| matches!(word.as_str(), "-H" | "-L" | "-P" | "-E" | "-x"));
        let words = &call.words[options.count()..];
        let (roots, expression) =
            words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        if words.windows(2).any(|pair| pair[1].starts_with("${") && !pair[0].starts_with('-')) {
            self.report("not-analysed", "a computed argument of find");
        }
        let here = [".".to_owned()];
        let roots = if roots.is_empty() { &here } else { roots };
        let is_shallow = expression.iter().any(|word| word == "-maxdepth");
        let mut selective = false;
        let mut rest = expression;
        while let Some((word, after)) = rest.split_first()
            && self.spend(super::COMMAND_COST * roots.len())
        {
            rest = after;
            let value = after.first().map_or("", String::as_str);
            match word.as_str() {
                "-delete" => reached(roots, selective).iter().for_each(|path| self.delete(path, true)),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command;
                    (command, rest) =
                        after.split_at(after.iter().take_while(|word| *word != ";" && *word != "+").count());
                    reached(roots, selective)
                        .iter()
                        .for_each(|path| drop(self.invoke_with(command, "{}", path)));
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => self.write(value, UNKNOWN, false),
                "-name" | "-iname" if value == "*" => {}
                "-type" => selective |= !matches!(value, "f" | "d") || is_shallow,
                test => selective |= test.starts_with('-') && !UNSELECTIVE.contains(&test),
            }
        }
        Some(reached(roots, selective).join("\n"))
    }
}

fn reached(roots: &[String], selective: bool) -> Vec<String> {
    let below = if selective { UNKNOWN } else { "*" };
    roots.iter().map(|root| format!("{}/{below}", root.trim_end_matches('/'))).collect()
}
