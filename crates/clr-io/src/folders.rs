//! From the paths that a user gives to the files that are read.

use std::{
    collections::HashMap,
    fs::File,
    hash::{DefaultHasher, Hasher},
    io::{self, Read},
    path::{Path, PathBuf},
};

use clr_record::{Error, Location};
use walkdir::WalkDir;

const DATA_EXTENSIONS: [&str; 9] = [
    "jsonl", "ndjson", "json", "csv", "tsv", "parquet", "arrow", "feather", "eval",
];
/// How the names start of hidden files, and of what Hugging Face and Inspect keep beside the data.
const SIDE_FILES: [&str; 7] = [
    ".",
    "state.json",
    "dataset_info.json",
    "dataset_dict.json",
    "cache-",
    "logs.json",
    "eval-set.json",
];
const COMPRESSED_EXTENSIONS: [&str; 3] = ["gz", "zst", "zstd"];

/// In small letters, and of the name inside if the file is compressed.
pub(crate) fn extension(path: &Path) -> String {
    let last = |path: &Path| {
        path.extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    };
    match last(path) {
        outer if COMPRESSED_EXTENSIONS.contains(&outer.as_str()) => last(&path.with_extension("")),
        only => only,
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let location = Location::of(folder);
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !SIDE_FILES
                .iter()
                .any(|start| entry.file_name().to_string_lossy().starts_with(start))
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
    {
        let path = entry
            .map_err(|cause| location.io_error(io::Error::from(cause)))?
            .into_path();
        if path.is_file() && DATA_EXTENSIONS.contains(&extension(&path).as_str()) {
            files.push(path);
        }
    }
    if files.is_empty() {
        return Err(location.error(format_args!(
            "the folder has no file that ends in {}",
            DATA_EXTENSIONS.join(", ")
        )));
    }
    Ok(files)
}

/// The files that `paths` stand for: a folder gives its data files at any depth, by name. One that
/// comes twice, by any path, is refused, since its samples would count double.
pub fn files_of(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() {
            files.extend(files_in(path)?);
        } else {
            files.push(path.into());
        }
    }
    let mut seen = HashMap::new();
    for file in files.iter().filter(|file| file.is_file()) {
        if let Some(first) = file
            .canonicalize()
            .ok()
            .and_then(|real| seen.insert(real, file))
        {
            let cause = format_args!(
                "this is the same file as {}, and its samples would count twice",
                first.display()
            );
            return Err(Location::of(file).error(cause));
        }
    }
    Ok(files)
}

/// Notices a file that has the same bytes as an earlier one.
#[derive(Default)]
pub(crate) struct Copies<'a> {
    /// Only files of one size are read again, and each once.
    by_size: HashMap<u64, (Option<&'a Path>, HashMap<u64, &'a Path>)>,
}

fn digest(path: &Path) -> io::Result<u64> {
    const BLOCK: u64 = 1 << 16;
    let mut file = File::open(path)?;
    let mut hasher = DefaultHasher::new();
    let mut block = Vec::new();
    while (&mut file).take(BLOCK).read_to_end(&mut block)? > 0 {
        hasher.write(&block);
        block.clear();
    }
    Ok(hasher.finish())
}

impl<'a> Copies<'a> {
    /// The earlier file that `path` is a copy of.
    pub(crate) fn original_of(&mut self, path: &'a Path) -> Option<&'a Path> {
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        let (unread, by_digest) = self.by_size.entry(size).or_default();
        if unread.is_none() && by_digest.is_empty() {
            *unread = Some(path);
            return None;
        }
        if let Some(first) = unread.take() {
            by_digest.insert(digest(first).ok()?, first);
        }
        by_digest.insert(digest(path).ok()?, path)
    }
}
