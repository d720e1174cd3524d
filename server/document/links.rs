//! The links beside a step that lead to another part of the guide, or to another guide.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Document, Step};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub text: String,
    pub to: Destination,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Destination {
    /// An index into the document's sections.
    Section(usize),
    /// A Markdown file, relative to the guide's folder.
    Guide(String),
}

impl Document {
    /// Those in the prose before the step, and in what follows it under the same heading.
    pub fn links_beside(&self, step: &Step) -> Vec<Link> {
        let next_step = self.steps[step.number..].iter().map(|next| next.span.start);
        let next_heading = self.sections.iter().map(|section| section.span.start);
        let end = next_step
            .chain(next_heading)
            .filter(|&start| start >= step.span.end)
            .min()
            .unwrap_or(self.text.len());
        let is_beside = |offset: usize| (step.prose.start.min(step.span.start)..end).contains(&offset);
        let (mut links, mut open) = (Vec::new(), None);
        // The whole text is read, since a reference may be defined anywhere.
        for (event, span) in Parser::new(&self.text).into_offset_iter() {
            match (event, &mut open) {
                (Event::Start(Tag::Link { dest_url, .. }), _) if is_beside(span.start) => {
                    open = self.destination(&dest_url).map(|to| Link { text: String::new(), to });
                }
                (Event::Text(text) | Event::Code(text), Some(link)) => link.text += &text,
                (Event::End(TagEnd::Link), _) => {
                    let link =
                        open.take().filter(|link| !links.iter().any(|other: &Link| other.to == link.to));
                    links.extend(link);
                }
                _ => {}
            }
        }
        links
    }

    fn destination(&self, address: &str) -> Option<Destination> {
        let address = percent_encoding::percent_decode_str(address).decode_utf8().ok()?;
        let (file, anchor) = address.split_once('#').unwrap_or((&address, ""));
        if file.is_empty() {
            let is_meant =
                |title: &str| letters(title) == letters(anchor) || title.contains(&format!("{{#{anchor}}}"));
            return self
                .sections
                .iter()
                .position(|section| is_meant(&section.title))
                .map(Destination::Section);
        }
        let is_local = !file.contains(':') && !file.starts_with('/');
        (is_local && file.to_lowercase().ends_with(".md")).then(|| Destination::Guide(file.to_owned()))
    }
}

/// Site generators agree on a heading's anchor in nothing else.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
