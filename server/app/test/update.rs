//! `--update`: writes what a passing run printed into the guide's expectations.

use std::path::Path;

use super::trial::step_of;
use super::{Tested, Verdict};
use crate::app::read_guide;
use crate::document::{Document, Encoding};
use crate::error::{Error, Result};
use crate::files;
use crate::front::Outcome;
use crate::secrets::Masker;
use crate::text;

const MAX_EXPECTATION_BYTES: usize = 64 << 10;

/// `scratch` is the folder that the guide ran in, whose name is new each time. Output past `kept_bytes` was cut.
pub(super) fn rewrite(
    tested: &mut Tested,
    (document, encoding): (&Document, Encoding),
    scratch: &Path,
    kept_bytes: usize,
    masker: &Masker,
) -> Result<()> {
    let mut edits = Vec::new();
    for result in tested.summary.results.iter().filter(|result| result.outcome != Outcome::Skipped) {
        let Some((step, expectation)) =
            step_of(result, document).and_then(|step| Some((step, step.expectation.as_ref()?)))
        else {
            continue;
        };
        // Masked again, as a later step may have shown something to be a secret.
        let output = masker.mask(&result.output);
        let Err(diff) = expectation.check(&output) else { continue };
        let output = output.replace(&*scratch.to_string_lossy(), "...");
        let edit = (output.len() < MAX_EXPECTATION_BYTES.min(kept_bytes))
            .then(|| document.update_expectation(step, &output));
        edits.push(edit.flatten().ok_or_else(|| {
            Error::bad_input(format!(
                "Line {}: this expectation must be changed by hand. It is a pattern, or the output is too long or \
                 would be read as commands.\n{}",
                document.line(expectation.span.start),
                masker.mask(&diff)
            ))
        })?);
    }
    if edits.is_empty() {
        return Ok(());
    }
    let (path, updated) = (&tested.path, text::apply(&document.text, &edits));
    let now = read_guide(path, encoding)?;
    if now.text != document.text {
        return Err(Error::unavailable(
            "The file changed while it was tested, so it was not updated. Run the test again.",
        ));
    }
    files::save(path, &now.encode(&updated)?)
        .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))?;
    (tested.verdict, tested.diff) =
        (Verdict::Updated, Some(masker.mask(&text::diff(&document.text, &updated))));
    Ok(())
}
