//! The one way in which an output file is written, and what it may replace.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use clr_record::{Advice, Error, Location, Setting};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Which existing file an output may take the place of. An empty one always may, and an input
/// never.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Replacing {
    /// One of the kind that is being written.
    OwnKind {
        /// Such as `a fitted model`.
        name: &'static str,
        /// Whether the file at a path is one.
        is_one: fn(&Path) -> bool,
    },
    /// Any.
    Anything,
}

/// Refuses an output `path` whose writing would destroy a user's file. Call it before the work, so
/// that none is lost.
pub fn check_output(path: &Path, inputs: &[&Path], replacing: Replacing) -> Result<(), Error> {
    let location = Location::of(path);
    let Ok(existing) = path.metadata() else {
        return Ok(());
    };
    if existing.is_dir() {
        return Err(location.error("this is a folder; name a file to write"));
    }
    if !existing.is_file() {
        return Ok(());
    }
    let is_this_file = |input: &&Path| {
        let handle = if *input == Path::new("-") {
            same_file::Handle::stdin()
        } else {
            same_file::Handle::from_path(input)
        };
        handle.is_ok_and(|handle| same_file::Handle::from_path(path).is_ok_and(|own| own == handle))
    };
    if inputs.iter().any(is_this_file) {
        return Err(location.error("this is also an input, and would be overwritten"));
    }
    match replacing {
        Replacing::OwnKind { name, is_one }
            if existing.len() > 0 && !names_a_stream(path) && !is_one(path) =>
        {
            let advice = Advice::new(
                "Choose another name, or pass {} to replace it",
                [Setting::named("force")],
            );
            Err(location
                .error(format_args!("this file exists and is not {name}"))
                .with_advice(advice))
        }
        _ => Ok(()),
    }
}

/// Such a name stands for what the shell has opened, which may be a plain file.
fn names_a_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|stream| path.starts_with(stream))
}

/// Options with which a new file can be read by its owner alone, for one that holds prompts.
pub fn private_file() -> fs::OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Where the links at `path` lead, even if nothing is there yet.
pub fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let Ok(next) = target.read_link() else {
            return Ok(target);
        };
        target = target.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Replaces the file at `path` in one step with what `fill` writes, so that a failure leaves the
/// old one whole.
///
/// A symbolic link stays, and its target is written. The old file's mode is kept. A pipe or a
/// device is written to.
pub fn replace_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = path.metadata().ok();
    if names_a_stream(path)
        || existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file())
    {
        return fill(&mut File::options().append(true).open(path)?);
    }
    let target = link_target(path)?;
    let folder = target.parent().unwrap_or(Path::new("."));
    // Until it has the old file's mode, nobody else may open it.
    let mut options = if existing.is_some() {
        private_file()
    } else {
        File::options()
    };
    options.write(true).create_new(true);
    let staged = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
    if let Some(existing) = existing {
        fs::set_permissions(staged.path(), existing.permissions())?;
    }
    let mut writer = BufWriter::new(staged);
    fill(&mut writer)?;
    let staged = writer.into_inner()?;
    staged.as_file().sync_all()?;
    staged.persist(target)?;
    Ok(())
}

/// [`replace_file`] with `contents`, and an error that names the file.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    replace_file(path, |file| file.write_all(contents.as_ref()))
        .map_err(|cause| Location::of(path).io_error(cause))
}
