//! Images and videos by http(s) URL, from public addresses only.

mod address;
mod client;

use std::{
    io,
    net::IpAddr,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use vlm_processors::{
    Media, MediaSource,
    bindings::{Allowance, is_web_url},
};

pub use self::address::is_public;
use self::client::Client;
use crate::web;

/// The downloads of one request that are under way at once.
const CONNECTIONS: usize = 16;

/// A [`MediaSource`] that downloads http(s) URLs.
///
/// Those of a request are downloaded side by side, each distinct one once. They end at the
/// time-out, at the limits on the bytes of each and of all, and when one of them fails. An address
/// that is not [public](is_public) is refused, also behind a redirect or a name. No proxy is used,
/// since the proxy would then choose the address.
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

/// The cause, with the index of the name at fault.
type Failure = (usize, io::Error);

impl Fetch {
    /// Sets the time that all downloads of one request may take together. 30 seconds by default.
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

    /// The caller only waits, so that it can leave at once. The threads end as the client's
    /// connections are shut, or at the time-out if they are still connecting.
    fn download(&self, urls: &[(&str, u64)], allowance: &Allowance) -> Result<Vec<Media>, Failure> {
        let client = Client::new(self.timeout, self.may_reach, allowance);
        let _on_any_return = client.shut_on_drop();
        let jobs = Vec::from_iter(urls.iter().map(|&(url, most)| (url.to_owned(), most)));
        let jobs = Arc::new(Mutex::new(jobs.into_iter().enumerate()));
        let (sender, results) = mpsc::channel();
        for _ in 0..urls.len().min(CONNECTIONS) {
            let (client, jobs, sender) = (client.clone(), jobs.clone(), sender.clone());
            let work = move || {
                while let Some((at, (url, most))) = jobs.lock().ok().and_then(|mut it| it.next())
                    && sender.send((at, client.get(&url, most))).is_ok()
                {}
            };
            let refused = |cause| (0, io::Error::new(io::ErrorKind::OutOfMemory, cause));
            thread::Builder::new().spawn(work).map_err(refused)?;
        }
        drop(sender);
        let mut found = Vec::new();
        while found.len() < urls.len() {
            let next = web::receive(&results, || allowance.proceed().map_err(|cause| (0, cause)))?;
            let (at, bytes) = next.ok_or_else(|| (0, io::Error::other(mpsc::RecvError)))?;
            found.push((at, bytes.map_err(|cause| (at, cause))?));
        }
        found.sort_by_key(|&(at, _)| at);
        Ok(found.into_iter().map(|it| Media::Bytes(it.1)).collect())
    }
}

impl MediaSource for Fetch {
    fn resolve(&self, name: &str, max_bytes: u64) -> io::Result<Media> {
        match self.resolve_all(&[(name, max_bytes)], &Allowance::unlimited()) {
            Ok(mut found) => Ok(found.remove(0)),
            Err((_, cause)) => Err(cause),
        }
    }

    fn resolve_all(
        &self,
        wanted: &[(&str, u64)],
        allowance: &Allowance,
    ) -> Result<Vec<Media>, Failure> {
        let is_url = |&at: &usize| is_web_url(wanted[at].0);
        let (urls, others): (Vec<_>, Vec<_>) = (0..wanted.len()).partition(is_url);
        let those = |places: &[usize]| Vec::from_iter(places.iter().map(|&at| wanted[at]));
        let mut found = Vec::new();
        // Files come first, since one that is refused makes every download needless.
        if let Some(&first) = others.first() {
            let refusal = || (first, io::Error::other("it is not an http or https URL"));
            let source = self.others.as_ref().ok_or_else(refusal)?;
            let files = source.resolve_all(&those(&others), allowance);
            found.extend(
                others
                    .iter()
                    .zip(files.map_err(|(at, it)| (others[at], it))?),
            );
        }
        if !urls.is_empty() {
            let bodies = self.download(&those(&urls), allowance);
            found.extend(urls.iter().zip(bodies.map_err(|(at, it)| (urls[at], it))?));
        }
        found.sort_by_key(|&(at, _)| at);
        Ok(found.into_iter().map(|(_, media)| media).collect())
    }
}
