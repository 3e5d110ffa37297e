//! One download, with its redirects.

use std::{
    io::{self, Read},
    net::IpAddr,
    time::{Duration, Instant},
};

use ureq::{Agent, Body, http::header::AUTHORIZATION, unversioned::transport::DefaultConnector};
use url::Url;
use vlm_processors::bindings::Allowance;

use super::address::Guard;
use crate::web::{self, Shutter};

const MAX_REDIRECTS: usize = 5;
/// The bytes that are read before they are counted.
const CHUNK: u64 = 1 << 16;

/// What the downloads of one request share. No connection outlives it, so a forked process shares none.
#[derive(Clone)]
pub(super) struct Client {
    agent: Agent,
    /// None if it is too far off to be told.
    deadline: Option<Instant>,
    allowance: Allowance,
}

impl Client {
    pub fn new(timeout: Duration, may_reach: fn(IpAddr) -> bool, allowance: &Allowance) -> Self {
        // A server may close an idle connection just as it is used again.
        let config = web::config().max_idle_connections(0).build();
        Self {
            agent: Agent::with_parts(config, DefaultConnector::default(), Guard(may_reach)),
            deadline: Instant::now().checked_add(timeout),
            allowance: allowance.clone(),
        }
    }

    pub fn shut_on_drop(&self) -> Shutter {
        Shutter(self.agent.clone())
    }

    /// The file at `url`, after any gzip has been undone.
    pub fn get(&self, url: &str, max_bytes: u64) -> io::Result<Vec<u8>> {
        let body = self.open(url)?;
        let too_large = || {
            let why = format!("it is over the limit of {max_bytes} bytes; raise max_image_bytes");
            io::Error::new(io::ErrorKind::FileTooLarge, why)
        };
        let (mut bytes, mut counted) = (Vec::new(), 0);
        // Counts a download that has at least so many bytes.
        let mut count = |length: u64| {
            if length > max_bytes {
                return Err(too_large());
            }
            let more = length.saturating_sub(counted);
            counted += more;
            self.allowance.add_download(more);
            self.allowance.proceed()
        };
        let announced = body.content_length().unwrap_or(0);
        count(announced)?;
        bytes.try_reserve_exact(announced as usize)?;
        let mut reader = body.into_reader();
        loop {
            match reader.by_ref().take(CHUNK).read_to_end(&mut bytes) {
                Ok(0) => return Ok(bytes),
                Ok(_) => count(bytes.len() as u64)?,
                Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => return Err(cause),
                Err(cause) => return Err(failure(cause.into())),
            }
        }
    }

    /// URLs are read as a browser reads them, those of redirects too.
    fn open(&self, url: &str) -> io::Result<Body> {
        let invalid = |why| io::Error::other(format!("it is not a valid URL: {why}"));
        let mut url = Url::parse(url).map_err(invalid)?;
        for _ in 0..=MAX_REDIRECTS {
            let left = (self.deadline).map(|it| it.saturating_duration_since(Instant::now()));
            let mut request = self.agent.get(url.as_str());
            if let Some(credentials) = web::credentials(&url) {
                request = request.header(AUTHORIZATION, credentials);
            }
            let request = request.config().timeout_global(left).build();
            let response = request.call().map_err(failure)?;
            let status = response.status();
            if status.is_success() {
                return Ok(response.into_body());
            }
            let nowhere = || {
                io::Error::other(format!(
                    "http status {status} leads to no http or https URL"
                ))
            };
            url = web::destination(&url, response.headers()).ok_or_else(nowhere)?;
        }
        Err(io::Error::other(format!(
            "it has more than {MAX_REDIRECTS} redirects"
        )))
    }
}

/// Gives a failure the kind by which a media source tells the network's from the URL's.
fn failure(error: ureq::Error) -> io::Error {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, StatusCode, Timeout};
    let kind = match &error {
        Io(cause) if cause.kind() == io::ErrorKind::PermissionDenied => cause.kind(),
        Timeout(_) => {
            let why = "timeout: the request's downloads were not done in time";
            return io::Error::new(io::ErrorKind::TimedOut, why);
        }
        Io(_) | HostNotFound | ConnectionFailed | Protocol(_) | StatusCode(408 | 429 | 500..) => {
            io::ErrorKind::NotConnected
        }
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, error.into_io())
}
