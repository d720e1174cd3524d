#![no_main]

libfuzzer_sys::fuzz_target!(init: mdstep::syntax::silence_parser_panics(), |input: &[u8]| checks::attributes(input));
