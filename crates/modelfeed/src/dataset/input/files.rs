//! The files of a dataset.

use std::{
    cell::LazyCell,
    collections::HashSet,
    io,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use encoding_core::output;
use walkdir::{DirEntry, WalkDir};

use crate::dataset::{
    error::{Error, Result},
    store,
};

const STDIN: &str = "-";
const EXTENSIONS: [&str; 4] = [".jsonl", ".ndjson", ".json", ".parquet"];
/// Only the first is read. A file with another is refused, since its rows would be missed.
const COMPRESSIONS: [&str; 6] = [".gz", ".zst", ".zstd", ".xz", ".bz2", ".zip"];
/// What Hugging Face `datasets` writes about a dataset, beside its rows.
const DESCRIPTIONS: [&str; 2] = ["dataset_info.json", "dataset_infos.json"];

/// The files whose rows make up a dataset, in order.
///
/// Each is JSON Lines, a JSON array or, with the feature `parquet`, Parquet. It may be compressed
/// with gzip. Its first bytes tell, not its name.
#[derive(Clone, Debug)]
pub struct Input {
    given: Vec<PathBuf>,
    pub(in crate::dataset) files: Vec<Arc<InputFile>>,
}

#[derive(Clone, Debug, Default)]
pub(in crate::dataset) struct InputFile {
    /// Its place in the input, from 0.
    pub number: usize,
    pub path: PathBuf,
    /// Its path from the folder that holds all files. An input that is one file has none.
    pub name: Option<PathBuf>,
    /// A pipe has no length, and cannot be read twice.
    pub bytes: Option<u64>,
    pub is_stdin: bool,
    /// Where the relative paths of its images and videos start, within the media source.
    pub media_folder: PathBuf,
}

impl Input {
    /// Files, folders, and `-` for standard input.
    ///
    /// A folder stands for the `.jsonl`, `.ndjson`, `.json` and `.parquet` files in it and in its
    /// subfolders, with or without `.gz`, in the order of their names. Names that start with `.`
    /// or `_`, and encoded datasets, are passed over.
    pub fn new(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Result<Self> {
        let given = Vec::from_iter(paths.into_iter().map(Into::into));
        let mut files = Vec::new();
        for path in &given {
            match path.as_os_str() == STDIN {
                true if files.iter().any(|file: &InputFile| file.is_stdin) => {
                    return Err(Error::input(path, "standard input can be read only once"));
                }
                true => files.push(InputFile {
                    path: "standard input".into(),
                    is_stdin: true,
                    ..InputFile::default()
                }),
                false if path.is_dir() => files.extend(in_folder(path)?),
                false => files.push(InputFile::at(path)?),
            }
        }
        match &given[..] {
            [] => return Err(Error::input("the input".as_ref(), "there are no files")),
            [only] if !only.is_dir() => {}
            _ => name(&mut files)?,
        }
        let numbered = |(number, file)| Arc::new(InputFile { number, ..file });
        let files = files.into_iter().enumerate().map(numbered).collect();
        Ok(Self { given, files })
    }

    /// One file or folder, even if it is called `-`.
    pub(in crate::dataset) fn at(path: &Path) -> Result<Self> {
        match path.as_os_str() == STDIN {
            true => Self::new([Path::new(".").join(path)]),
            false => Self::new([path]),
        }
    }

    /// Lets the relative paths of images and videos start at the folder of their row's file. The
    /// processor's media source must then take paths from the working directory.
    pub fn with_media_beside_files(mut self) -> Self {
        for file in self.files.iter_mut().map(Arc::make_mut) {
            file.media_folder = file.path.parent().unwrap_or(Path::new("")).into();
        }
        self
    }

    /// The path of each file.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// What messages call it.
    #[doc(hidden)]
    pub fn label(&self) -> PathBuf {
        match (&self.given[..], &self.files[0]) {
            ([_], first) if first.name.is_none() => first.path.clone(),
            ([folder], _) => folder.clone(),
            (_, first) => {
                let others = self.files.len() - 1;
                format!("{} and {others} more", first.path.display()).into()
            }
        }
    }

    /// The length of all files together, unless one is a pipe.
    pub(in crate::dataset) fn bytes(&self) -> Option<u64> {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// The first of `outputs` that leads to one of its files, or into one of its folders.
    pub(in crate::dataset) fn first_covered(
        &self,
        mut outputs: impl Iterator<Item = PathBuf>,
    ) -> Option<PathBuf> {
        let real = |path: &Path| path.canonicalize().ok();
        let own = self.given.iter().map(PathBuf::as_path).chain(self.files());
        let own = LazyCell::new(|| own.filter_map(real).collect::<HashSet<_>>());
        outputs.find(|path| {
            let whole = output::destination(path).unwrap_or_default();
            let existing = whole.ancestors().find_map(real).unwrap_or_default();
            existing.ancestors().any(|folder| own.contains(folder))
        })
    }
}

impl InputFile {
    fn at(path: &Path) -> Result<Self> {
        let found = path.metadata().map_err(Error::reading(path))?;
        Ok(Self {
            path: path.into(),
            bytes: found.is_file().then_some(found.len()),
            ..Self::default()
        })
    }

    /// Where its copy goes, when that of the whole input goes to `path`.
    pub fn copy_in(&self, path: &Path) -> PathBuf {
        (self.name.as_ref()).map_or_else(|| path.into(), |name| path.join(name))
    }

    /// Its path, if a row's number alone does not tell which file is meant.
    pub fn among_several(&self) -> Option<PathBuf> {
        self.name.as_ref().map(|_| self.path.clone())
    }
}

fn in_folder(folder: &Path) -> Result<Vec<InputFile>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let packed = COMPRESSIONS.iter().find_map(|it| name.strip_suffix(it));
        let unpacked = packed.unwrap_or(&name);
        let holds_rows = match entry.file_type().is_dir() {
            true => !store::is_in(entry.path()),
            false => EXTENSIONS.iter().any(|it| unpacked.ends_with(it)),
        };
        let is_aside = name.starts_with(['.', '_']) || DESCRIPTIONS.contains(&name.as_str());
        entry.depth() == 0 || holds_rows && !is_aside
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|error| Error::reading(folder)(io::Error::other(error)))?;
        if !entry.file_type().is_dir() {
            files.push(InputFile::at(entry.path())?);
        }
    }
    let none = || format!("it has no file that ends in {}", EXTENSIONS.join(", "));
    match files.is_empty() {
        true => Err(Error::input(folder, none())),
        false => Ok(files),
    }
}

/// Gives each file its name.
fn name(files: &mut [InputFile]) -> Result<()> {
    // A file's own link is not followed: in the Hub's cache it leads to a hash.
    let whole = |file: &InputFile| {
        let path = path::absolute(&file.path)?;
        let (folder, name) = path.parent().zip(path.file_name()).unzip();
        Ok((folder.unwrap_or(&path).canonicalize()?).join(name.unwrap_or_default()))
    };
    let whole = |file| whole(file).map_err(Error::reading(&file.path));
    let paths = files.iter().map(whole).collect::<Result<Vec<_>>>()?;
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let common = paths[0].ancestors().skip(1).find(holds_all);
    for (file, path) in files.iter_mut().zip(&paths) {
        let within = common.and_then(|folder| path.strip_prefix(folder).ok());
        file.name = within.or(path.file_name().map(Path::new)).map(Into::into);
    }
    Ok(())
}
