#![no_main]

mod hook;

libfuzzer_sys::fuzz_target!(init: hook::pass_over_contained_panics(), |input: &[u8]| checks::attributes(input));
