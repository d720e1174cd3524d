//! The marker scanner, as a pure function.

use mdstep::shell::{Piece, Scanner};
use proptest::prelude::*;

const OPEN: &[u8] = b"\x1b]7770;42;";
const CLOSE: &[u8] = b"\x1b]7770;42.";

fn scan(stream: &[u8], read_size: usize) -> (Vec<u8>, Vec<Vec<u8>>) {
    let (mut scanner, mut output, mut frames) = (Scanner::new("42"), Vec::new(), Vec::new());
    let mut collect = |piece: Piece<'_>| match piece {
        Piece::Output(bytes) => output.extend_from_slice(bytes),
        Piece::Frame(frame) => frames.push(frame),
    };
    stream.chunks(read_size).for_each(|read| scanner.push(read, &mut collect));
    scanner.finish(&mut collect);
    (output, frames)
}

/// Bytes that come close to a marker without being one.
fn near_misses() -> impl Strategy<Value = Vec<u8>> {
    let pieces: Vec<&[u8]> =
        vec![b"\x1b", b"\x1b]7770;", b"\x1b]7770;42", b"\x1b]7770;43;", b"x", b"\0\xff", b"\r\n"];
    prop::collection::vec(prop::sample::select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn frames_and_output_come_apart_at_any_read_size(
        parts in prop::collection::vec((near_misses(), near_misses()), 0..5),
        tail in near_misses(),
        read_size in 1usize..40,
    ) {
        let framed = parts.iter().flat_map(|(output, frame)| [output, OPEN, frame, CLOSE].concat());
        let stream: Vec<u8> = framed.chain(tail.clone()).collect();
        let (outputs, frames): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        prop_assert_eq!(scan(&stream, read_size), ([outputs.concat(), tail].concat(), frames));
    }
}

#[test]
fn a_lost_marker_costs_only_its_own_frame() {
    let stream = [b"a", CLOSE, b"b", OPEN, b"cut", OPEN, b"whole", CLOSE, b"c"].concat();
    assert_eq!(scan(&stream, 3), (b"abc".to_vec(), vec![b"whole".to_vec()]));
}
