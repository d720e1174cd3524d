//! A command's arguments, sorted into options and operands.
//!
//! Where the spelling leaves doubt, [`Arguments::has`] says yes and [`Arguments::surely_has`] says no. The first
//! is for what makes a command graver, and the second for what excuses it.

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    pub options: Vec<Flag<'a>>,
    pub operands: Vec<Operand<'a>>,
    /// Whether some option is not known to be harmless.
    pub may_act: bool,
}

#[derive(Debug, Clone)]
pub struct Flag<'a> {
    /// Without dashes. `-rf` gives `r`, `f` and, for programs with one-dash long options, `rf`.
    pub name: &'a str,
    pub long: bool,
    /// What is attached to it, or else the next word.
    pub value: Option<&'a str>,
    pub index: usize,
    /// It follows a letter that may have taken it as a value.
    pub doubtful: bool,
    /// It is not one of the program's options in full, so it may be the start of one.
    pub may_abbreviate: bool,
}

#[derive(Debug, Clone)]
pub struct Operand<'a> {
    pub text: &'a str,
    pub index: usize,
    /// It follows an option that may have taken it as a value.
    pub doubtful: bool,
}

/// What is known of one option.
#[derive(Debug, Clone, Copy, Default)]
pub struct Meaning {
    pub arity: Arity,
    pub is_harmless: bool,
    /// Whether it is described under this very name.
    pub is_exact: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Arity {
    #[default]
    Unknown,
    Switch,
    Value,
    /// It has a value only if one is attached.
    Attached,
}

impl<'a> Arguments<'a> {
    /// `describe` is given the operands so far, an option's name, and whether it is long.
    pub fn parse(words: &'a [String], describe: impl Fn(&[Operand], &str, bool) -> Meaning) -> Self {
        let mut parsed = Self::default();
        let (mut index, mut doubtful, mut ended) = (0, false, false);
        while let Some(word) = words.get(index) {
            if word == "--" && !ended {
                (ended, doubtful) = (true, false);
                parsed.options.push(Flag::new("", true, None, index));
            } else if ended || word.len() < 2 || !word.starts_with('-') {
                parsed.operands.push(Operand { text: word, index, doubtful });
                doubtful = false;
            } else {
                let next = words.get(index + 1).map(String::as_str);
                let arity = parsed.option(word, next, index, &describe);
                doubtful = arity == Arity::Unknown;
                index += usize::from(arity == Arity::Value);
            }
            index += 1;
        }
        parsed
    }

    /// `names` are spelled with their dashes, with spaces between.
    pub fn has(&self, names: &str) -> bool {
        self.named(names).next().is_some()
    }

    pub fn surely_has(&self, names: &str) -> bool {
        self.options.iter().any(|flag| names.split(' ').any(|name| flag.is(name)))
    }

    /// The last one, which most programs obey.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        let last = |doubtful| {
            self.named(names).filter(|flag| flag.doubtful == doubtful).filter_map(|flag| flag.value).last()
        };
        last(false).or_else(|| last(true))
    }

    pub fn named<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'s Flag<'a>> {
        self.options.iter().filter(move |flag| names.split(' ').any(|name| flag.may_be(name)))
    }

    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &'a str> + Clone {
        self.operands.iter().map(|operand| operand.text)
    }

    /// Returns what the word does to the next one.
    fn option(
        &mut self,
        word: &'a str,
        next: Option<&'a str>,
        index: usize,
        describe: &impl Fn(&[Operand], &str, bool) -> Meaning,
    ) -> Arity {
        let long = word.starts_with("--");
        let body = &word[1 + usize::from(long)..];
        let (name, attached) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
        if long || name.len() > 1 {
            let meaning = describe(&self.operands, name, long);
            let may_abbreviate = long && !meaning.is_exact && !name.is_empty();
            self.options.push(Flag { may_abbreviate, ..Flag::new(name, long, attached.or(next), index) });
            if long || meaning.arity != Arity::Unknown || name.bytes().all(|byte| byte.is_ascii_digit()) {
                self.may_act |= !meaning.is_harmless;
                return if attached.is_some() { Arity::Switch } else { meaning.arity };
            }
        }
        let mut doubtful = false;
        for (at, letter) in body.char_indices() {
            if !letter.is_ascii_alphanumeric() {
                self.may_act |= !doubtful;
                break;
            }
            let (name, rest) = (&body[at..=at], &body[at + 1..]);
            let value = if rest.is_empty() { next } else { Some(rest.strip_prefix('=').unwrap_or(rest)) };
            let meaning = describe(&self.operands, name, false);
            self.options.push(Flag { doubtful, ..Flag::new(name, false, value, index) });
            self.may_act |= !meaning.is_harmless;
            match meaning.arity {
                Arity::Value | Arity::Attached if !doubtful => {
                    return if rest.is_empty() { meaning.arity } else { Arity::Switch };
                }
                // After an unknown switch, this would be the option that takes the next word.
                Arity::Value if rest.is_empty() => return Arity::Value,
                Arity::Switch => {}
                _ => doubtful = true,
            }
        }
        if doubtful && attached.is_none() { Arity::Unknown } else { Arity::Switch }
    }
}

impl<'a> Flag<'a> {
    fn new(name: &'a str, long: bool, value: Option<&'a str>, index: usize) -> Self {
        Self { name, long, value, index, doubtful: false, may_abbreviate: false }
    }

    pub fn is(&self, spelled: &str) -> bool {
        !self.doubtful && self.bare(spelled) == Some(self.name)
    }

    pub fn may_be(&self, spelled: &str) -> bool {
        self.bare(spelled)
            .is_some_and(|name| name == self.name || (self.may_abbreviate && name.starts_with(self.name)))
    }

    fn bare<'s>(&self, spelled: &'s str) -> Option<&'s str> {
        spelled.strip_prefix(if self.long { "--" } else { "-" })
    }
}
