//! A web server on loopback, for the length of a test.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

/// A status with any header lines after it, and a body.
pub type Answer = (String, Vec<u8>);

/// Answers each request, given its path and its lower-cased head. Returns the server's URL.
pub fn serve(answer: impl Fn(&str, &str) -> Answer + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let Some(path) = lines.first().and_then(|line| line.split(' ').nth(1)) else {
                continue;
            };
            let (status, body) = answer(path, &lines.join("\n").to_lowercase());
            let length = if path.contains("unsized") {
                String::new()
            } else {
                format!("Content-Length: {}\r\n", body.len())
            };
            let head = format!("HTTP/1.1 {status}\r\n{length}Connection: close\r\n\r\n");
            let body = if lines[0].starts_with("HEAD") {
                &[][..]
            } else {
                &body
            };
            // The client may have hung up on purpose.
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    url
}
