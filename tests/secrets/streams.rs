//! Output is masked in the same way however it is cut into pieces.

use mdstep::secrets::{MaskedStream, Masker, Typing};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::recognition::{HARMLESS, LABELLED};

const PEM: &str = "-----BEGIN RSA PRIVATE KEY-----\r\nMIIBOgIBAAJBAKj34GkxFhD90vcNLYLInFEX6Ppy1tPf9Cnz\r\n-----END RSA PRIVATE KEY-----";

fn streamed(masker: &Masker, text: &str, sizes: &[usize]) -> String {
    let (mut stream, mut rest, mut shown) = (MaskedStream::new(masker.clone()), text.as_bytes(), Vec::new());
    for size in sizes.iter().cycle() {
        let Some(piece) = rest.split_off(..rest.len().min(*size)).filter(|piece| !piece.is_empty()) else {
            break;
        };
        shown.extend_from_slice(stream.push(piece));
    }
    shown.extend_from_slice(stream.finish());
    String::from_utf8(shown).unwrap()
}

fn wary() -> Masker {
    let masker = Masker::default();
    masker.learn_script("SORT_KEY=name; DB_PASSWORD=postgres; mysql -proot; TOKEN=user; SECRET=hunter2-秘密");
    masker
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_hides_every_secret_and_only_those(
        lines in prop::collection::vec(prop::sample::select([LABELLED, HARMLESS, &["hunter2-秘密", "AKIAIOSFODNN7EXAMPLE", PEM]].concat()), 0..12),
        sizes in prop::collection::vec(1..40_usize, 1..8),
    ) {
        let text = lines.join("\r\n").replace('§', "Zq8xLw93kd");
        let shown = streamed(&wary(), &text, &sizes);
        prop_assert!(["秘密", "IOSFODNN7", "MIIB", "Zq8", "3kd"].iter().all(|part| !shown.contains(part)), "{shown}");
        // A key's public prefix may have been shown before it was recognised.
        for (shown, line) in shown.split("\r\n").zip(wary().mask(&text).split("\r\n")) {
            prop_assert!(shown == line || (line == "***" && shown.ends_with(line)), "{shown} for {line}");
        }
    }

    #[test]
    fn text_with_no_secret_passes_through_unchanged(
        words in prop::collection::vec(prop_oneof![
            "[a-j]{1,9}", "[0-9a-f]{1,40}", "[ -/:-@\\[-`{-~]", "[ぁ-ん]{1,4}",
            "(name|postgres|root|user|hostname|sk-learn|keyboard|author|passed|tokenizer|https://example[.]com/a|\r\n|\x1b\\[1m)",
        ], 0..60),
        gap in "[ ,=:/]",
        sizes in prop::collection::vec(1..40_usize, 1..8),
    ) {
        let text = words.join(&gap);
        prop_assert_eq!(&wary().mask(&text), &text);
        prop_assert_eq!(streamed(&wary(), &text, &sizes), text);
    }
}

#[test]
fn a_value_of_any_size_is_masked() {
    let value: String =
        (0..5000).map(|n| format!("{:016x}", 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(n + 1))).collect();
    assert_eq!(streamed(&Masker::default(), &format!("TOKEN={value}\n"), &[4096]), "TOKEN=***\n");
    let masker = Masker::default();
    masker.add(&value);
    assert_eq!(streamed(&masker, &format!("<{value}>"), &[4096]).replace("***", ""), "<>");
}

#[test]
fn keys_typed_after_a_label_show_at_once() {
    let mut stream = MaskedStream::new(Masker::default());
    assert_eq!(stream.push(b"Token: "), b"Token: ");
    stream.expect_echo();
    for key in b"a1b2c3d4".chunks(1) {
        assert_eq!(stream.push(key), key);
    }
}

#[test]
fn where_the_terminal_is_out_of_sight_the_echo_decides() {
    let masker = Masker::default();
    let mut typing = Typing::new(masker.clone(), true);
    for (keys, echo) in [("sesamx\x7fe\r", "\r\n"), ("staging-7\r", "staging-7\r\n")] {
        typing.typed(keys.as_bytes(), None);
        typing.printed(echo.as_bytes());
    }
    assert_eq!(masker.mask("sesame staging-7"), "*** staging-7");
}
