//! Secrets stay out of everything that mdstep shows or stores.

use mdstep::secrets::{MaskedStream, Masker, is_secret_name};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Workspace, guide};
use crate::{run, stored};

#[test]
fn secrets_reach_the_step_and_nothing_else() {
    let workspace = Workspace::with_guide(&guide(&[
        "echo <api-token> | tee given",
        "DB_PASSWORD=$(printf %s computed -value); KEY_FILE=/etc/visible.pem",
        "printf %s \"${DB_PASSWORD%-*}\"; sleep 0.1; echo -value $KEY_FILE",
        "export APP_SECRET='a literal one'\necho \"$APP_SECRET $CI_TOKEN\"",
        "printf 'ghp_%s\\n' aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6",
    ]))
    .env("CI_TOKEN", "inherited-value");
    let output = run(&workspace, &["--var", "api-token=given value", "--report", "r.json"]).exits(0);
    assert_eq!(output.stdout, "***\n*** /etc/visible.pem\n*** ***\n***\n");
    assert_eq!(workspace.read("given"), "given value\n");
    let everything = [output.stderr, workspace.read("r.json"), stored(&workspace)].concat();
    for secret in ["given value", "computed-value", "a literal one", "inherited-value", "ghp_aB3"] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
}

#[test]
fn a_secret_that_its_own_step_prints_is_not_stored() {
    let workspace = Workspace::with_guide(&guide(&["TOKEN=$(printf %s late -learnt)\necho $TOKEN"]));
    run(&workspace, &["--report", "r.md"]).exits(0);
    assert!(![workspace.read("r.md"), stored(&workspace)].concat().contains("late-learnt"));
}

#[test]
fn names_that_look_secret() {
    for name in [
        "TOKEN",
        "PGPASSWORD",
        "api_key",
        "apiKey",
        "AWS_SECRET_ACCESS_KEY",
        "MYSQL_PWD",
        "your-token",
        "KEY2",
    ] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in [
        "KEY_NAME",
        "KEY_SIZE",
        "SECRETS_DIR",
        "TOKEN_FILE",
        "SECRET_PATH",
        "KEYBOARD",
        "TOKENIZERS_PARALLELISM",
        "PWD",
        "OLDPWD",
    ] {
        assert!(!is_secret_name(name), "{name}");
    }
}

const PEM: &str = "-----BEGIN RSA PRIVATE KEY-----\r\nMIIBOgIBAAJBAKj34GkxFhD90vcNLYLInFEX6Ppy1tPf9Cnz\r\n-----END RSA PRIVATE KEY-----";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_is_masked_like_its_whole_text(
        words in prop::collection::vec(prop::sample::select(vec![
            "hunter2-秘密", "hunter", "AKIAIOSFODNN7EXAMPLE", "sk-learn", "\r\n", "plain", PEM,
        ]), 0..12),
        sizes in prop::collection::vec(1..40_usize, 1..8),
    ) {
        let (masker, text) = (Masker::default(), words.join(" "));
        masker.add("hunter2-秘密");
        let (mut stream, mut rest, mut shown) = (MaskedStream::new(masker.clone()), text.as_bytes(), Vec::new());
        for size in sizes.iter().cycle().take(text.len()) {
            let piece = rest.split_off(..rest.len().min(*size)).unwrap();
            shown.extend_from_slice(stream.push(piece));
        }
        shown.extend_from_slice(stream.finish());
        let shown = String::from_utf8(shown).unwrap();
        prop_assert!(!shown.contains("秘密") && !shown.contains("IOSFODNN7") && !shown.contains("MIIB"), "{shown}");
        let ordinary = |text: &str| (text.matches("plain").count(), text.matches("sk-learn").count(), text.matches("***").count());
        prop_assert_eq!(ordinary(&shown), ordinary(&masker.mask(&text)));
    }
}
