//! Where programs take a credential, when no label says so.

use crate::secrets::{Hint, hint};
use crate::text::{is_listed, program};

#[derive(Clone, Copy)]
enum Takes {
    /// `-pX`. A word after the flag is something else.
    Joined(&'static str),
    /// `-k X`, where `-key` is another flag.
    Spaced(&'static str),
    /// `-p X` or `-pX`, and for a long flag `--name=X`.
    Flag(&'static str),
    /// As `Flag`, after the user's name and this sign.
    AfterUser(&'static str, char),
    /// The last word, if this one is given.
    LastWith(&'static str),
}

use Takes::*;

const MYSQL: &str = "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh mysqlbinlog mariadb \
    mariadb-dump mariadb-admin";
/// Their `--password` takes no word: it makes them ask.
const ASKING: &str = "psql pg_dump pg_dumpall pg_restore pg_basebackup createuser createdb";

const PROGRAMS: &[(&str, &[Takes])] = &[
    (MYSQL, &[Joined("-p")]),
    ("7z 7za 7zr rar unrar", &[Joined("-p")]),
    (
        "curl",
        &[
            AfterUser("-u", ':'),
            AfterUser("--user", ':'),
            AfterUser("-U", ':'),
            AfterUser("--proxy-user", ':'),
        ],
    ),
    ("http https xh", &[AfterUser("-a", ':'), AfterUser("--auth", ':')]),
    ("etcdctl", &[AfterUser("--user", ':')]),
    (
        "skopeo podman buildah",
        &[AfterUser("--creds", ':'), AfterUser("--src-creds", ':'), AfterUser("--dest-creds", ':')],
    ),
    ("smbclient rpcclient", &[AfterUser("-U", '%')]),
    ("lftp", &[AfterUser("-u", ',')]),
    // `login` stands for `docker login`, `az login` and their like.
    (
        "sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell twine",
        &[Flag("-p")],
    ),
    ("redis-cli valkey-cli", &[Flag("-a"), Flag("AUTH")]),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami", &[Flag("-w")]),
    ("sqlcmd bcp zip unzip ipmitool mosquitto_pub mosquitto_sub", &[Flag("-P")]),
    ("openssl", &[Spaced("-k"), Joined("pass:")]),
    (
        "htpasswd",
        &[
            LastWith("-b"),
            LastWith("-bc"),
            LastWith("-cb"),
            LastWith("-nb"),
            LastWith("-Bbn"),
            LastWith("-nbB"),
            LastWith("-bB"),
        ],
    ),
    ("rabbitmqctl", &[LastWith("add_user"), LastWith("change_password")]),
    ("mysqladmin", &[LastWith("password")]),
    ("vault", &[LastWith("unseal")]),
];

/// A credential that is the end of a word.
pub struct Argument<'a> {
    pub program: &'a str,
    pub word: usize,
    pub offset: usize,
}

pub fn takes_credentials(word: &str) -> bool {
    PROGRAMS.iter().any(|(names, _)| is_listed(names, program(word))) || word == "chpasswd"
}

/// The program may be any of the words, which sees through `sudo`, `docker exec` and every other wrapper.
pub fn arguments<'a>(words: &[&'a str]) -> Vec<Argument<'a>> {
    let mut found = Vec::new();
    for (names, ways) in PROGRAMS {
        let Some(at) = words.iter().position(|word| is_listed(names, program(word))) else { continue };
        // What follows `sshpass -p X` is another program, with a `-p` of its own.
        let first =
            ways.iter().filter_map(|way| (at + 1..words.len()).find_map(|index| way.find(words, index)));
        found.extend(first.map(|(word, offset)| Argument { program: program(words[at]), word, offset }));
    }
    let asks = words.iter().any(|word| is_listed(ASKING, program(word)) || is_listed(MYSQL, program(word)));
    for (index, pair) in words.windows(2).enumerate() {
        // `--token X`, `-storepass X`, and `aws configure set aws_secret_access_key X`.
        let is_setting = index > 0 && words[index - 1] == "set";
        let is_label =
            (pair[0].starts_with('-') || is_setting) && !pair[0].contains(['=', ' ']) && pair[0].len() > 4;
        let names_one = matches!(pair[0], "--secret" | "-pass");
        if is_label && !asks && !names_one && !pair[1].starts_with('-') && hint(pair[0]) == Hint::Sure {
            found.push(Argument { program: pair[0], word: index + 1, offset: 0 });
        }
    }
    found
}

/// Whether the command reads a password on its standard input, and the sign that comes before it there.
pub fn reads_password(words: &[&str]) -> Option<Option<char>> {
    let has = |wanted: &str| words.iter().any(|word| program(word) == wanted);
    let has_flag = words.iter().any(|word| {
        matches!(*word, "--with-token" | "--passphrase-fd")
            || word.strip_suffix("-stdin").is_some_and(|flag| hint(flag) == Hint::Sure)
    });
    match () {
        () if has("chpasswd") => Some(Some(':')),
        () if has_flag
            || words.starts_with(&["sudo", "-S"])
            || has("passwd")
            || has("smbpasswd")
            || has("kinit") =>
        {
            Some(None)
        }
        () => None,
    }
}

impl Takes {
    /// The word and the offset in it, if `words[index]` is this flag.
    fn find(self, words: &[&str], index: usize) -> Option<(usize, usize)> {
        let word = words[index];
        let value_of = |flag: &str| {
            let is_short = flag.len() == 2;
            // `-sSu user:X`
            let ends_cluster = is_short
                && matches!(self, AfterUser(..))
                && word.len() <= 6
                && word.ends_with(&flag[1..])
                && word
                    .strip_prefix('-')
                    .is_some_and(|letters| letters.bytes().all(|byte| byte.is_ascii_alphabetic()));
            match word.strip_prefix(flag) {
                _ if word == flag || ends_cluster => (index + 1 < words.len()).then_some((index + 1, 0)),
                Some(_) if is_short => Some((index, flag.len())),
                Some(rest) => rest.starts_with('=').then_some((index, flag.len() + 1)),
                None => None,
            }
        };
        match self {
            Joined(flag) => {
                (word.len() > flag.len() && word.starts_with(flag)).then_some((index, flag.len()))
            }
            Spaced(flag) => value_of(flag).filter(|_| word == flag),
            Flag(flag) => value_of(flag).filter(|(at, offset)| !words[*at][*offset..].starts_with('-')),
            AfterUser(flag, sign) => {
                let (at, offset) = value_of(flag)?;
                Some((at, offset + words[at][offset..].find(sign)? + 1))
            }
            LastWith(flag) => (word == flag && index + 1 < words.len()).then_some((words.len() - 1, 0)),
        }
    }
}
