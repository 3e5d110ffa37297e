//! A model's small files from the Hugging Face Hub, through the cache that Python uses too.
//!
//! The protocol and the layout are those of `huggingface_hub` 2.8.0.

mod cache;
mod client;
mod names;
mod protocol;
mod proxy;
mod retry;
mod settings;
mod wait;

use std::{io, path::PathBuf};

use text_encoder::Tokenizer;
use vlm_processors::{ModelInfo, Processor, bindings::SUBFOLDER};

use self::{
    cache::{Cache, Snapshot},
    names::Name,
    protocol::{Found, Hub, Pointer},
    retry::Patience,
    settings::Settings,
};
use crate::{Error, HubProblem, LocateOptions};

/// transformers takes no other template beside this file.
const SOLE_TEMPLATE: &str = "chat_template.json";

/// Why a step did not succeed.
enum Fault {
    Hub(HubProblem),
    /// The cache cannot be written.
    Cache(io::Error),
    /// The call was cancelled, or its deadline has passed.
    Stopped(vlm_processors::Error),
}

impl Fault {
    fn failed(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Hub(HubProblem::Failed { reason })
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Cache(cause)
    }
}

/// Returns the folder in the cache that holds the files.
pub(crate) fn download(id: &str, options: &LocateOptions) -> Result<PathBuf, Error> {
    let settings = Settings::read(options)?;
    let download = Download {
        cache: Cache::new(id, &settings),
        hub: Hub::new(id, &settings),
        settings: &settings,
    };
    let problem = match download.run() {
        Ok(snapshot) => return Ok(snapshot.folder()),
        Err(Fault::Stopped(cause)) => return Err(cause.into()),
        Err(Fault::Hub(problem)) => problem,
        Err(Fault::Cache(cause)) => {
            let cache = settings.cache.display();
            let reason = format!("the cache {cache} cannot be written: {cause}");
            HubProblem::Failed { reason }
        }
    };
    let id = id.into();
    Err(Error::Hub { id, problem })
}

struct Download<'a> {
    settings: &'a Settings,
    cache: Cache<'a>,
    hub: Hub<'a>,
}

impl Download<'_> {
    fn run(&self) -> Result<Snapshot<'_>, Fault> {
        self.settings.waiter.proceed()?;
        let revision = &self.settings.revision;
        let cached = (self.cache.commit_of(revision))
            .map(|commit| self.cache.snapshot(commit))
            .filter(|snapshot| Processor::files().any(|file| snapshot.has(file)));
        if self.settings.is_offline {
            return cached.ok_or(Fault::Hub(HubProblem::Offline));
        }
        let cached = match cached {
            Some(snapshot) if revision.is_commit() && is_whole(&snapshot) => return Ok(snapshot),
            cached => cached,
        };

        let has_spare = cached.as_ref().is_some_and(seems_whole);
        let patience = match &cached {
            Some(snapshot) if is_whole(snapshot) => Patience::OneTry,
            _ if has_spare => Patience::WhileBusy,
            _ => Patience::Retries,
        };
        let latest = match self.latest_commit(patience) {
            Ok(commit) => self.cache.snapshot(commit),
            Err(Fault::Hub(problem)) => return cached.ok_or(Fault::Hub(problem)),
            Err(fault) => return Err(fault),
        };
        if !is_whole(&latest) {
            let lacking = self.lacking(&latest)?;
            // A cache that cannot be written still serves an older commit, or this one without the
            // file that no processor reads and that transformers therefore does not download.
            let may_do_without = |spare: &Snapshot| {
                let mut needed = lacking.iter().filter(|it| it.0 != ModelInfo::OWN_FILE);
                spare.commit != latest.commit || needed.all(|it| it.1.pointer.is_none())
            };
            match self.complete(&latest, &lacking) {
                Err(fault @ Fault::Cache(_)) => {
                    return cached
                        .filter(|it| has_spare && may_do_without(it))
                        .ok_or(fault);
                }
                done => done?,
            }
        }
        if !Processor::files().any(|file| latest.has(file)) {
            return Err(self.no_files());
        }
        // This comes last, so that the revision never leads to a snapshot that we left unfinished.
        self.cache.record(revision, &latest.commit);
        Ok(latest)
    }

    /// The Hub tells the commit with its answer about any file. A mirror may tell it only for a
    /// file that exists.
    fn latest_commit(&self, patience: Patience) -> Result<Name, Fault> {
        for file in Tokenizer::FILES.iter().chain(&["preprocessor_config.json"]) {
            let path = self.settings.subfolder.join(file);
            let found = (self.hub).find(self.settings.revision.as_str(), &path, patience)?;
            match (found.commit, found.pointer) {
                (Some(commit), _) => return Ok(commit),
                (None, Some(_)) => return Err(protocol::not_a_hub(&path, "X-Repo-Commit")),
                (None, None) => {}
            }
        }
        Err(self.no_files())
    }

    /// What the Hub says of each file that the cache does not know, with the vocabulary last.
    fn lacking(&self, snapshot: &Snapshot) -> Result<Vec<(String, Found)>, Fault> {
        let commit = snapshot.commit.as_str();
        let ask = |files: Vec<String>| {
            let unknown = files.into_iter().filter(|file| !snapshot.knows(file));
            let answers = unknown.map(|file| {
                let path = self.settings.subfolder.join(&file);
                Ok((file, self.hub.find(commit, &path, Patience::Retries)?))
            });
            answers.collect::<Result<Vec<_>, Fault>>()
        };
        let usual = ask(usual_files().map(String::from).collect())?;
        let is_sole = |it: &(String, Found)| it.0 == SOLE_TEMPLATE && it.1.pointer.is_some();
        if snapshot.has(SOLE_TEMPLATE) || usual.iter().any(is_sole) {
            return Ok(usual);
        }
        let folder = self.settings.subfolder.join(SUBFOLDER);
        let listed = self.hub.list(commit, &folder)?.into_iter();
        let templates = listed
            .filter(|name| name.ends_with(".jinja"))
            .map(|name| format!("{SUBFOLDER}/{name}"))
            .filter(|file| *file != tool_template())
            .chain([tool_template()]);
        Ok(ask(templates.collect())?.into_iter().chain(usual).collect())
    }

    /// No file enters the snapshot until all have arrived, so a download that fails or is stopped
    /// leaves nothing that could load as if it were whole.
    fn complete(&self, snapshot: &Snapshot, lacking: &[(String, Found)]) -> Result<(), Fault> {
        let store =
            |file, pointer: &Pointer| snapshot.store(file, pointer, || self.hub.get(pointer));
        let mut are_new = Vec::new();
        for (file, found) in lacking {
            are_new.push(match &found.pointer {
                Some(pointer) => store(file, pointer)?.is_new,
                None => false,
            });
        }
        for ((file, found), is_new) in lacking.iter().zip(are_new) {
            match &found.pointer {
                // Where there are no links, the blob may have been moved to another file meanwhile.
                Some(pointer) => snapshot.link(file, &store(file, pointer)?, is_new)?,
                // A 404 that does not name the commit is not sure enough to be remembered.
                None if found.commit.is_some() => snapshot.mark_absent(file),
                None => {}
            }
        }
        Ok(())
    }

    fn no_files(&self) -> Fault {
        Fault::Hub(match self.settings.subfolder.as_str() {
            "" => HubProblem::Missing {
                revision: self.settings.revision.as_str().into(),
            },
            subfolder => HubProblem::NoSubfolder {
                subfolder: subfolder.into(),
            },
        })
    }
}

/// The vocabulary is last among them.
fn usual_files() -> impl Iterator<Item = &'static str> {
    [ModelInfo::OWN_FILE].into_iter().chain(Processor::files())
}

/// The template that is chosen unasked. It is always looked for, as not every mirror lists files.
fn tool_template() -> String {
    format!("{SUBFOLDER}/tool_use.jinja")
}

/// Whether each file is either there or known not to exist.
fn is_whole(snapshot: &Snapshot) -> bool {
    usual_files().all(|file| snapshot.knows(file))
        && (snapshot.has(SOLE_TEMPLATE) || snapshot.knows(&tool_template()))
}

/// Python does not ask about every file, so of its snapshots one can tell only that they have come
/// as far as the tokenizer.
fn seems_whole(snapshot: &Snapshot) -> bool {
    is_whole(snapshot) || (snapshot.has("tokenizer.json") && snapshot.has("tokenizer_config.json"))
}
