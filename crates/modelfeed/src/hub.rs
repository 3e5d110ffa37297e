//! A model's small files from the Hugging Face Hub, through the cache that Python uses too.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, mpsc},
    thread,
    time::Duration,
};

use hf_hub::{
    HFClient, HFError, HFRepositorySync, HFResult, RepoTypeModel,
    progress::{DownloadEvent, ProgressEvent, ProgressHandler},
    repository::RepoTreeEntry,
};
use text_encoder::Tokenizer;
use vlm_processors::{ModelInfo, Processor, bindings::SUBFOLDER};

use crate::HubProblem;

/// Returns the snapshot folder that holds the files.
pub(crate) fn download(id: &str, revision: &str) -> Result<PathBuf, HubProblem> {
    let explain = |error| problem(error, revision);
    let model = Model::new(id).map_err(explain)?;
    let cached = Processor::files()
        .find_map(|name| model.cached(name, revision).ok())
        .map(snapshot);
    if is_on(variable("HF_HUB_OFFLINE").or(variable("TRANSFORMERS_OFFLINE"))) {
        return cached.ok_or(HubProblem::Offline);
    }

    let seconds = variable("HF_HUB_ETAG_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    // With nothing to fall back on, it is worth waiting for a mirror that is filling its cache.
    let patience = Duration::from_secs(seconds.unwrap_or(if cached.is_some() { 10 } else { 120 }));
    let latest = match model.commit(revision, patience) {
        Ok(commit) => commit,
        Err(problem) => return cached.ok_or(problem),
    };
    let folder = match cached.zip(latest) {
        Some((folder, commit)) if folder.ends_with(&commit) => folder,
        _ => model.open_snapshot(revision)?,
    };
    let commit = folder.file_name().unwrap_or_default().to_string_lossy();
    let get = |name: &str| model.get(name, &commit).map_err(explain);
    // transformers takes no other template beside this file.
    if !get("chat_template.json")? {
        for name in model.additional_templates(&commit) {
            get(&name)?;
        }
    }
    // The vocabulary comes last, so a snapshot that was left unfinished does not load.
    for name in [ModelInfo::OWN_FILE].into_iter().chain(Processor::files()) {
        get(name)?;
    }
    Ok(folder)
}

struct Model(HFRepositorySync<RepoTypeModel>);

impl Model {
    /// The client reads these variables too, but not as Python does: it expands no `~`, and
    /// silently drops a token that ends with a newline.
    fn new(id: &str) -> HFResult<Self> {
        let path = |name| variable(name).map(expand_home);
        let home = path("HF_HOME").unwrap_or_else(|| {
            let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| expand_home("~/.cache"));
            caches.join("huggingface")
        });
        let cache = path("HF_HUB_CACHE").or(path("HUGGINGFACE_HUB_CACHE"));
        let token_file = path("HF_TOKEN_PATH").unwrap_or(home.join("token"));
        let token = variable("HF_TOKEN")
            .or(variable("HUGGING_FACE_HUB_TOKEN"))
            .or_else(|| fs::read_to_string(token_file).ok())
            .filter(|_| !is_on(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN")));

        let mut client = HFClient::builder()
            .retry_max_attempts(2)
            .cache_dir(cache.unwrap_or(home.join("hub")));
        if let Some(token) = token.filter(|token| !token.trim().is_empty()) {
            client = client.token(token.trim());
        }
        let (owner, name) = hf_hub::split_id(id);
        Ok(Self(client.build_sync()?.model(owner, name)))
    }

    fn cached(&self, name: &str, revision: &str) -> HFResult<PathBuf> {
        let file = self.0.download_file().filename(name).revision(revision);
        file.local_files_only(true).send()
    }

    /// Makes sure that the snapshot has a file if the model does, and says whether it does.
    fn get(&self, name: &str, commit: &str) -> HFResult<bool> {
        let found = match self.cached(name, commit) {
            Err(HFError::LocalEntryNotFound { .. }) => self.fetch(name, commit, false),
            known => known,
        };
        match found {
            Ok(_) => Ok(true),
            Err(HFError::EntryNotFound { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The files that may hold further chat templates. They are listed only for a new snapshot, and
    /// not every mirror lists files, so the one that is chosen unasked is always among them.
    fn additional_templates(&self, commit: &str) -> BTreeSet<String> {
        let is_new = self.cached("tokenizer.json", commit).is_err();
        let list = || {
            self.0
                .list_tree()
                .revision(commit)
                .path_in_repo(SUBFOLDER)
                .send()
        };
        let template = |entry| match entry {
            RepoTreeEntry::File { path, .. } if path.ends_with(".jinja") => Some(path),
            _ => None,
        };
        let listed = is_new.then(list).into_iter().flatten().flatten();
        (listed.filter_map(template))
            .filter(|path| Path::new(path).parent() == Some(Path::new(SUBFOLDER)))
            .chain([format!("{SUBFOLDER}/tool_use.jinja")])
            .collect()
    }

    /// The commit that `revision` stands for, if the Hub's answer about `config.json` tells it.
    /// The client has no time-out, so it is asked from a thread that can be left behind.
    fn commit(&self, revision: &str, patience: Duration) -> Result<Option<String>, HubProblem> {
        let (sender, receiver) = mpsc::channel();
        let (repository, asked) = (self.0.clone(), revision.to_owned());
        thread::spawn(move || {
            let file = repository.get_file_metadata().filepath("config.json");
            let _ = sender.send(file.revision(&asked).send());
        });
        match receiver.recv_timeout(patience) {
            Ok(Ok(metadata)) => Ok(Some(metadata.commit_hash)),
            Ok(Err(HFError::EntryNotFound { .. } | HFError::MalformedResponse { .. })) => Ok(None),
            Ok(Err(error)) => Err(problem(error, revision)),
            Err(_) => Err(HubProblem::Unreachable {
                reason: format!("no answer in {} s", patience.as_secs()),
            }),
        }
    }

    /// Points the cache at the latest commit of `revision`, by fetching one file of it. That is
    /// forced, or the client would stay at the cached commit while the file is unchanged.
    fn open_snapshot(&self, revision: &str) -> Result<PathBuf, HubProblem> {
        let mut attempts = (Tokenizer::FILES.iter().copied())
            .chain(["preprocessor_config.json"])
            .map(|name| self.fetch(name, revision, true));
        match attempts.find(|attempt| !matches!(attempt, Err(HFError::EntryNotFound { .. }))) {
            Some(file) => file.map(snapshot).map_err(|error| problem(error, revision)),
            None => Err(HubProblem::Missing {
                revision: revision.into(),
            }),
        }
    }

    /// The client caches the body of an error response as if it were the file, so its size is checked.
    fn fetch(&self, name: &str, revision: &str, force: bool) -> HFResult<PathBuf> {
        let announced = Arc::new(AnnouncedSize::default());
        let request = self.0.download_file().filename(name).revision(revision);
        let file = request
            .force_download(force)
            .progress(announced.clone())
            .send()?;
        let found = fs::metadata(&file)?.len();
        match announced.0.get() {
            Some(&size) if size != 0 && size != found => {
                fs::remove_file(fs::canonicalize(&file)?)?;
                let reason = format!("{name} arrived with {found} bytes instead of {size}");
                Err(std::io::Error::other(reason).into())
            }
            _ => Ok(file),
        }
    }
}

/// The size that the Hub gives a file before sending it, or 0 if it gives none.
#[derive(Default)]
struct AnnouncedSize(OnceLock<u64>);

impl ProgressHandler for AnnouncedSize {
    fn on_progress(&self, event: &ProgressEvent) {
        if let ProgressEvent::Download(DownloadEvent::Start { total_bytes, .. }) = event {
            self.0.get_or_init(|| *total_bytes);
        }
    }
}

fn snapshot(file: PathBuf) -> PathBuf {
    file.parent().map(Path::to_owned).unwrap_or_default()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(value: Option<String>) -> bool {
    value.is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&value.to_uppercase().as_str()))
}

fn expand_home(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

fn problem(error: HFError, revision: &str) -> HubProblem {
    match &error {
        HFError::AuthRequired { context } | HFError::Forbidden { context }
            if context.error_code.as_deref() == Some("GatedRepo") =>
        {
            HubProblem::Gated
        }
        // To a stranger the Hub does not tell a private model from one that does not exist.
        HFError::AuthRequired { .. }
        | HFError::RepoNotFound { .. }
        | HFError::RevisionNotFound { .. } => HubProblem::Missing {
            revision: revision.into(),
        },
        HFError::Forbidden { .. } => HubProblem::Forbidden,
        HFError::Request { .. } | HFError::RateLimited { .. } => HubProblem::Unreachable {
            reason: error.to_string(),
        },
        _ => HubProblem::Failed {
            reason: error.to_string(),
        },
    }
}
