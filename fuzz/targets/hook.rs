//! libFuzzer stops at any panic, but `syntax` contains those of the shell parser and reports a syntax error.

pub fn pass_over_contained_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("shuck-parser")) {
            abort(panic);
        }
    }));
}
