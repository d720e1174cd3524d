//! A command's arguments, sorted into options and operands.

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    pub options: Vec<Flag<'a>>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub struct Flag<'a> {
    /// Without dashes. `-rf` gives `r`, `f` and, for programs with one-dash long options, `rf`.
    pub name: &'a str,
    pub long: bool,
    /// What is attached to it, or else the next word.
    pub value: Option<&'a str>,
    pub index: usize,
}

#[derive(Debug)]
pub struct Operand<'a> {
    pub text: &'a str,
    pub index: usize,
    /// It follows an option that may have taken it as a value.
    pub doubtful: bool,
}

impl<'a> Arguments<'a> {
    /// `takes_value` is asked about options by their name and whether they are long.
    pub fn parse(words: &'a [String], takes_value: impl Fn(&str, bool) -> bool) -> Self {
        let mut parsed = Self::default();
        let (mut index, mut doubtful, mut ended) = (0, false, false);
        while let Some(word) = words.get(index) {
            if word == "--" && !ended {
                (ended, doubtful) = (true, false);
                parsed.options.push(Flag { name: "", long: true, value: None, index });
            } else if ended || word.len() < 2 || !word.starts_with('-') {
                parsed.operands.push(Operand { text: word, index, doubtful });
                doubtful = false;
            } else {
                let next = words.get(index + 1).map(String::as_str);
                let took = parsed.option(word, next, index, &takes_value);
                doubtful = took.is_none();
                index += took.unwrap_or(0);
            }
            index += 1;
        }
        parsed
    }

    /// `names` are spelled with their dashes, with spaces between.
    pub fn has(&self, names: &str) -> bool {
        self.named(names).next().is_some()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.named(names).find_map(|flag| flag.value)
    }

    pub fn named<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'s Flag<'a>> {
        self.options.iter().filter(move |flag| names.split(' ').any(|name| flag.is(name)))
    }

    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.operands.iter().map(|operand| operand.text)
    }

    /// Returns how many more words the option took, if it is known to have a value.
    fn option(
        &mut self,
        word: &'a str,
        next: Option<&'a str>,
        index: usize,
        takes_value: &impl Fn(&str, bool) -> bool,
    ) -> Option<usize> {
        let long = word.starts_with("--");
        let body = &word[1 + usize::from(long)..];
        let (name, attached) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
        let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
        let is_whole = long || (name.len() > 1 && (is_number || takes_value(name, false)));
        if long || name.len() > 1 {
            self.options.push(Flag { name, long, value: attached.or(next), index });
        }
        if is_whole {
            return if attached.is_some() { Some(0) } else { takes_value(name, long).then_some(1) };
        }
        for (at, _) in body.char_indices().take_while(|(_, c)| c.is_ascii_alphanumeric()) {
            let (name, rest) = (&body[at..=at], &body[at + 1..]);
            let value = if rest.is_empty() { next } else { Some(rest.strip_prefix('=').unwrap_or(rest)) };
            self.options.push(Flag { name, long, value, index });
            if takes_value(name, false) {
                return Some(usize::from(rest.is_empty()));
            }
        }
        attached.map(|_| 0)
    }
}

impl Flag<'_> {
    pub fn is(&self, spelled: &str) -> bool {
        spelled.strip_prefix(if self.long { "--" } else { "-" }) == Some(self.name)
    }
}
