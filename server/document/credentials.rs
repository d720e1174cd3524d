//! The secrets that are written in a guide.

use super::Document;
use crate::secrets::Masker;

impl Masker {
    /// Reads what does not run too, since a log and a model get the whole text.
    pub fn learn_guide(&self, document: &Document) {
        for step in &document.steps {
            let script = step.parseable_script();
            self.learn_script(&script);
            self.add_labelled(&script);
        }
        let blocks = document.blocks.iter().filter(|block| block.hidden || block.left_out.is_some());
        let inline = document.inline_code.iter().map(|span| &document.text[span.clone()]);
        for code in blocks.map(|block| block.text.as_str()).chain(inline.filter(|code| code.contains(" -"))) {
            self.learn_script(code);
        }
    }
}
