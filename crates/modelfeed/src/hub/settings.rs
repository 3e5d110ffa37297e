//! The options of a call and the `HF_*` variables, read as Python reads them.

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use ureq::http::HeaderValue;

use super::{names::RepoPath, wait::Waiter};
use crate::{Error, LocateOptions, Token};

pub(super) struct Settings {
    pub revision: RepoPath,
    pub subfolder: RepoPath,
    pub cache: PathBuf,
    pub may_link: bool,
    pub is_offline: bool,
    pub endpoint: String,
    /// The header that carries the token.
    pub authorization: Option<HeaderValue>,
    /// How long the answer about a file may take, if the user has said so.
    pub etag_timeout: Option<Duration>,
    /// How long a download may go without a byte.
    pub download_timeout: Duration,
    pub waiter: Waiter,
}

impl Settings {
    pub fn read(options: &LocateOptions) -> Result<Self, Error> {
        let home = path("HF_HOME").unwrap_or_else(|| {
            let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| expand_home("~/.cache"));
            caches.join("huggingface")
        });
        let revision = options.revision.as_deref().unwrap_or("main");
        let subfolder = options.subfolder.as_deref().unwrap_or(Path::new(""));
        let offline = variable("HF_HUB_OFFLINE").or(variable("TRANSFORMERS_OFFLINE"));
        Ok(Self {
            revision: RepoPath::new(revision).ok_or_else(|| Error::Option {
                name: "revision",
                problem: format!("{revision:?} is not the name of a branch, tag or commit"),
            })?,
            subfolder: RepoPath::of_folder(subfolder).ok_or_else(|| Error::Option {
                name: "subfolder",
                problem: format!("{subfolder:?} is not a path inside the repository"),
            })?,
            cache: (options.cache_dir.as_ref().map(expand_home))
                .or(path("HF_HUB_CACHE"))
                .or(path("HUGGINGFACE_HUB_CACHE"))
                .unwrap_or(home.join("hub")),
            may_link: !is_on(variable("HF_HUB_DISABLE_SYMLINKS")),
            is_offline: options.local_files_only || is_on(offline),
            endpoint: variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()),
            authorization: authorization(&options.token, &home)?,
            etag_timeout: seconds("HF_HUB_ETAG_TIMEOUT"),
            download_timeout: seconds("HF_HUB_DOWNLOAD_TIMEOUT").unwrap_or(Duration::from_secs(10)),
            waiter: Waiter(options.cancel.clone().unwrap_or_default()),
        })
    }
}

fn authorization(token: &Token, home: &Path) -> Result<Option<HeaderValue>, Error> {
    let unfit = |problem: &str| Error::Option {
        name: "token",
        problem: problem.into(),
    };
    let clean = |token: String| {
        Some(token.replace(['\r', '\n'], "").trim().to_owned()).filter(|it| !it.is_empty())
    };
    let saved = || {
        let file = path("HF_TOKEN_PATH").unwrap_or(home.join("token"));
        (variable("HF_TOKEN").or(variable("HUGGING_FACE_HUB_TOKEN")))
            .and_then(clean)
            .or_else(|| clean(fs::read_to_string(file).ok()?))
    };
    let token = match token {
        Token::Saved if is_on(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN")) => None,
        Token::Saved => saved(),
        Token::Required => Some(saved().ok_or_else(|| {
            unfit("is required, but none is saved: set HF_TOKEN or run `hf auth login`")
        })?),
        Token::Anonymous => None,
        Token::Given(token) => clean(token.clone()),
    };
    let header = token.map(|token| HeaderValue::try_from(format!("Bearer {token}")));
    (header.transpose()).map_err(|_| unfit("has a control character"))
}

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(value: Option<String>) -> bool {
    value.is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&value.to_uppercase().as_str()))
}

/// Zero stands for the default. The cap keeps a deadline within what a clock can hold.
fn seconds(name: &str) -> Option<Duration> {
    let seconds = variable(name)?.trim().parse::<f64>().ok()?;
    (seconds > 0.0).then(|| Duration::from_secs_f64(seconds.clamp(1e-3, 1e6)))
}

fn path(name: &str) -> Option<PathBuf> {
    let value = variable(name)?;
    let expanded = shellexpand::env_with_context_no_errors(&value, |name| env::var(name).ok());
    Some(expand_home(&*expanded))
}

fn expand_home(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
