//! Downloads a model's files from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use reqwest::{Client, RequestBuilder, StatusCode};

use super::{Fallible, Progress};
use crate::error::{Error, Result, root_cause};
use crate::files;
use crate::http::{self, Patience, Setback};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const MAX_FILE_BYTES: u64 = 4 << 30;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const STALL_TIMEOUT: Duration = Duration::from_secs(120);
const PATIENCE: Patience = Patience { retries: 3, within: Duration::MAX };

/// Each file, and whether a model must have it. Small ones come first, so that a wrong name fails at once.
const FILES: [(&str, bool); 5] = [
    ("config.json", true),
    ("sentence_bert_config.json", false),
    ("1_Pooling/config.json", false),
    ("tokenizer.json", true),
    ("model.safetensors", true),
];

/// `owner/name`, with nothing that could leave a URL's path or the data folder.
pub fn is_repository(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

/// `folder` appears only once it is whole.
pub async fn download(repository: &str, folder: &Path, progress: &Progress) -> Result<()> {
    let failed = |reason: String| {
        Error::unavailable(format!(
            "Cannot download the embedding model {repository}: {reason}. Check its name and the network, \
             name a folder with --knowledge-model, or set DISABLE_EMBEDDINGS=1 to search by text alone."
        ))
    };
    fetch_all(repository, folder, progress).await.map_err(|error| failed(root_cause(&*error)))
}

async fn fetch_all(repository: &str, folder: &Path, progress: &Progress) -> Fallible<()> {
    if variable("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
    {
        return Err("HF_HUB_OFFLINE is set".into());
    }
    let parent = folder.parent().unwrap_or(folder);
    files::create_private_dir(parent)?;
    let partial = tempfile::Builder::new().prefix(".partial-").tempdir_in(parent)?;
    let client = http::client().connect_timeout(CONNECT_TIMEOUT).read_timeout(STALL_TIMEOUT).build()?;
    for (file, required) in FILES {
        let path = partial.path().join(file);
        PATIENCE.retry(|| save(request(&client, repository, file), &path, file, required, progress)).await?;
    }
    match std::fs::rename(partial.path(), folder) {
        // Another mdstep may have finished the same download first.
        Err(error) if !folder.is_dir() => Err(error.into()),
        _ => Ok(()),
    }
}

fn request(client: &Client, repository: &str, file: &str) -> RequestBuilder {
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.to_owned());
    let request = client.get(format!("{}/{repository}/resolve/main/{file}", endpoint.trim_end_matches('/')));
    match variable("HF_TOKEN") {
        Some(token) => request.bearer_auth(token),
        None => request,
    }
}

/// These belong to Hugging Face's tools, and no folder's settings file may redirect a download.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

async fn save(
    request: RequestBuilder,
    path: &Path,
    name: &str,
    required: bool,
    progress: &Progress,
) -> Result<(), Setback<String>> {
    let broken = |error| Setback::of_connection(&error, http::cause(&error));
    let unwritable = |error: std::io::Error| Setback::lasting(error.to_string());
    let mut response = request.send().await.map_err(broken)?;
    match response.status() {
        StatusCode::OK => {}
        StatusCode::NOT_FOUND | StatusCode::FORBIDDEN if !required => return Ok(()),
        status => {
            return Err(Setback::of_response(&response, format!("the hub answered {status} for {name}")));
        }
    }
    let mut file = files::append_private(path).map_err(unwritable)?;
    // An attempt that broke off left its start.
    file.set_len(0).map_err(unwritable)?;
    let (label, total) = (format!("Downloading {name} (MB)"), response.content_length().unwrap_or(0));
    let mut done = 0;
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        done += chunk.len() as u64;
        if done.max(total) > MAX_FILE_BYTES {
            return Err(Setback::lasting(format!(
                "{name} is larger than the limit of {} GiB",
                MAX_FILE_BYTES >> 30
            )));
        }
        file.write_all(&chunk).map_err(unwritable)?;
        if total >= 1_000_000 {
            progress(&label, done / 1_000_000, total / 1_000_000);
        }
    }
    file.sync_all().map_err(unwritable)
}
