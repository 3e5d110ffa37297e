//! What the Hub client and the media downloads have in common.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use ureq::{
    Agent,
    config::ConfigBuilder,
    http::{HeaderMap, header::LOCATION},
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};
use url::Url;

/// How long a cancellation may go unnoticed.
pub(crate) const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// Trusts the certificates that the system trusts, and leaves redirects and proxies to the caller.
pub(crate) fn config() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder()
        .max_redirects(0)
        .proxy(None)
        .user_agent(concat!("modelfeed/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build())
}

/// Ends the requests of an agent and its clones when it is dropped.
pub(crate) struct Shutter(pub Agent);

impl Drop for Shutter {
    fn drop(&mut self) {
        self.0.clone().shutdown();
    }
}

/// The next result of other threads, or none if they are gone. It stops waiting as soon as
/// `proceed` fails, which a thread that resolves a name or connects could not do itself.
pub(crate) fn receive<T, E>(
    results: &Receiver<T>,
    proceed: impl Fn() -> Result<(), E>,
) -> Result<Option<T>, E> {
    loop {
        proceed()?;
        match results.recv_timeout(BETWEEN_LOOKS) {
            Err(RecvTimeoutError::Timeout) => {}
            result => return Ok(result.ok()),
        }
    }
}

/// Where a redirect from `url` leads, read as a browser reads it, if that is an http(s) URL.
pub(crate) fn destination(url: &Url, headers: &HeaderMap) -> Option<Url> {
    let location = String::from_utf8_lossy(headers.get(LOCATION)?.as_bytes());
    url.join(&location).ok().filter(is_http)
}

pub(crate) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The `Authorization` for the user and password in a URL. ureq would send them still
/// percent-encoded.
pub(crate) fn credentials(url: &Url) -> Option<String> {
    let both = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let decoded = Vec::from_iter(percent_decode_str(&both));
    (both != ":").then(|| format!("Basic {}", BASE64_STANDARD.encode(decoded)))
}
