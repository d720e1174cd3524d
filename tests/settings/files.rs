//! Settings files as people write and save them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Workspace;
use crate::{USER_ENV, USER_TOML, load, loads_quietly, model_in_use};

#[test]
fn every_way_of_writing_a_variable_gives_the_same_value() {
    let utf16 = "\u{feff}OPENAI_MODEL=m#1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let forms: [&[u8]; 7] = [
        b"export OPENAI_MODEL=m#1 # the cheap one",
        b"\xef\xbb\xbfOPENAI_MODEL=\"m#1\"\r\n",
        b"  OPENAI_MODEL = 'm#1'  # why\n",
        b"# caf\xe9\rOPENAI_MODEL=m#1\r",
        b"A=it's\nB=\"open\nnot a setting\n=\n[section]\nOPENAI_MODEL=\"m#1\"\n",
        b"OPENAI_MODEL=m#1\nCERT=\"first\nOPENAI_MODEL=inside\nlast\"\nOPENAI_MODEL\n",
        &utf16,
    ];
    for form in forms {
        let workspace = Workspace::default();
        workspace.write(".env", form);
        assert_eq!(model_in_use(workspace, &[]), "m#1", "{}", String::from_utf8_lossy(form));
    }
}

#[test]
fn only_a_trusted_file_can_read_the_environment() {
    for (file, model) in [(USER_ENV, "private-large"), (".env", "${PRIVATE}-${SIZE:-large}")] {
        let workspace = Workspace::default().env("PRIVATE", "private");
        workspace.write(file, "OPENAI_MODEL=${PRIVATE}-${SIZE:-large}\n");
        assert_eq!(model_in_use(workspace, &[]), model);
    }
}

#[test]
fn a_bad_setting_names_its_file_and_line_but_not_its_value() {
    let cases = [
        (
            ".env",
            "A=\"1\n2\"\nEXECUTE_TIMEOUT=hunter2\n",
            ".env:3: EXECUTE_TIMEOUT must be a number of seconds",
        ),
        (".env", "\nOPENAI_API_KEY=\"hunter2\n", ".env:2: the value of OPENAI_API_KEY cannot be read"),
        (".env", "OPENAI_API_KEY: hunter2\n", ".env:1: the value of OPENAI_API_KEY cannot be read"),
        (USER_ENV, "OPENAI_BASE_URL=me:hunter2@host\n", ".env:1: OPENAI_BASE_URL must be an address"),
        (USER_ENV, "SANDBOX_IMAGE=--hunter2\n", ".env:1: SANDBOX_IMAGE must be one word"),
        (USER_ENV, "PLAN_CACHE_ALPHA=NaN\n", ".env:1: PLAN_CACHE_ALPHA must be a number from 0 to 1"),
        (USER_TOML, "\nopenai_api_key = hunter2\n", "config.toml:2: this is not valid TOML"),
        (USER_TOML, "version = 2\n", "config.toml:1: this mdstep reads only version 1"),
        (
            ".mdstep.toml",
            "# c\r\n\r\nmax_risk = 'hunter2'\r\n",
            ".mdstep.toml:3: max_risk must be one of low",
        ),
        (".mdstep.toml", "step_timeout = -1\n", ".mdstep.toml:1: step_timeout must be"),
    ];
    for (file, text, message) in cases {
        let workspace = Workspace::default();
        workspace.write(file, text);
        let output = load(&workspace).exits(2).says(message);
        assert!(!output.stderr.contains("hunter2"), "{output:?}");
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_one() {
    let workspace = Workspace::default();
    workspace.write(".mdstep.toml", "\nsandbox_typ = 'docker'\n");
    workspace.write(".env", "MDSTEP_MAX_RSIK=low\n");
    let output = load(&workspace).exits(0).says(".mdstep.toml:2: sandbox_typ is not a setting");
    output.says("Did you mean sandbox_type?").says("Did you mean MDSTEP_MAX_RISK?");
}

#[test]
fn a_dot_env_that_is_no_settings_file_is_passed_over() {
    let virtualenv = Workspace::default();
    virtualenv.write(".env/bin/activate", "");
    loads_quietly(&virtualenv);

    let huge = Workspace::default();
    huge.write(".env", "A=b\n".repeat(300_000));
    load(&huge).exits(0).says("larger than the limit of 1 MiB");
}

#[test]
fn growth_and_nesting_are_bounded() {
    let workspace = Workspace::default();
    workspace.write(USER_ENV, format!("A=xx\n{}", "A=${A}${A}${A}\n".repeat(200)));
    loads_quietly(&workspace);
    workspace.write(".mdstep.toml", format!("a = {}", "[".repeat(100_000)));
    load(&workspace).exits(2).says(".mdstep.toml:1");
    workspace.write(".mdstep.toml", format!("{}a = 1", "a.".repeat(100_000)));
    load(&workspace).exits(2).says(".mdstep.toml:1");
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn odd_lines_neither_break_nor_hide_a_setting(lines in prop::collection::vec("[a-cé=\"'#$ {}\\\\:\t]{0,12}", 0..8)) {
        let workspace = Workspace::default();
        workspace.write(USER_ENV, format!("{}\nMAX_RISK=odd\n", lines.join("\n")));
        load(&workspace).exits(2).says(&format!(".env:{}: MAX_RISK must be", lines.len().max(1) + 1));
    }
}
