//! A data set's embeddings, and the stamped file that keeps them.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::dataset::{self, FORMAT_VERSION};
use super::{Dataset, Embedder, Record, compute};
use crate::error::{Error, Result};
use crate::rank;

/// Small enough that progress shows and Ctrl-C is prompt.
const BATCH: usize = 16;
const REBUILD: &str = "Rebuild them with `mdstep knowledge build`, giving it the same files and model.";

/// One for each record, in order.
pub struct Vectors {
    stamp: Stamp,
    rows: Vec<Vec<f32>>,
}

/// The file's first line.
#[derive(Serialize, Deserialize)]
struct Stamp {
    version: u64,
    model: String,
    fingerprint: String,
    dimensions: usize,
}

#[derive(Serialize, Deserialize)]
struct Row {
    id: String,
    /// Little-endian 32-bit floats, in Base64.
    vector: String,
}

impl Vectors {
    pub async fn compute(
        dataset: &Dataset,
        embedder: &Embedder,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self> {
        let mut rows = Vec::new();
        for batch in dataset.records.chunks(BATCH) {
            progress(rows.len() as u64, dataset.records.len() as u64);
            let (embedder, texts) = (embedder.clone(), batch.iter().map(Record::meaning).collect::<Vec<_>>());
            rows.extend(compute(move || embedder.embed(&texts)).await?);
        }
        let stamp = Stamp {
            version: FORMAT_VERSION,
            model: embedder.name().to_owned(),
            fingerprint: dataset.fingerprint(),
            dimensions: embedder.dimensions(),
        };
        Ok(Self { stamp, rows })
    }

    /// Only vectors may be replaced; worth asking before the slow part of a build.
    pub fn check_destination(path: &Path) -> Result<()> {
        dataset::check_replaceable(path)?;
        let has_contents = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
        let is_stamped = |text: String| Stamp::of(&text).is_some();
        if has_contents && !dataset::read_text(path).is_ok_and(is_stamped) {
            let what = if Dataset::read(path).is_ok() { "a data set" } else { "no file of vectors" };
            return Err(Error::bad_input(format!(
                "{} is {what}, and would be lost. Name another file with --vectors, or delete this one.",
                path.display()
            )));
        }
        Ok(())
    }

    pub fn write(&self, path: &Path, dataset: &Dataset) -> Result<()> {
        let mut lines = dataset::json_line(&self.stamp)?;
        for (record, row) in dataset.records.iter().zip(&self.rows) {
            let bytes: Vec<u8> = row.iter().flat_map(|value| value.to_le_bytes()).collect();
            lines +=
                &dataset::json_line(&Row { id: record.id.clone(), vector: BASE64_STANDARD.encode(bytes) })?;
        }
        dataset::publish(path, &lines)
    }

    /// `None` if there is no file.
    pub(super) fn read(path: &Path, dataset: &Dataset, model: &str) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        dataset::check_replaceable(path)?;
        let stale =
            |why: &str| Error::bad_input(format!("The vectors in {} {why}. {REBUILD}", path.display()));
        let damaged = || stale("are damaged or in another format");
        let text = dataset::read_text(path).map_err(|_| stale("cannot be read"))?;
        let stamp = Stamp::of(&text).ok_or_else(damaged)?;
        let lines = text.lines().filter(|line| !line.trim().is_empty()).skip(1);
        if stamp.model != model {
            return Err(stale(&format!("were made with {}, not {model}", stamp.model)));
        }
        if stamp.fingerprint != dataset.fingerprint() {
            return Err(stale("were made from other records"));
        }
        let rows = lines.map(|line| parse_row(line).filter(|row| row.len() == stamp.dimensions));
        let rows = rows.collect::<Option<Vec<_>>>().filter(|rows| rows.len() == dataset.records.len());
        let rows = rows.filter(|_| stamp.version == FORMAT_VERSION).ok_or_else(damaged)?;
        Ok(Some(Self { stamp, rows }))
    }

    /// A folder's model can be replaced under the same name.
    pub(super) fn checked_against(self, embedder: &Embedder) -> Result<Self> {
        if self.stamp.dimensions != embedder.dimensions() {
            let name = embedder.name();
            return Err(Error::bad_input(format!(
                "{name} has changed since the vectors were made. {REBUILD}"
            )));
        }
        Ok(self)
    }

    pub(super) fn similarities(&self, wanted: &[f32]) -> Vec<f32> {
        self.rows.iter().map(|row| rank::cosine(row, wanted)).collect()
    }
}

impl Stamp {
    fn of(text: &str) -> Option<Self> {
        serde_json::from_str(text.trim_start().lines().next()?).ok()
    }
}

fn parse_row(line: &str) -> Option<Vec<f32>> {
    let bytes = BASE64_STANDARD.decode(serde_json::from_str::<Row>(line).ok()?.vector).ok()?;
    Some(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
}
