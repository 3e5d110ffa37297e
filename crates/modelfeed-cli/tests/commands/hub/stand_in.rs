//! A Hub on loopback, whose answers a test can change.

use std::{
    fs,
    io::{self, Write},
    net::TcpStream,
    path::Path,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use crate::{
    model,
    server::{Answer, serve_streams, write_answer, write_head},
};

pub struct StandIn {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

/// A request that is still to be answered.
pub struct Asked<'a> {
    pub path: &'a str,
    /// In lower case.
    pub head: &'a str,
    /// How often this method and path were asked for before.
    pub earlier: usize,
    pub stream: &'a mut TcpStream,
}

impl StandIn {
    pub fn new() -> Self {
        Self::with(|asked| asked.answer())
    }

    pub fn with(answer: impl Fn(Asked) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let heads = Arc::new(Mutex::new(Vec::<String>::new()));
        let log = heads.clone();
        let url = serve_streams(move |path, head, stream| {
            let mut log = log.lock().unwrap();
            let is_same = |other: &&String| other.lines().next() == head.lines().next();
            let earlier = log.iter().filter(is_same).count();
            log.push(head.into());
            drop(log);
            answer(Asked {
                path,
                head,
                earlier,
                stream,
            })
        });
        Self { url, heads }
    }

    /// The number of requests whose lower-cased head has `words`.
    pub fn count(&self, words: &str) -> usize {
        let heads = self.heads.lock().unwrap();
        heads.iter().filter(|head| head.contains(words)).count()
    }

    /// The number of times that `file` of `us/toy` was requested with GET.
    pub fn downloads(&self, file: &str) -> usize {
        self.count(&format!("get /us/toy/resolve/{}/{file} ", "a".repeat(40)))
    }
}

impl Asked<'_> {
    pub fn gets(&self, file: &str) -> bool {
        self.head.starts_with("get") && self.path.ends_with(&format!("/{file}"))
    }

    pub fn usual(&self) -> Answer {
        usual(self.path, self.head)
    }

    pub fn answer(self) -> io::Result<()> {
        let answer = self.usual();
        self.send(answer)
    }

    pub fn send(self, answer: Answer) -> io::Result<()> {
        write_answer(self.stream, self.head, answer)
    }

    pub fn status(self, status: &str) -> io::Result<()> {
        self.send((status.into(), vec![]))
    }

    /// Announces the whole file, and sends its first 100 bytes.
    pub fn begin(&mut self) -> io::Result<()> {
        let (status, body) = self.usual();
        write_head(
            self.stream,
            &format!("{status}\r\nContent-Length: {}", body.len()),
        )?;
        self.stream.write_all(&body[..100])
    }

    /// Sends nothing more, until the client hangs up.
    pub fn stall(self) -> io::Result<()> {
        io::copy(self.stream, &mut io::sink()).map(drop)
    }
}

/// Serves `us/toy`: LLaVA-NeXT on `main`, and Granite at the revisions `v2` and `refs/pr/1`.
/// `us/gated` is the same for the holder of a token, and `us/nested` has it in `parts/vision`.
/// `us/encoder` has nothing but image settings. It does not list files.
pub fn usual(path: &str, head: &str) -> Answer {
    let refusal = |status, code| (format!("{status} No\r\nX-Error-Code: {code}"), vec![]);
    let ["", "us", name, "resolve", revision, file] = Vec::from_iter(path.splitn(6, '/'))[..]
    else {
        return ("404 No".into(), vec![]);
    };
    let commits = ["a", "b"].map(|digit| digit.repeat(40));
    let (commit, folder) = match name {
        "gated" if !head.contains("authorization: bearer secret") => {
            return refusal(401, "GatedRepo");
        }
        "absent" => return refusal(401, "RepoNotFound"),
        "encoder" => (&commits[0], "clip"),
        _ if ["main", &commits[0]].contains(&revision) => (&commits[0], "llava-next"),
        _ if ["v2", "refs%2Fpr%2F1", &commits[1]].contains(&revision) => (&commits[1], "granite-4"),
        _ => return refusal(404, "RevisionNotFound"),
    };
    let file = file.strip_prefix(if name == "nested" {
        "parts/vision/"
    } else {
        ""
    });
    let body = file.and_then(|file| match file {
        "generation_config.json" => Some(br#"{"eos_token_id": [7, 8]}"#.into()),
        _ => fs::read(Path::new(&model(folder)).join(file)).ok(),
    });
    match file.zip(body) {
        Some((file, body)) => (
            format!("200 OK\r\nX-Repo-Commit: {commit}\r\nETag: \"{folder}-{file}\""),
            body,
        ),
        None => refusal(404, &format!("EntryNotFound\r\nX-Repo-Commit: {commit}")),
    }
}

/// Where a cache has `main` of the model `us/NAME`.
pub fn snapshot(name: &str) -> String {
    format!("models--us--{name}/snapshots/{}", "a".repeat(40))
}

#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60));
        thread::sleep(Duration::from_millis(10));
    }
}
