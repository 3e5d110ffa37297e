//! One try at a request, with its redirects.

use std::{
    io::{self, Read},
    time::Duration,
};

use ureq::{
    Body, Proxy,
    http::{
        HeaderMap, Method, Response,
        header::{ACCEPT_ENCODING, AUTHORIZATION, RANGE},
    },
};
use url::Url;

use super::{Fault, proxy, retry::Setback, settings::Settings};
use crate::{
    HubProblem,
    web::{self, Shutter},
};

const MAX_REDIRECTS: usize = 20;

/// The connections of one call. None outlives it, so a forked process shares none.
pub(super) struct Client<'a> {
    settings: &'a Settings,
    agent: Shutter,
}

pub(super) struct Request {
    pub method: Method,
    pub url: Url,
    /// The bytes to skip.
    pub from: usize,
    /// How long any one step may take: resolving, connecting, or a read.
    pub timeout: Duration,
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let agent = web::config().http_status_as_error(false).build();
        let agent = Shutter(agent.into());
        Self { settings, agent }
    }

    /// Follows redirects for as long as `goes_on` says so, given their headers and whether they
    /// leave the server. The URL of the request is then where the last answer was from or led to.
    pub fn follow(
        &self,
        request: &mut Request,
        mut goes_on: impl FnMut(&HeaderMap, bool) -> bool,
    ) -> Result<Response<Body>, Setback> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(request)?;
            let (status, headers) = (response.status(), response.headers());
            if let Some(busy) = Setback::of_answer(status, headers) {
                return Err(busy);
            }
            if !status.is_redirection() {
                return Ok(response);
            }
            let nowhere = || Fault::failed(format!("{status} leads to no http or https URL"));
            let next = web::destination(&request.url, headers).ok_or_else(nowhere)?;
            let leaves = next.origin() != request.url.origin();
            request.url = next;
            if !goes_on(headers, leaves) {
                return Ok(response);
            }
        }
        Err(Fault::failed(format!("there are more than {MAX_REDIRECTS} redirects")).into())
    }

    /// At most `limit` bytes of a body, and what broke the transfer if they are not all.
    pub fn read(&self, body: Body, limit: u64) -> Result<(Vec<u8>, Option<String>), Fault> {
        let timeout = self.settings.download_timeout;
        self.settings.waiter.run(move || {
            let mut bytes = Vec::new();
            let read = body.into_reader().take(limit).read_to_end(&mut bytes);
            (bytes, read.err().map(|it| describe(it.into(), timeout)))
        })
    }

    fn send(&self, request: &Request) -> Result<Response<Body>, Setback> {
        let Request { url, timeout, .. } = request;
        let mut builder = ureq::http::Request::builder()
            .method(&request.method)
            .uri(url.as_str());
        // Sizes and offsets are those of the file itself, not of its compressed form.
        if request.method == Method::HEAD || request.from > 0 {
            builder = builder.header(ACCEPT_ENCODING, "identity");
        }
        if request.from > 0 {
            builder = builder.header(RANGE, format!("bytes={}-", request.from));
        }
        let is_hub =
            Url::parse(&self.settings.endpoint).is_ok_and(|it| it.origin() == url.origin());
        if let Some(credentials) = web::credentials(url) {
            builder = builder.header(AUTHORIZATION, credentials);
        } else if is_hub && let Some(token) = &self.settings.authorization {
            builder = builder.header(AUTHORIZATION, token);
        }

        let (agent, limit) = (self.agent.0.clone(), Some(*timeout));
        let proxy = proxy::for_url(url);
        let answer = self.settings.waiter.run(move || {
            let configured = (agent.configure_request(builder.body(())?))
                .proxy(proxy.as_deref().map(Proxy::new).transpose()?)
                .timeout_resolve(limit)
                .timeout_connect(limit)
                .timeout_send_request(limit)
                .timeout_per_read(limit);
            agent.run(configured.build())
        })?;
        answer.map_err(|error| {
            let may_pass = may_pass(&error);
            let reason = describe(error, *timeout);
            match may_pass {
                true => Setback::Broken {
                    reason,
                    came_further: false,
                },
                false => Fault::Hub(HubProblem::Unreachable { reason }).into(),
            }
        })
    }
}

/// A header's value, unless it is empty.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let value = headers.get(name)?.to_str().ok()?;
    Some(value.trim()).filter(|it| !it.is_empty())
}

fn may_pass(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, Timeout};
    match error {
        // This is how a certificate that is not trusted is reported.
        Io(cause) => cause.kind() != io::ErrorKind::InvalidData,
        other => matches!(
            other,
            ConnectionFailed | HostNotFound | Protocol(_) | Timeout(_)
        ),
    }
}

fn describe(error: ureq::Error, timeout: Duration) -> String {
    match error {
        ureq::Error::Timeout(_) => format!("no answer in {} s", timeout.as_secs_f64()),
        other => other.into_io().to_string(),
    }
}
