//! The system that a route is for, and how near to it the systems are that a guide names.

use crate::document::context::{Requirement, Source, Way};
use crate::document::cues::systems::{Facet, Platform};
use crate::error::{Error, Result};

/// Between the steps of a lineage there is room for a relative, and for a way's architecture and shell.
const STEP: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct System {
    /// Itself first, then what it derives from.
    lineage: Vec<&'static Platform>,
    architecture: Option<&'static Platform>,
    /// Beside bash, which runs the steps.
    login_shell: Option<&'static Platform>,
    /// The ids of the installers that it has from other systems, as Homebrew on Linux.
    borrowed: Vec<String>,
}

impl System {
    /// The distance of what names no system.
    pub(super) const ANY: usize = 100 * STEP;

    /// `ids` is `macos`, `windows`, or os-release's `ID` and then its `ID_LIKE`.
    pub fn new(ids: &str) -> Self {
        let known = |id: &str| Platform::named(id).or_else(|| Platform::named(id.split('-').next()?));
        let mut lineage: Vec<_> = ids
            .split_whitespace()
            .filter_map(known)
            .filter(|known| known.is_os())
            .flat_map(Platform::lineage)
            .collect();
        if lineage.is_empty() {
            lineage.extend(Platform::named("linux").into_iter().flat_map(Platform::lineage));
        }
        lineage.sort_by_key(|platform| std::cmp::Reverse(platform.lineage().count()));
        lineage.dedup();
        let login_shell = Platform::named("zsh").filter(|_| lineage[0].id == "macos");
        Self { lineage, architecture: None, login_shell, borrowed: Vec::new() }
    }

    /// For `--system`, where a name that is not known is more likely a slip than a rare Linux.
    pub fn named(id: &str) -> Result<Self> {
        let id = id.to_lowercase();
        if [id.as_str(), id.split('-').next().unwrap_or_default()]
            .iter()
            .any(|id| Platform::named(id).is_some_and(Platform::is_os))
        {
            return Ok(Self::new(&id));
        }
        let ids: Vec<&str> =
            Platform::all().filter(|known| known.is_os()).map(|known| known.id.as_str()).collect();
        Err(Error::bad_input(format!(
            "--system {id} is no system that mdstep knows. Name the nearest of: {}.",
            ids.join(", ")
        )))
    }

    pub fn with_architecture(self, name: &str) -> Self {
        Self {
            architecture: Platform::named(name).filter(|known| known.facet == Facet::Architecture),
            ..self
        }
    }

    pub fn with_login_shell(self, name: &str) -> Self {
        Self { login_shell: Platform::named(name).filter(|known| known.id == "zsh"), ..self }
    }

    pub fn with_installer(mut self, id: &str) -> Self {
        self.borrowed.push(id.to_owned());
        self
    }

    pub fn id(&self) -> &str {
        &self.lineage[0].id
    }

    pub(super) fn meets(&self, requirement: &Requirement) -> bool {
        matches!(requirement.source, Source::Installer(id) if self.borrowed.iter().any(|own| own == id))
            || self.distance(&requirement.platforms).is_some()
    }

    /// Whether the way's installer would have to be brought from another system first.
    pub(super) fn lacks(&self, way: &Way) -> bool {
        way.prefers.is_some_and(|home| {
            !self.lineage.contains(&home)
                && !way.method.is_some_and(|id| self.borrowed.iter().any(|own| own == id))
        })
    }

    pub(super) fn distance_to(&self, way: &Way) -> Option<usize> {
        let own = self.distance(&way.systems)?;
        let is_own = way.systems.iter().any(|named| !named.is_generic() && self.lineage.contains(named));
        if self.lacks(way) || (way.is_general && !is_own) {
            return Some(Self::ANY);
        }
        let at_home = way.prefers.and_then(|home| self.distance(&[home]));
        let inside = way
            .offers
            .iter()
            .filter(|offer| offer.is_os() && !offer.is_generic())
            .filter_map(|offer| self.distance(&[offer]));
        Some(inside.chain(at_home).filter(|_| own == Self::ANY).min().unwrap_or(own))
    }

    /// None if the system is none of these. Those of different facets must all hold.
    pub(super) fn distance(&self, named: &[&'static Platform]) -> Option<usize> {
        let of = |facet: Facet| named.iter().copied().filter(move |platform| platform.facet == facet);
        let mut distance = if of(Facet::Os).next().is_some() {
            of(Facet::Os).filter_map(|os| self.os_distance(os)).min()?
        } else {
            Self::ANY
        };
        if let (Some(own), Some(_)) = (self.architecture, of(Facet::Architecture).next()) {
            distance -= of(Facet::Architecture).any(|named| named == own).then_some(1)?;
        }
        if of(Facet::Shell).next().is_some() {
            let rank = |shell: &Platform| {
                if Some(shell) == self.login_shell { Some(2) } else { (shell.id == "bash").then_some(1) }
            };
            distance -= of(Facet::Shell).filter_map(rank).max()?;
        }
        Some(distance)
    }

    /// A derivative's guide mostly holds for its parent too, but less surely than the parent's own.
    fn os_distance(&self, named: &'static Platform) -> Option<usize> {
        let position = |platform: &Platform| self.lineage.iter().position(|own| *own == platform);
        let is_family = |platform: &&'static Platform| {
            platform.lineage().any(|like| like.id == "linux") && !platform.is_generic()
        };
        let family_end = self.lineage.iter().take_while(|own| !own.is_generic()).count();
        let as_relative =
            || named.lineage().filter(is_family).find_map(position).map(|_| family_end * STEP + STEP / 2);
        position(named).map(|at| (at + 1) * STEP).or_else(as_relative)
    }
}
