//! Pictures by URL, from a server of the test's own.

use std::{fs, net::IpAddr, thread, time::Duration};

use modelfeed::{
    ErrorKind, Fetch, is_public,
    vision::{ImageError, MediaSource},
};

use crate::{Desk, model, server::serve};

fn server(desk: &Desk) -> String {
    let picture = fs::read(desk.path("wide.png")).unwrap();
    serve(move |path, _| match path {
        "/wide.png" | "/unsized.png" => ("200 OK".into(), picture.clone()),
        "/moved.png" => ("302 Found\r\nLocation: /wide.png".into(), vec![]),
        "/slow.png" => {
            thread::sleep(Duration::from_secs(3));
            ("200 OK".into(), picture.clone())
        }
        _ => ("404 No".into(), vec![]),
    })
}

#[test]
fn a_url_is_fetched_only_when_asked_and_within_limits() {
    let (desk, model) = (Desk::new(), model("qwen2-vl"));
    let url = server(&desk);
    let encode = |name, flags| {
        desk.run(
            &model,
            &format!("encode --out x --image {url}/{name}{flags}"),
        )
    };
    encode("wide.png", "").refused(&["fetching is off"]);
    encode("wide.png", " --fetch").refused(&["private address 127.0.0.1"]);
    encode("moved.png", " --fetch --fetch-private").done();
    desk.run(&model, "encode --out y --image wide.png --fetch")
        .done();
    assert_eq!(
        fs::read(desk.path("x")).unwrap(),
        fs::read(desk.path("y")).unwrap()
    );

    encode("absent.png", " --fetch --fetch-private").refused(&["absent.png", "404"]);
    for name in ["wide.png", "unsized.png"] {
        encode(name, " --fetch --fetch-private --limit max_image_bytes=99")
            .refused(&["limit of 99"]);
    }
    encode("slow.png", " --fetch --fetch-private --fetch-timeout 1").refused(&["timeout"]);
}

#[test]
fn the_address_rule_holds_after_a_redirect() {
    use std::sync::atomic::{AtomicBool, Ordering};
    static FIRST: AtomicBool = AtomicBool::new(true);
    let second = server(&Desk::new());
    let first = serve(move |_, _| (format!("302 Found\r\nLocation: {second}/wide.png"), vec![]));
    let fetch = Fetch::default().with_address_rule(|_| FIRST.swap(false, Ordering::Relaxed));
    let refusal = fetch
        .resolve(&format!("{first}/a.png"), 1 << 20)
        .unwrap_err();
    assert!(refusal.to_string().contains("private address"), "{refusal}");
}

#[test]
fn a_failure_is_the_networks_or_the_urls() {
    let url = server(&Desk::new());
    let busy = serve(|_, _| ("503 Later".into(), vec![]));
    let fetch = Fetch::default().with_address_rule(|address| address.is_loopback());
    let fetch = fetch.with_timeout(Duration::from_secs(1));
    for (url, max_bytes, kind) in [
        (format!("{url}/absent.png"), 1 << 20, ErrorKind::Media),
        (
            format!("{url}/wide.png"),
            9,
            ErrorKind::Limit("max_image_bytes"),
        ),
        (format!("{busy}/wide.png"), 1 << 20, ErrorKind::Network),
        (format!("{url}/slow.png"), 1 << 20, ErrorKind::Network),
    ] {
        let error = ImageError::from(fetch.resolve(&url, max_bytes).unwrap_err());
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[test]
fn only_the_open_internet_is_public() {
    let verdict = |address: &str| is_public(address.parse::<IpAddr>().unwrap());
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.9 169.254.1.1 172.31.0.1 192.168.0.1 192.0.0.8 198.18.0.1 \
        224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1 fc00::1 fe80::1 ff02::1";
    for address in private.split_whitespace() {
        assert!(!verdict(address), "{address}");
    }
    for address in [
        "1.2.3.4",
        "100.128.0.1",
        "172.32.0.1",
        "::ffff:1.2.3.4",
        "64:ff9b::102:304",
        "2a00::1",
    ] {
        assert!(verdict(address), "{address}");
    }
}
