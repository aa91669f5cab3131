//! G5: a feature that is off leaves nothing behind.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use clr_vote::{Error, ErrorKind, Result};
use serde_json::Value;

use crate::{
    programs::output,
    report::{Check, Finding, Gate},
};

/// G5: with a feature of your crate off, no code of the vote is in what you build.
///
/// It builds the crate with no features and with that one alone, in a folder of its own under the
/// target folder. With the feature off, `nm` must find no symbol of the optional crates in its
/// library or programs, and `cargo tree` must not list them. With it on, both must.
///
/// ```no_run
/// let gate = clr_gates::Isolation::new(env!("CARGO_MANIFEST_DIR"), "voting")
///     .of_crates(["clr-vote", "clr-curiosity"])
///     .run()?;
/// assert!(gate.passes(), "{gate}");
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Isolation {
    manifest: PathBuf,
    feature: String,
    crates: Vec<String>,
}

/// What one build holds of the optional crates.
struct Traces {
    symbols: usize,
    /// Those that `cargo tree` lists.
    listed: Vec<String>,
}

impl Traces {
    fn describe(&self) -> String {
        match &self.listed[..] {
            [] => format!("{} symbols and no dependency", self.symbols),
            listed => format!(
                "{} symbols, and it depends on {}",
                self.symbols,
                listed.join(", ")
            ),
        }
    }
}

impl Isolation {
    /// For the crate in `folder`, whose `feature` brings in `clr-vote` and `clr-kernels`.
    pub fn new(folder: impl AsRef<Path>, feature: impl Into<String>) -> Self {
        Self {
            manifest: folder.as_ref().join("Cargo.toml"),
            feature: feature.into(),
            crates: vec!["clr-vote".into(), "clr-kernels".into()],
        }
    }

    /// Names the crates that must be absent while the feature is off.
    #[must_use]
    pub fn of_crates(self, crates: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            crates: crates.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Builds the crate twice, and looks at both builds.
    ///
    /// # Errors
    ///
    /// If a build fails or makes nothing, or `nm` cannot be run. It comes with binutils.
    pub fn run(&self) -> Result<Gate> {
        let off = self.traces("")?;
        let on = self.traces(&self.feature)?;
        let name = &self.feature;
        let own = Finding::new(
            off.symbols == 0 && off.listed.is_empty(),
            format!("with `{name}` off, {}", off.describe()),
        )
        .with_figure(format!("{} symbols with `{name}` off", off.symbols), "none")
        .with_figure(
            format!("{} dependencies with `{name}` off", off.listed.len()),
            "none",
        );
        // If either tool sees nothing with the feature on, its silence above proves nothing.
        let control = Finding::new(
            on.symbols == 0 || on.listed.is_empty(),
            format!("with `{name}` on, {}", on.describe()),
        );
        Ok(Gate::new("G5", "features", Check::new(own, control)))
    }

    fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        command
            .args(arguments)
            .arg("--manifest-path")
            .arg(&self.manifest);
        command
    }

    fn traces(&self, features: &str) -> Result<Traces> {
        let chosen = ["--no-default-features", "--features", features];
        let tree = output(
            self.cargo(&["tree", "--edges", "normal", "--prefix", "none"])
                .args(chosen),
        )?;
        let is_listed = |name: &&String| {
            tree.lines()
                .any(|line| line.split(' ').next() == Some(name))
        };
        let mangled: Vec<String> = self
            .crates
            .iter()
            .map(|name| name.replace('-', "_"))
            .collect();
        let mut symbols = 0;
        for file in self.build(&chosen)? {
            let table = output(Command::new("nm").arg(file))?;
            let is_of_them = |line: &&str| mangled.iter().any(|name| names_crate(line, name));
            symbols += table.lines().filter(is_of_them).count();
        }
        Ok(Traces {
            symbols,
            listed: self.crates.iter().filter(is_listed).cloned().collect(),
        })
    }

    /// The crate's own libraries and programs.
    fn build(&self, chosen: &[&str]) -> Result<Vec<PathBuf>> {
        let json = |text: &str| serde_json::from_str::<Value>(text).map_err(Error::wrap);
        let metadata = json(&output(&mut self.cargo(&[
            "metadata",
            "--no-deps",
            "--format-version",
            "1",
        ]))?)?;
        // The user's own builds stay as they are.
        let target =
            Path::new(metadata["target_directory"].as_str().unwrap_or("target")).join("clr-gates");
        let mut build = self.cargo(&["build", "--message-format", "json-render-diagnostics"]);
        build
            .args(chosen)
            .arg("--target-dir")
            .arg(target)
            .env("CARGO_PROFILE_DEV_STRIP", "false");
        let manifest = self.manifest.canonicalize().ok();
        let mut files = Vec::new();
        for message in output(&mut build)?
            .lines()
            .filter_map(|line| json(line).ok())
        {
            let is_own = message["manifest_path"]
                .as_str()
                .is_some_and(|path| Path::new(path).canonicalize().ok() == manifest);
            if is_own && message["target"]["kind"][0] != "custom-build" {
                let made = message["filenames"].as_array().into_iter().flatten();
                files.extend(made.filter_map(Value::as_str).map(PathBuf::from));
            }
        }
        files.retain(|file| {
            file.is_file()
                && file
                    .extension()
                    .is_none_or(|kind| kind != "rmeta" && kind != "pdb")
        });
        if files.is_empty() {
            let fault = format_args!(
                "{} builds no library or program without its features",
                self.manifest.display()
            );
            return Err(Error::new(ErrorKind::Input, fault));
        }
        Ok(files)
    }
}

/// Whether a mangled `symbol` has a path that starts in the crate `name`. A function of the user's
/// that is only called `clr_vote` does not count.
fn names_crate(symbol: &str, name: &str) -> bool {
    let counted = format!("{}{name}", name.len());
    // The first two are of the legacy scheme: a plain path, and a type within `<... as ...>`. In the
    // v0 scheme a crate's name follows its hash and an underscore.
    [
        format!("_ZN{counted}"),
        format!("${name}.."),
        format!("_{counted}"),
    ]
    .iter()
    .any(|start| symbol.contains(start))
}

#[test]
fn only_paths_that_start_in_the_crate_count() {
    assert!(names_crate("T _ZN8clr_vote4flat6decide17h0E", "clr_vote"));
    assert!(names_crate(
        "t _ZN45_$LT$clr_vote..Batch$u20$as$u20$Clone$GT$5clone17h0E",
        "clr_vote"
    ));
    assert!(names_crate(
        "T _RNvNtCs3a_8clr_vote4flat6decide",
        "clr_vote"
    ));
    assert!(!names_crate("T _ZN4game8clr_vote17h0E", "clr_vote"));
}
