//! Makes records from the installed man pages, by fixed rules.

mod outline;
mod pages;
mod records;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

pub use records::records_of;

use super::{Dataset, Progress, Record, compute, dataset};
use crate::cores;
use crate::error::{Error, Result};

const TEXT_TOOLS: &str = include_str!("../../../config/knowledge/shellgei.txt");

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// About 150 text tools in section 1: what each is for, and its options
    #[default]
    Shellgei,
    /// Every page, in full
    All,
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub profile: Profile,
    /// Replaces the profile's list of pages, but not its rules.
    pub commands: Vec<String>,
    /// Replaces the profile's sections. `all` is every one.
    pub sections: Vec<String>,
    /// The most pages to read.
    pub limit: Option<usize>,
    /// Such as `ja_JP.UTF-8`; by default the user's.
    pub locale: Option<String>,
}

pub struct Harvest {
    pub dataset: Dataset,
    pub pages: usize,
    /// How many of the pages were in the locale's language, and not the untranslated ones.
    pub translated: usize,
    /// Commands that the request named, but that have no page.
    pub missing: Vec<String>,
    /// Pages that `man` could not format.
    pub unreadable: Vec<String>,
}

/// A harvest replaces only an earlier one. Elsewhere `--dataset` names an input, so it is easily given here by mistake.
pub fn check_destination(path: &Path) -> Result<()> {
    dataset::check_replaceable(path)?;
    let is_harvest = |found: Dataset| found.records.iter().all(|record| record.id.starts_with("man:"));
    let has_contents = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    if has_contents && !Dataset::read(path).is_ok_and(is_harvest) {
        return Err(Error::bad_input(format!(
            "{} holds more than records of man pages, which would be lost. Delete it, or name another file with --dataset.",
            path.display()
        )));
    }
    Ok(())
}

pub async fn harvest(request: Request, progress: Progress) -> Result<Harvest> {
    compute(move || read_pages(&request, &progress)).await
}

fn read_pages(request: &Request, progress: &Progress) -> Result<Harvest> {
    let mut pages = pages::find(&request.names(), &request.sections(), request.locale.as_deref())?;
    let is_missing = |name: &&String| !pages.iter().any(|page| page.name == **name);
    let missing = request.commands.iter().filter(is_missing).cloned().collect();
    pages.truncate(request.limit.unwrap_or(usize::MAX));
    let done = AtomicU64::new(0);
    let read = |page: &pages::Page| -> Vec<Record> {
        progress("Reading man pages", done.fetch_add(1, Ordering::Relaxed), pages.len() as u64);
        let read = |page: &pages::Page| {
            records_of(&page.name, &page.section, &page.render().unwrap_or_default(), request.profile)
        };
        let mut records = read(page);
        // Some translations are older than the page's list of options.
        if let Some(original) =
            page.original.as_deref().filter(|_| records.iter().all(|record| record.option.is_none()))
        {
            records.extend(read(original).into_iter().filter(|record| record.option.is_some()));
        }
        records
    };
    let records = cores::map(pages.iter().collect(), 2, read);
    let (good, bad): (Vec<_>, Vec<_>) =
        pages.iter().zip(&records).partition(|(_, records)| !records.is_empty());
    if good.is_empty() {
        return Err(Error::bad_input(
            "No readable man page was found. Check --commands and --sections, and that the pages are installed.",
        ));
    }
    Ok(Harvest {
        pages: good.len(),
        translated: good.iter().filter(|(page, _)| page.translated).count(),
        missing,
        unreadable: bad.iter().map(|(page, _)| page.name.clone()).collect(),
        dataset: Dataset { records: records.into_iter().flatten().collect() },
    })
}

impl Request {
    /// Empty for every page.
    fn names(&self) -> Vec<&str> {
        if self.commands.is_empty() && self.profile == Profile::Shellgei {
            return TEXT_TOOLS
                .lines()
                .filter(|line| !line.starts_with('#'))
                .flat_map(str::split_whitespace)
                .collect();
        }
        self.commands.iter().map(String::as_str).collect()
    }

    /// Empty for every section.
    fn sections(&self) -> Vec<&str> {
        match self.profile {
            _ if self.sections.iter().any(|section| section == "all") => Vec::new(),
            Profile::Shellgei if self.sections.is_empty() => vec!["1"],
            _ => self.sections.iter().map(String::as_str).collect(),
        }
    }
}
