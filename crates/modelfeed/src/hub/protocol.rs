//! What is asked of the Hub about one repository, and what its answers mean.

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::{
    Body,
    http::{HeaderMap, Method, Response, StatusCode},
};
use url::Url;

use super::{
    Fault,
    client::{Client, Request, header},
    names::{Name, is_segment},
    retry::{Patience, Setback, persist},
    settings::Settings,
};
use crate::{HubProblem, web};

/// A file is held in memory until it is whole. The largest vocabularies have some tens of megabytes.
const MAX_BYTES: u64 = 1 << 30;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED.remove(b'/');

pub(super) struct Hub<'a> {
    id: &'a str,
    settings: &'a Settings,
    client: Client<'a>,
}

/// The answer about a file.
pub(super) struct Found {
    pub commit: Option<Name>,
    /// None if there is no such file.
    pub pointer: Option<Pointer>,
}

/// What identifies the content of a file, and where to get it.
pub(super) struct Pointer {
    pub etag: Name,
    pub size: Option<u64>,
    path: String,
    url: Url,
}

impl<'a> Hub<'a> {
    pub fn new(id: &'a str, settings: &'a Settings) -> Self {
        let client = Client::new(settings);
        Self {
            id,
            settings,
            client,
        }
    }

    pub fn find(&self, revision: &str, path: &str, patience: Patience) -> Result<Found, Fault> {
        let url = self.url(format!(
            "{}/resolve/{}/{}",
            self.id,
            utf8_percent_encode(revision, ESCAPED),
            utf8_percent_encode(path, ESCAPED_IN_PATH)
        ))?;
        // With nothing to fall back on, it is worth waiting for a mirror that is filling its cache.
        let usual = if patience == Patience::Retries {
            60
        } else {
            10
        };
        let timeout = (self.settings.etag_timeout).unwrap_or(Duration::from_secs(usual));
        persist(path, patience, &self.settings.waiter, || {
            let (method, url) = (Method::HEAD, url.clone());
            let mut request = Request {
                method,
                url,
                from: 0,
                timeout,
            };
            let mut commit = None;
            let mut note_commit = |headers: &HeaderMap| {
                commit = header(headers, "x-repo-commit")
                    .map(String::from)
                    .or(commit.take());
            };
            // A redirect to a store describes the file itself. The store's own ETag is another.
            let response = self.client.follow(&mut request, |headers, leaves| {
                note_commit(headers);
                let has = |name| headers.contains_key(name);
                !(has("x-linked-etag") || (leaves && has("etag") && has("x-repo-commit")))
            })?;
            note_commit(response.headers());
            let commit = commit.map(|it| name(path, "commit", &it)).transpose()?;
            let pointer = self.pointer(path, &response, request.url)?;
            Ok(Found { commit, pointer })
        })
    }

    fn pointer(
        &self,
        path: &str,
        response: &Response<Body>,
        url: Url,
    ) -> Result<Option<Pointer>, Fault> {
        let status = response.status();
        let said = |name| header(response.headers(), name);
        let missing = || HubProblem::Missing {
            revision: self.settings.revision.as_str().into(),
        };
        let is_bad_token =
            said("x-error-message").is_some_and(|it| it.starts_with("Invalid credentials"));
        let problem = match (status.as_u16(), said("x-error-code")) {
            _ if status.is_success() || status.is_redirection() => None,
            (_, Some("EntryNotFound")) | (404, None) => return Ok(None),
            (_, Some("GatedRepo")) => Some(HubProblem::Gated),
            (_, Some("RepoNotFound" | "RevisionNotFound")) => Some(missing()),
            // To a stranger the Hub does not tell a private model from one that does not exist.
            (401, _) if !is_bad_token => Some(missing()),
            (401 | 403, _) => Some(HubProblem::Forbidden),
            _ => return Err(unexpected(path, response)),
        };
        if let Some(problem) = problem {
            return Err(Fault::Hub(problem));
        }
        let etag = said("x-linked-etag").or(said("etag"));
        let etag = etag.ok_or_else(|| not_a_hub(path, "ETag"))?;
        let length =
            said("content-length").filter(|_| status.is_success() && encoding(response).is_none());
        let size = said("x-linked-size")
            .or(length)
            .and_then(|it| it.parse().ok());
        Ok(Some(Pointer {
            etag: name(
                path,
                "ETag",
                etag.trim_start_matches(['W', '/']).trim_matches('"'),
            )?,
            // Some servers give every answer to HEAD a length of 0.
            size: size.filter(|&size| size > 0),
            path: path.into(),
            url,
        }))
    }

    pub fn get(&self, pointer: &Pointer) -> Result<Vec<u8>, Fault> {
        self.download(&pointer.path, &pointer.url, pointer.size)
    }

    /// The names of the files in a folder. There are none if the server does not list files.
    pub fn list(&self, commit: &str, folder: &str) -> Result<Vec<String>, Fault> {
        let escaped = utf8_percent_encode(folder, ESCAPED);
        let url = self.url(format!("api/models/{}/tree/{commit}/{escaped}", self.id))?;
        let entries: Vec<Value> = match self.download(folder, &url, None) {
            Ok(json) => serde_json::from_slice(&json).unwrap_or_default(),
            Err(Fault::Hub(HubProblem::Failed { .. })) => Vec::new(),
            Err(fault) => return Err(fault),
        };
        let files = entries.iter().filter(|entry| entry["type"] == "file");
        let names =
            files.filter_map(|it| it["path"].as_str()?.strip_prefix(folder)?.strip_prefix('/'));
        Ok(names
            .filter(|it| is_segment(it))
            .map(String::from)
            .collect())
    }

    /// A transfer that breaks is resumed where it stopped, if the server can do that.
    fn download(&self, path: &str, url: &Url, size: Option<u64>) -> Result<Vec<u8>, Fault> {
        let limit = size.unwrap_or(MAX_BYTES).min(MAX_BYTES);
        let (mut bytes, mut furthest) = (Vec::new(), 0);
        persist(path, Patience::Retries, &self.settings.waiter, || {
            let mut request = Request {
                method: Method::GET,
                url: url.clone(),
                from: bytes.len(),
                timeout: self.settings.download_timeout,
            };
            let response = self.client.follow(&mut request, |_, _| true)?;
            let range = header(response.headers(), "content-range").unwrap_or_default();
            match response.status() {
                StatusCode::OK => bytes.clear(),
                StatusCode::PARTIAL_CONTENT
                    if range.starts_with(&format!("bytes {}-", bytes.len())) => {}
                // The transfer broke after its last byte, so there is no range left to ask for.
                StatusCode::RANGE_NOT_SATISFIABLE if !bytes.is_empty() => {
                    bytes.clear();
                    return Err(Setback::Broken {
                        reason: "it cannot be resumed".into(),
                        came_further: false,
                    });
                }
                _ => return Err(unexpected(path, &response).into()),
            }
            if let Some(encoding) = encoding(&response) {
                let reason = format!("{path} came in the unknown encoding {encoding:?}");
                return Err(Fault::failed(reason).into());
            }
            let room = (limit + 1).saturating_sub(bytes.len() as u64);
            let (more, broken) = self.client.read(response.into_body(), room)?;
            bytes.extend(more);
            let Some(reason) = broken else { return Ok(()) };
            let came_further = bytes.len() > furthest;
            furthest = furthest.max(bytes.len());
            Err(Setback::Broken {
                reason,
                came_further,
            })
        })?;
        let found = bytes.len() as u64;
        match size {
            _ if found > limit => Err(Fault::failed(format!(
                "{path} arrived with more than {limit} bytes"
            ))),
            Some(size) if found != size => Err(Fault::failed(format!(
                "{path} arrived with {found} bytes instead of {size}"
            ))),
            _ => Ok(bytes),
        }
    }

    fn url(&self, path: String) -> Result<Url, Fault> {
        let url = Url::parse(&format!(
            "{}/{path}",
            self.settings.endpoint.trim_end_matches('/')
        ));
        (url.ok().filter(web::is_http))
            .ok_or_else(|| Fault::failed("HF_ENDPOINT is not an http or https URL"))
    }
}

/// The encoding that the body is still in. ureq undoes gzip, and then removes the header.
fn encoding(response: &Response<Body>) -> Option<&str> {
    header(response.headers(), "content-encoding").filter(|it| !it.eq_ignore_ascii_case("identity"))
}

fn name(path: &str, what: &str, text: &str) -> Result<Name, Fault> {
    Name::new(text).ok_or_else(|| Fault::failed(format!("{path} has the invalid {what} {text:?}")))
}

fn unexpected(path: &str, response: &Response<Body>) -> Fault {
    let message = header(response.headers(), "x-error-message");
    let message = message.map(|it| format!(": {it}")).unwrap_or_default();
    Fault::failed(format!(
        "{path}: the server answered {}{message}",
        response.status()
    ))
}

pub(super) fn not_a_hub(path: &str, header: &str) -> Fault {
    Fault::failed(format!(
        "the answer about {path} has no {header} header; check HF_ENDPOINT and any proxy"
    ))
}
