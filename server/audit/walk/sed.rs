//! Whether a `sed` script only prints: it can also write files (`w`) and run commands (`e`).

use super::call::Call;
use crate::audit::unknown;

pub(super) fn only_reads(call: &Call) -> bool {
    let arguments = &call.arguments;
    if arguments.may_act || arguments.texts().any(unknown::may_be_option) {
        return false;
    }
    let given: Vec<&str> = arguments.named("-e --expression").filter_map(|flag| flag.value).collect();
    let first = arguments.texts().next().filter(|_| given.is_empty());
    given.into_iter().chain(first).all(|script| unknown::is_known(script) && only_prints(script))
}

fn only_prints(script: &str) -> bool {
    let mut characters = script.chars();
    while let Some(c) = characters.next() {
        let (delimiter, mut fields) = match c {
            '/' => (Some('/'), 1),
            's' | 'y' => (characters.next(), 2),
            _ if c.is_ascii_digit() || " \n;,$!~+{}=dDgGhHiIlnNpPqQx".contains(c) => continue,
            _ => return false,
        };
        while fields > 0 {
            match characters.next() {
                None => return false,
                Some('\\') => drop(characters.next()),
                each => fields -= i32::from(each == delimiter),
            }
        }
    }
    true
}
