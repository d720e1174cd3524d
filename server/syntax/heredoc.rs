//! Where bash ends a here-document. The parser also accepts an end word with spaces after it, misses one that is
//! continued over two lines, and says nothing when there is none.

use shuck_ast::HeredocDelimiter;

/// Whether bash too ends the body that starts `text` after `length` bytes.
pub(super) fn ends_at(text: &str, length: usize, delimiter: &HeredocDelimiter) -> bool {
    let (mut start, mut end, mut joined) = (0, 0, String::new());
    for line in text.split('\n') {
        end += line.len() + 1;
        let backslashes = line.len() - line.trim_end_matches('\\').len();
        if delimiter.expands_body && backslashes % 2 == 1 {
            joined.push_str(&line[..line.len() - 1]);
            continue;
        }
        joined.push_str(line);
        let word = if delimiter.strip_tabs { joined.trim_start_matches('\t') } else { joined.as_str() };
        let is_end = word == delimiter.cooked.as_str();
        if is_end || end > length {
            return is_end && start == length;
        }
        start = end;
        joined.clear();
    }
    false
}

/// Where the lines start that follow a misplaced end word, and so were meant as commands.
pub(super) fn swallowed(body: &str, delimiter: &HeredocDelimiter) -> Option<usize> {
    let mut end = 0;
    body.split_inclusive('\n').find_map(|line| {
        end += line.len();
        (line.trim() == delimiter.cooked.as_str()).then_some(end)
    })
}
