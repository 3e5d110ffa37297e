//! A web server on loopback, for the length of a test.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
};

/// A status with any header lines after it, and a body.
pub type Answer = (String, Vec<u8>);

/// Answers each request, given its path and its lower-cased head. Returns the server's URL.
pub fn serve(answer: impl Fn(&str, &str) -> Answer + Send + Sync + 'static) -> String {
    serve_streams(move |path, head, stream| write_answer(stream, head, answer(path, head)))
}

/// Sends an answer to the request that has this head.
pub fn write_answer(stream: &mut TcpStream, head: &str, (status, body): Answer) -> io::Result<()> {
    match head.lines().next().is_some_and(|it| it.contains("unsized")) {
        true => write_head(stream, &status)?,
        false => write_head(
            stream,
            &format!("{status}\r\nContent-Length: {}", body.len()),
        )?,
    }
    stream.write_all(if head.starts_with("head") { &[] } else { &body })
}

/// The same for answers that are written bit by bit, or never. Each has a thread of its own.
pub fn serve_streams(
    answer: impl Fn(&str, &str, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                if let Some(path) = head.split(' ').nth(1) {
                    // The client may have hung up on purpose.
                    let _ = answer(path, &head.to_lowercase(), &mut stream);
                }
            });
        }
    });
    url
}

pub fn write_head(stream: &mut TcpStream, status: &str) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {status}\r\nConnection: close\r\n\r\n").as_bytes())
}
