//! Fetches a guide as Markdown.

use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, LOCATION};
use url::Url;

use super::html;
use crate::document;
use crate::error::{Error, Result};
use crate::http::{self, BodyError, Patience, Setback};

const MAX_PAGE_BYTES: usize = 5 << 20;
const MAX_REDIRECTS: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const PATIENCE: Patience = Patience { retries: 2, within: Duration::from_secs(15) };

/// A page as Markdown, within caps on size, time and redirects.
pub async fn fetch(url: &str) -> Result<String> {
    let url = Url::parse(url.trim()).ok().filter(is_web).ok_or_else(|| {
        Error::bad_input("That is not a web address. Give one that starts with http:// or https://.")
    })?;
    // Without the password and the query, either of which may be a secret.
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let too_slow = format!("it timed out after {} s. Try again, or save the page.", TIME_LIMIT.as_secs());
    let page = tokio::time::timeout(TIME_LIMIT, read_page(raw_form(url))).await.unwrap_or(Err(too_slow));
    page.map_err(|reason| Error::bad_input(format!("Cannot fetch {shown}: {reason}")))
}

pub fn is_url(text: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| text.get(..scheme.len()).is_some_and(|s| s.eq_ignore_ascii_case(scheme)))
}

async fn read_page(url: Url) -> Result<String, String> {
    let (bytes, content_type) = PATIENCE.retry(|| download(url.clone())).await?;
    let text = decode(&bytes, &content_type)?;
    if !is_html(&content_type, &text) {
        return Ok(text);
    }
    tokio::task::spawn_blocking(move || html::to_markdown(&text)).await.map_err(|error| error.to_string())?
}

/// The page, and its content type.
async fn download(url: Url) -> Result<(Vec<u8>, String), Setback<String>> {
    let response = follow(url).await?;
    let content_type = header(&response, &CONTENT_TYPE).unwrap_or_default().to_lowercase();
    let bytes = http::read_body(response, MAX_PAGE_BYTES).await.map_err(|error| match error {
        BodyError::TooLarge => Setback::lasting(format!(
            "it is larger than the limit of {} MiB. Save the part you need.",
            MAX_PAGE_BYTES >> 20
        )),
        BodyError::Broken(error) => Setback::of_connection(
            &error,
            format!("the download broke off ({}). Try again.", http::cause(&error)),
        ),
    })?;
    Ok((bytes, content_type))
}

async fn follow(mut url: Url) -> Result<reqwest::Response, Setback<String>> {
    let unreachable = |error| {
        Setback::of_connection(&error, format!("{}. Check the address and the network.", http::cause(&error)))
    };
    let unsafe_redirect =
        "it redirects to an address that is less secure, or not on the web. Give the final address.";
    for _ in 0..=MAX_REDIRECTS {
        let request = http::client_for(&url).build().map_err(unreachable)?.get(url.clone());
        let request = request.header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.5");
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let Some(location) = header(&response, &LOCATION).filter(|_| status.is_redirection()) else {
            let remedy =
                if http::may_pass(status.as_u16()) { "Try again later" } else { "Check the address" };
            return Err(Setback::of_response(&response, format!("the server answered {status}. {remedy}.")));
        };
        let next = url.join(location).ok().filter(is_web);
        url = next
            .filter(|next| next.scheme() == "https" || url.scheme() == "http")
            .ok_or_else(|| Setback::lasting(unsafe_redirect))?;
    }
    Err(Setback::lasting(format!("it redirects more than {MAX_REDIRECTS} times. Give the final address.")))
}

fn decode(bytes: &[u8], content_type: &str) -> Result<String, String> {
    let not_text = "it is not a text page. Give the address of a Markdown or HTML page.";
    let unlabelled = "it is not UTF-8, and its server names no encoding. Download it, and use --encoding.";
    if ["image/", "audio/", "video/", "application/pdf"].iter().any(|kind| content_type.starts_with(kind)) {
        return Err(not_text.to_owned());
    }
    let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    match label.and_then(|label| encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes())) {
        Some(encoding) => Some(encoding.decode(bytes).0.into_owned()).filter(|text| !text.contains('\0')),
        None if bytes.contains(&0) && document::decode(bytes).is_err() => None,
        None => {
            return document::decode(bytes).map(|decoded| decoded.text).map_err(|_| unlabelled.to_owned());
        }
    }
    .ok_or_else(|| not_text.to_owned())
}

fn is_html(content_type: &str, text: &str) -> bool {
    let start = text.trim_start().chars().take(14).collect::<String>().to_lowercase();
    content_type.contains("html") || start.starts_with("<!doctype html") || start.starts_with("<html")
}

/// The address of a file's page on GitHub becomes that of the file, which keeps its fences' attributes.
fn raw_form(url: Url) -> Url {
    let segments: Vec<&str> = url.path_segments().into_iter().flatten().collect();
    let raw = match (url.host_str(), segments.as_slice()) {
        (Some("github.com"), [owner, repository, "blob", rest @ ..]) => {
            Url::parse(&format!("https://raw.githubusercontent.com/{owner}/{repository}/{}", rest.join("/")))
                .ok()
        }
        _ => None,
    };
    raw.unwrap_or(url)
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn header<'a>(response: &'a reqwest::Response, name: &HeaderName) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
