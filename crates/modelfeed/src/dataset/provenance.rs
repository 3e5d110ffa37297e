//! What a stored dataset was made from, so that a run resumes only its own work.

use std::{
    collections::BTreeMap,
    fs::File,
    io,
    path::Path,
    sync::{Arc, Mutex},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    Change, Input,
    error::{Error, Result},
};
use crate::{
    Processor, Request,
    text::ChatTemplate,
    vision::{Folder, Media, MediaSource, bindings::Allowance},
};

/// It cannot be read ahead, so only the fingerprints of its rows show a change.
const PIPE: &str = "pipe";

type Named = BTreeMap<String, String>;

/// Everything but the images that decides the stored bytes. It holds no path and no time, so the
/// files may move between runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Provenance {
    /// The SHA-256 of the input's one file, or else of those of its files. A pipe has [`PIPE`].
    input: String,
    /// The SHA-256 of each file that the processor was made from.
    model: Named,
    settings: Named,
}

impl Provenance {
    pub fn new(
        input: &Input,
        model: &Path,
        processor: &Processor,
        shard_bytes: u64,
    ) -> Result<Self> {
        let hex = |path: &Path| match file_digest(path) {
            Ok(digest) => Ok(format!("{:x}", digest.finalize())),
            Err(cause) => Err(Error::reading(path)(cause)),
        };
        model.read_dir().map_err(Error::reading(model))?;
        let names = || Processor::files_of(&Folder::open(model)?);
        let names = names().map_err(Error::Processor)?.into_iter();
        let files = names.filter(|name| model.join(name).is_file());
        let of_input =
            (input.files.iter()).map(|it| it.bytes.map_or(Ok(PIPE.into()), |_| hex(&it.path)));
        Ok(Self {
            input: match &of_input.collect::<Result<Vec<_>>>()?[..] {
                [only] => only.clone(),
                several => format!("{:x}", Sha256::digest(several.concat())),
            },
            model: files
                .map(|name| hex(&model.join(&name)).map(|digest| (name, digest)))
                .collect::<Result<_>>()?,
            settings: settings(processor, shard_bytes),
        })
    }

    /// The first way in which this differs from `earlier`.
    pub fn change_since(&self, earlier: &Self, input: &Input) -> Option<Change> {
        if self.input != earlier.input {
            return Some(Change::Input(input.label()));
        }
        if let Some(file) = first_difference(&earlier.model, &self.model) {
            return Some(Change::ModelFile(file.clone()));
        }
        let name = first_difference(&earlier.settings, &self.settings)?;
        let [was, now] = [earlier, self].map(|run| {
            run.settings
                .get(name)
                .map_or("its default", String::as_str)
                .into()
        });
        Some(Change::Setting {
            name: name.clone(),
            was,
            now,
        })
    }
}

fn first_difference<'a>(a: &'a Named, b: &'a Named) -> Option<&'a String> {
    a.keys()
        .chain(b.keys())
        .find(|&name| a.get(name) != b.get(name))
}

/// Threads and limits are left out: neither changes a tensor, and a run that stopped at a limit
/// should resume once that is raised.
fn settings(processor: &Processor, shard_bytes: u64) -> Named {
    let digest = |template: &ChatTemplate| format!("{:x}", Sha256::digest(template.source()));
    let own = [
        ("modelfeed", env!("CARGO_PKG_VERSION").into()),
        (
            "template",
            Vec::from_iter(processor.templates().map(digest)).join(","),
        ),
        ("shard_bytes", shard_bytes.to_string()),
    ];
    let all = own.into_iter().chain(processor.options().settings());
    all.map(|(name, value)| (name.into(), value)).collect()
}

/// The first eight bytes of a SHA-256: enough to notice a change, and small enough for every row.
pub(super) type Fingerprint = i64;

pub(super) fn fingerprint(bytes: &[u8]) -> Fingerprint {
    shortened(Sha256::new_with_prefix(bytes))
}

fn shortened(digest: Sha256) -> Fingerprint {
    let digest = digest.finalize();
    i64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}

fn file_digest(path: &Path) -> io::Result<Sha256> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other(
            "not a regular file, so it cannot be read twice",
        ));
    }
    let mut digest = Sha256::new();
    io::copy(&mut File::open(path)?, &mut digest)?;
    Ok(digest)
}

/// A media source that notes the name and fingerprint of each image that it is asked for.
#[derive(Clone, Debug)]
pub(super) struct Witness {
    source: Arc<dyn MediaSource>,
    seen: Arc<Mutex<BTreeMap<String, Fingerprint>>>,
}

impl Witness {
    pub fn new(source: &Arc<dyn MediaSource>) -> Self {
        Self {
            source: source.clone(),
            seen: Arc::default(),
        }
    }

    /// Those that it has seen of `request`'s, as often as that names them.
    pub fn seen_in(&self, request: &Request) -> Vec<(String, Fingerprint)> {
        let seen = self.seen.lock().expect("inserting does not panic");
        let with_print = |name: &str| Some((name.into(), *seen.get(name)?));
        request.names().filter_map(with_print).collect()
    }

    fn note(&self, name: &str, media: &Media, max_bytes: u64) -> io::Result<()> {
        let print = match media {
            Media::Bytes(bytes) => fingerprint(bytes),
            // The processor is about to refuse it, and says why.
            Media::File(path)
                if !path
                    .metadata()
                    .is_ok_and(|file| file.is_file() && file.len() <= max_bytes) =>
            {
                0
            }
            Media::File(path) => shortened(file_digest(path)?),
            _ => {
                return Err(io::Error::other(
                    "a dataset takes images and videos as files or bytes",
                ));
            }
        };
        self.seen
            .lock()
            .expect("inserting does not panic")
            .insert(name.into(), print);
        Ok(())
    }
}

impl MediaSource for Witness {
    fn resolve(&self, name: &str, max_bytes: u64) -> io::Result<Media> {
        let media = self.source.resolve(name, max_bytes)?;
        self.note(name, &media, max_bytes).map(|()| media)
    }

    fn resolve_all(
        &self,
        wanted: &[(&str, u64)],
        allowance: &Allowance,
    ) -> Result<Vec<Media>, (usize, io::Error)> {
        let found = self.source.resolve_all(wanted, allowance)?;
        for (at, (&(name, max_bytes), media)) in wanted.iter().zip(&found).enumerate() {
            (self.note(name, media, max_bytes)).map_err(|cause| (at, cause))?;
        }
        Ok(found)
    }
}
