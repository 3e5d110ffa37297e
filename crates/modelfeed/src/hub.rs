//! A model's small files from the Hugging Face Hub, through the cache that Python uses too.

use std::{
    env,
    path::{Path, PathBuf},
};

use hf_hub::{HFClient, HFError};
use vlm_processors::Processor;

use crate::HubProblem;

/// Returns the snapshot folder that holds the files.
pub(crate) fn download(id: &str, revision: &str) -> Result<PathBuf, HubProblem> {
    let explain = |error| problem(error, revision);
    let (owner, name) = hf_hub::split_id(id);
    let repository = HFClient::builder()
        .retry_max_attempts(2)
        .build_sync()
        .map_err(explain)?
        .model(owner, name);
    let file =
        |name: &str, revision: &str| repository.download_file().filename(name).revision(revision);
    let cached = |name: &str, revision: &str| file(name, revision).local_files_only(true).send();
    let snapshot = |file: PathBuf| file.parent().map(Path::to_owned).unwrap_or_default();
    let cached_snapshot = || {
        Processor::files()
            .find_map(|name| cached(name, revision).ok())
            .map(snapshot)
    };
    if is_offline() {
        return cached_snapshot().ok_or(HubProblem::Offline);
    }

    // The first file settles the commit, so that all come from the same one. It is forced because
    // the client otherwise stays at the cached commit for as long as that one file is unchanged.
    let mut attempts =
        Processor::files().map(|name| file(name, revision).force_download(true).send());
    let folder =
        match attempts.find(|attempt| !matches!(attempt, Err(HFError::EntryNotFound { .. }))) {
            None => {
                return Err(HubProblem::Missing {
                    revision: revision.into(),
                });
            }
            Some(Ok(file)) => snapshot(file),
            Some(Err(error)) => {
                return match explain(error) {
                    problem @ (HubProblem::Unreachable { .. } | HubProblem::Failed { .. }) => {
                        cached_snapshot().ok_or(problem)
                    }
                    problem => Err(problem),
                };
            }
        };
    let commit = folder.file_name().unwrap_or_default().to_string_lossy();
    for name in Processor::files() {
        let found = match cached(name, &commit) {
            Err(HFError::LocalEntryNotFound { .. }) => file(name, &commit).send(),
            known => known,
        };
        match found {
            Ok(_) | Err(HFError::EntryNotFound { .. }) => {}
            Err(error) => return Err(explain(error)),
        }
    }
    Ok(folder)
}

fn is_offline() -> bool {
    let is_true =
        |value: String| ["1", "ON", "YES", "TRUE"].contains(&value.to_uppercase().as_str());
    env::var("HF_HUB_OFFLINE").is_ok_and(is_true)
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
