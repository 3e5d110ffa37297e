//! Images by http(s) URL, from public addresses only.

use std::{
    io::{self, Read},
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::Arc,
    time::Duration,
};

use ureq::{
    Agent,
    config::Config,
    http::Uri,
    tls::{RootCerts, TlsConfig},
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};
use vlm_processors::{Media, MediaSource};

/// A [`MediaSource`] that downloads http(s) URLs.
///
/// A download ends at the time-out and at the limit on an image's bytes. An address that is not
/// [public](is_public) is refused, also behind a redirect or a name. No proxy is used, since the
/// proxy would then choose the address.
#[derive(Clone, Debug)]
pub struct Fetch {
    timeout: Duration,
    may_reach: fn(IpAddr) -> bool,
    others: Option<Arc<dyn MediaSource>>,
}

impl Default for Fetch {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            may_reach: is_public,
            others: None,
        }
    }
}

impl Fetch {
    /// Sets the time that one image may take in all, redirects included. 30 seconds by default.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Replaces [`is_public`] as the rule on which addresses may be reached.
    pub fn with_address_rule(self, may_reach: fn(IpAddr) -> bool) -> Self {
        Self { may_reach, ..self }
    }

    /// Hands names that are not http(s) URLs to `others`, instead of refusing them.
    pub fn or(self, others: impl MediaSource + 'static) -> Self {
        Self {
            others: Some(Arc::new(others)),
            ..self
        }
    }

    /// No connection outlives the call, so a forked process shares none.
    fn download(&self, url: &str, max_bytes: u64) -> io::Result<Vec<u8>> {
        let config = Agent::config_builder()
            .timeout_global(Some(self.timeout))
            .max_redirects(5)
            .proxy(None)
            .user_agent(concat!("modelfeed/", env!("CARGO_PKG_VERSION")))
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .build(),
            )
            .build();
        let agent = Agent::with_parts(config, DefaultConnector::default(), Guard(self.may_reach));
        let body = agent.get(url).call().map_err(failure)?.into_body();
        let too_large = || {
            let why = format!("it is over the limit of {max_bytes} bytes; raise max_image_bytes");
            io::Error::new(io::ErrorKind::FileTooLarge, why)
        };
        if body
            .content_length()
            .is_some_and(|length| length > max_bytes)
        {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        body.into_reader()
            .take(max_bytes.saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(|cause| failure(cause.into()))?;
        if bytes.len() as u64 > max_bytes {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    }
}

/// Gives a failure the kind by which [`MediaSource::resolve`] tells the network's from the URL's.
fn failure(error: ureq::Error) -> io::Error {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, StatusCode, Timeout};
    let kind = match &error {
        Io(cause) if cause.kind() == io::ErrorKind::PermissionDenied => cause.kind(),
        Timeout(_) => io::ErrorKind::TimedOut,
        Io(_) | HostNotFound | ConnectionFailed | Protocol(_) | StatusCode(408 | 429 | 500..) => {
            io::ErrorKind::NotConnected
        }
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, error.into_io())
}

impl MediaSource for Fetch {
    fn resolve(&self, name: &str, max_bytes: u64) -> io::Result<Media> {
        let scheme = name
            .split_once("://")
            .map(|(scheme, _)| scheme.to_ascii_lowercase());
        match (scheme.as_deref(), &self.others) {
            (Some("http" | "https"), _) => self.download(name, max_bytes).map(Media::Bytes),
            (_, Some(others)) => others.resolve(name, max_bytes),
            (_, None) => Err(io::Error::other("it is not an http or https URL")),
        }
    }
}

/// Judges the very addresses that are connected to, so a name cannot change its answer in between.
#[derive(Debug)]
struct Guard(fn(IpAddr) -> bool);

impl Resolver for Guard {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        match addresses.iter().find(|address| !self.0(address.ip())) {
            Some(address) => {
                let why = format!(
                    "it leads to the private address {}, which may not be fetched",
                    address.ip()
                );
                Err(io::Error::new(io::ErrorKind::PermissionDenied, why).into())
            }
            None => Ok(addresses),
        }
    }
}

/// Whether an address is on the open internet, rather than private, loopback, link-local,
/// multicast or reserved. An IPv6 address that carries an IPv4 one is judged by that.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        address.octets(),
        [0 | 224.., ..]
            | [100, 64..=127, ..]
            | [192, 0, 0, _]
            | [192, 88, 99, _]
            | [198, 18 | 19, ..]
    );
    !(is_reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
