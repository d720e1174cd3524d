//! Terminal bytes as text, within a limit.

use mdstep::shell::{Capture, Renderer};
use proptest::prelude::*;

fn render(bytes: &[u8], read_size: usize) -> String {
    let (mut renderer, mut text) = (Renderer::new(), String::new());
    for read in bytes.chunks(read_size) {
        renderer.push(read);
        text += &renderer.take_settled();
    }
    text + &renderer.unsettled()
}

#[test]
fn output_reads_as_a_terminal_shows_it() {
    let cases = [
        ("a\tb  \r\nc", "a\tb  \nc"),
        ("\x1b[1;31mred\x1b[0m\x1b(B\x07\r\n", "red\n"),
        ("  1%\r 50%\r100%\r\n", "100%\n"),
        ("working...\r\x1b[Kdone\r\n", "done\n"),
        ("-\x08\\\x08|\x08ok", "ok"),
        ("a: 1%\r\nb: 1%\r\n\x1b[2A\x1b[2Ka: done\r\n\x1b[2Kb: done\r\n", "a: done\nb: done\n"),
        ("\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("before\r\n\x1b[?1049h\x1b[Hfull screen\r\n\x1b[?1049lafter", "before\nafter"),
        ("kept\r\n\x1b[H\x1b[2Jnew", "kept\nnew"),
        ("日本語 🎉\u{9b}", "日本語 🎉"),
    ];
    for (bytes, text) in cases {
        for read_size in [1, 100] {
            assert_eq!(render(bytes.as_bytes(), read_size), text, "{bytes:?}");
        }
    }
}

#[test]
fn a_long_line_stays_whole() {
    let line = "x".repeat(300_000);
    assert!(render(format!("a\r\n{line}\r\nb").as_bytes(), 4096) == format!("a\n{line}\nb"));
}

#[test]
fn past_its_limit_a_capture_keeps_whole_lines_of_the_head_and_tail() {
    let mut capture = Capture::new(60);
    (1..=1000).for_each(|number| capture.push(format!("line {number}\r\n").as_bytes()));
    let notice = "[output truncated: 9848 bytes omitted here; MAX_OUTPUT_BYTES sets the limit]";
    assert_eq!(capture.render(), format!("line 1\nline 2\nline 3\n{notice}\nline 999\nline 1000\n"));
}

fn terminal_bytes() -> impl Strategy<Value = Vec<u8>> {
    let many_lines = "é\r\n".repeat(70).into_bytes();
    let codes = "\x1b \x1b[ \x1b] \x1b7 \x1b8 \x1b[3A \x1b[99A \x1b[B \x1b[999C \x1b[K \x1b[1K \x1b[J \x1b[H \r \n \x08 \x07 ab 語";
    let pieces = codes.split(' ').map(|code| code.as_bytes().to_vec()).chain([
        many_lines,
        vec![0xe8],
        vec![0xc2, 0x9b],
    ]);
    prop::collection::vec(prop::sample::select(pieces.collect::<Vec<_>>()), 0..30)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_control_character_survives_and_read_sizes_do_not_matter(bytes in terminal_bytes(), read_size in 1usize..9) {
        let text = render(&bytes, usize::MAX);
        prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
        prop_assert_eq!(render(&bytes, read_size), text);
    }

    #[test]
    fn a_capture_says_when_it_dropped_anything(length in 0usize..300, limit in 0usize..200, read_size in 1usize..300) {
        let mut capture = Capture::preview(limit);
        vec![b'z'; length].chunks(read_size).for_each(|read| capture.push(read));
        let text = capture.render();
        prop_assert_eq!(text.matches('z').count(), length.min(limit));
        prop_assert_eq!(text.contains(&format!(" {} bytes omitted", length.saturating_sub(limit))), length > limit);
    }
}
