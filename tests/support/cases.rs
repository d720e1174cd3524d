//! Small runbooks with the right result of `mdstep run`, kept as JSON Lines in tests/cases.

use std::collections::BTreeMap;

use super::{Output, Workspace};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub markdown: String,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// `--yes` if absent.
    pub args: Option<Vec<String>>,
    #[serde(default)]
    pub stdin: String,
    #[serde(default)]
    pub exit: i32,
    pub stdout: Option<String>,
    pub stdout_matches: Option<String>,
    pub stderr_has: Option<String>,
    #[serde(default)]
    pub absent: Vec<String>,
}

pub fn load(file: &str) -> Vec<Case> {
    let text = std::fs::read_to_string(format!("{}/tests/cases/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs every case and reports all that fail.
#[track_caller]
pub fn check_all(cases: &[Case], workspace: impl Fn() -> Workspace, extra_args: &[&str]) {
    assert!(!cases.is_empty());
    let failures: Vec<String> =
        cases.iter().filter_map(|case| case.check(&workspace(), extra_args).err()).collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases failed:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}

impl Case {
    pub fn check(&self, workspace: &Workspace, extra_args: &[&str]) -> Result<(), String> {
        let guide = workspace.write("setup.md", &self.markdown);
        for (name, contents) in &self.files {
            workspace.write(name, contents);
        }
        let mut command = workspace.command(&["run", guide.to_str().unwrap()]);
        command.args(self.args.clone().unwrap_or_else(|| vec!["--yes".to_owned()])).args(extra_args);
        let output = Output::of(command.current_dir(&workspace.home), &self.stdin);
        let whole = |pattern: &str| {
            regex::Regex::new(&format!(r"\A(?:{pattern})\z")).unwrap().is_match(&output.stdout)
        };
        let checks = [
            ("exit", output.code == self.exit),
            ("stdout", self.stdout.as_ref().is_none_or(|text| *text == output.stdout)),
            ("stdout_matches", self.stdout_matches.as_deref().is_none_or(whole)),
            ("stderr_has", self.stderr_has.as_ref().is_none_or(|text| output.stderr.contains(text))),
            ("absent", !self.absent.iter().any(|name| workspace.has(name))),
        ];
        match checks.iter().find(|(_, holds)| !holds) {
            Some((field, _)) => Err(format!("{}: wrong {field}: {output:?}", self.name)),
            None => Ok(()),
        }
    }
}
