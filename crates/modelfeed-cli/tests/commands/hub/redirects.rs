//! Mirrors, stores and proxies.

use std::{
    io::{self, Write},
    net::TcpStream,
    thread,
};

use flate2::{Compression, write::GzEncoder};

use super::{
    PLAN, assert_arrives, closed_port, online,
    stand_in::{StandIn, usual},
};
use crate::Desk;

const TOKEN: &[(&str, &str)] = &[("HF_TOKEN", "secret")];

#[test]
fn a_redirect_to_another_path_is_followed_with_the_token() {
    for status in [301, 302, 307, 308] {
        let hub = StandIn::with(move |asked| match asked.path.strip_prefix("/moved") {
            Some(path) => {
                let answer = usual(&path.replace("/toy/", "/gated/"), asked.head);
                asked.send(answer)
            }
            None => {
                let path = asked.path.strip_prefix("/mirror").unwrap();
                let head = format!("{status} Moved\r\nLocation: /moved{path}\r\nETag: W/\"page\"");
                asked.send((head, "Moved".into()))
            }
        });
        assert_arrives(&Desk::new(), &format!("{}/mirror/", hub.url), TOKEN);
    }
}

#[test]
fn a_store_gives_the_bytes_and_never_sees_the_token() {
    let store = StandIn::with(|asked| {
        let (_, body) = usual(asked.path.strip_suffix("?signed=a%2Fb").unwrap(), "");
        asked.send(("200 OK\r\nETag: \"of-the-store\"".into(), body))
    });
    let url = store.url.clone();
    let hub = StandIn::with(move |asked| {
        let (head, body) = asked.usual();
        let (path, size) = (asked.path, body.len());
        let moved =
            format!("302 Found\r\nLocation: {url}{path}?signed=a%2Fb\r\nX-Linked-Size: {size}");
        let head = head
            .replace("200 OK", &moved)
            .replace("ETag", "X-Linked-Etag");
        asked.send((head, "Found".into()))
    });
    let desk = Desk::new();
    assert_arrives(&desk, &hub.url, TOKEN);
    assert!(
        desk.path("cache/hub/models--us--toy/blobs/llava-next-tokenizer.json")
            .exists()
    );
    assert_eq!(hub.count("bearer secret"), hub.count(""));
    assert_eq!(
        ["get /", "head /", "authorization"].map(|it| store.count(it)),
        [7, 0, 0]
    );
}

#[test]
fn another_host_is_followed_to_without_the_token() {
    let other = StandIn::new();
    let url = other.url.clone();
    let hub = StandIn::with(move |asked| {
        let head = format!("308 Moved\r\nLocation: {url}{}", asked.path);
        asked.status(&head)
    });
    assert_arrives(&Desk::new(), &hub.url, TOKEN);
    assert_eq!(other.count("authorization"), 0);
}

#[test]
fn a_redirect_that_leads_nowhere_is_an_error() {
    for (location, words) in [
        ("/again", "20 redirects"),
        ("file:///x", "no http or https URL"),
    ] {
        let hub =
            StandIn::with(move |asked| asked.status(&format!("307 No\r\nLocation: {location}")));
        online(&Desk::new(), &hub.url, "us/toy", PLAN, None).refused(&[words]);
    }
}

#[test]
fn a_plain_mirror_may_compress_and_say_little() {
    let hub = StandIn::with(|asked| {
        let (head, body) = asked.usual();
        if head.starts_with("404") {
            return asked.status("404 No");
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&body)?;
        let head = head.replace("ETag: ", "Content-Encoding: gzip\r\nETag: W/");
        asked.send((head, packed.finish()?))
    });
    let desk = Desk::new();
    assert_arrives(&desk, &hub.url, &[]);
    assert!(!desk.path("cache/hub/models--us--toy/.no_exist").exists());
    online(
        &desk,
        &hub.url,
        "us/encoder",
        "encode --image wide.png --out out",
        None,
    )
    .done();
    online(&desk, &hub.url, "us/absent", PLAN, None).refused(&["HF_TOKEN"]);
}

#[test]
fn the_proxy_is_that_of_the_scheme() {
    let hub = StandIn::new();
    let address = hub.url.replace("http://", "");
    let proxy = StandIn::with(move |asked| {
        asked.stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let (client, server) = (&*asked.stream, TcpStream::connect(&address)?);
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &*client));
            io::copy(&mut &*client, &mut &server).map(drop)
        })
    });
    let closed = closed_port();
    assert_arrives(
        &Desk::new(),
        &hub.url,
        &[("http_proxy", &proxy.url), ("ALL_PROXY", &closed)],
    );
    assert_eq!(proxy.count("connect "), hub.count(""));
    assert_arrives(&Desk::new(), &hub.url, &[("HTTPS_PROXY", &closed)]);
    assert_arrives(
        &Desk::new(),
        &hub.url,
        &[("ALL_PROXY", &closed), ("NO_PROXY", "127.0.0.0/8")],
    );
}
