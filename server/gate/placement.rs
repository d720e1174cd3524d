//! Where a script runs and what runs it. This is what is hashed, journalled and shown.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text::sha256;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    pub site: Site,
    /// The shell that the guide opened there, by its label, such as `app@localhost`.
    pub user: Option<String>,
    /// A folder for this script alone; the shell returns from it afterwards.
    pub folder: Option<String>,
    /// The command that runs the script in place of bash.
    pub interpreter: Option<String>,
}

/// A target as plain data.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    #[default]
    Local,
    Ssh(String),
    Sandbox(Enclosure),
    /// A throwaway replica of this machine or of an image.
    Rehearsal,
}

/// What a sandbox is made of, and what it may reach.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Enclosure {
    pub engine: String,
    /// `None` where it runs this machine's programs.
    pub image: Option<String>,
    pub workdir: Option<PathBuf>,
    pub network: bool,
    pub writable: bool,
    pub ports: Vec<String>,
}

impl Placement {
    pub fn at(site: Site) -> Self {
        Self { site, ..Self::default() }
    }

    /// The same in every release. It covers everything that an approval shows of the place.
    pub fn id(&self) -> String {
        let Self { site, user, folder, interpreter } = self;
        let reach = match site {
            Site::Sandbox(Enclosure { workdir, network, writable, ports, .. }) => {
                let workdir = workdir.as_deref().map(|folder| folder.to_string_lossy()).unwrap_or_default();
                format!("{workdir}\0{network}\0{writable}\0{}", ports.join(" "))
            }
            _ => String::new(),
        };
        let [user, folder, interpreter] =
            [user, folder, interpreter].map(|part| part.as_deref().unwrap_or(""));
        sha256([&site.id(), &reach, user, folder, interpreter].join("\0"))
    }
}

impl Site {
    /// Which machine or image it is. A sandbox keeps its id when it is allowed more, and so keeps its stored state.
    pub fn id(&self) -> String {
        match self {
            Self::Local => "local".to_owned(),
            Self::Ssh(destination) => format!("ssh:{destination}"),
            Self::Sandbox(Enclosure { engine, image, .. }) => {
                format!("{engine}:{}", image.as_deref().unwrap_or_default())
            }
            Self::Rehearsal => "rehearsal".to_owned(),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("this machine"),
            Self::Ssh(destination) => write!(f, "ssh {destination}"),
            Self::Sandbox(enclosure) => enclosure.fmt(f),
            Self::Rehearsal => f.write_str("a rehearsal"),
        }
    }
}

impl fmt::Display for Enclosure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} sandbox (", self.engine)?;
        if let Some(image) = &self.image {
            write!(f, "{image}, ")?;
        }
        f.write_str(if self.network { "network on" } else { "no network" })?;
        if !self.ports.is_empty() {
            write!(f, " because of ports {}", self.ports.join(" "))?;
        }
        write!(f, ", {} folder)", if self.writable { "writable" } else { "read-only" })
    }
}

impl fmt::Display for Placement {
    /// The machine and the user. An approval has rows of their own for the folder and the interpreter.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.user, &self.site) {
            (None, site) => site.fmt(f),
            (Some(user), site) if user.ends_with("@localhost") => write!(f, "{site}, as {user}"),
            (Some(shell), site) => write!(f, "{shell}, from {site}"),
        }
    }
}
