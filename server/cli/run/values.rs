//! The flags that give a guide its values, some without putting them on the command line.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use super::flags::pair;
use crate::config::read_text;
use crate::error::{Error, Result};
use crate::secrets::MASK;
use crate::text::is_variable_name;

#[derive(clap::Args, Clone, Default)]
pub struct ValueFlags {
    /// Give an input or a variable; a name alone takes the environment's value. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair_or_name, allow_hyphen_values = true)]
    var: Vec<(String, String)>,
    /// Give a secret that a command prints, such as `pass show db`; may be repeated
    #[arg(long, value_name = "NAME=COMMAND", value_parser = pair)]
    var_from: Vec<(String, String)>,
    /// Give a secret that a file holds; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    var_file: Vec<(String, String)>,
}

impl ValueFlags {
    pub fn variables(&self) -> BTreeMap<String, String> {
        self.var.iter().cloned().collect()
    }

    /// A dry run starts no command.
    pub fn secrets(&self, is_dry: bool) -> Result<BTreeMap<String, String>> {
        let printed = self.var_from.iter().map(|(name, command)| {
            (name, "--var-from", if is_dry { Ok(MASK.to_owned()) } else { output_of(command) })
        });
        let read = self.var_file.iter().map(|(name, file)| {
            (name, "--var-file", read_text(Path::new(file)).map_err(|error| error.message))
        });
        let checked = |(name, flag, text): (&String, &str, Result<String, String>)| {
            let cause = match text.as_deref().map(|text| text.trim_end_matches(['\r', '\n'])) {
                Ok("") => "The value is empty. Check where it comes from.",
                Ok(value) => return Ok((name.clone(), value.to_owned())),
                Err(cause) => cause.as_str(),
            };
            Err(Error::bad_input(format!("{flag} {name}: {cause}")))
        };
        printed.chain(read).map(checked).collect()
    }
}

/// It has the terminal, so that a password manager can ask to be unlocked.
#[allow(clippy::disallowed_methods, reason = "the user typed this command; it is no step of a guide")]
fn output_of(command: &str) -> Result<String, String> {
    let output =
        Command::new("sh").args(["-c", command]).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("Cannot start sh: {error}."))?;
    if !output.status.success() {
        return Err(format!("The command failed ({}). Try it by itself.", output.status));
    }
    String::from_utf8(output.stdout)
        .map_err(|_| "The command printed no text. Pipe it through base64.".to_owned())
}

fn pair_or_name(text: &str) -> Result<(String, String), &'static str> {
    if !is_variable_name(text) {
        return pair(text);
    }
    let value =
        std::env::var(text).map_err(|_| "write a name, = and a value, or export the variable first")?;
    Ok((text.to_owned(), value))
}
