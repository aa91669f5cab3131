//! The promise that a program written against a release keeps building.

mod linking;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{cargo, output, packages_in, root, target_folder};
use linking::Docs;

/// cargo-semver-checks needs private and hidden items, to tell what is sealed or unreachable.
const RUSTDOC_FLAGS: &str = "-Z unstable-options --output-format json --document-private-items \
    --document-hidden-items --cap-lints allow";

/// The published libraries of one version of the workspace.
struct Libraries {
    docs: Docs,
    /// By the name under which a library is imported.
    features: BTreeMap<String, BTreeSet<String>>,
}

/// Whether every library of `baseline` still offers all that it did.
pub(crate) fn run(baseline: &str) -> Result<bool> {
    output(&mut cargo("semver-checks --version"))
        .context("install it with `cargo install --locked cargo-semver-checks`")?;
    let folder = target_folder().join("semver");
    let before = Libraries::of(&check_out(baseline, &folder)?, &folder)?;
    let now = Libraries::of(root(), &folder)?;

    let mut is_compatible = true;
    for (name, features) in &before.features {
        eprintln!("{name}");
        let kept = now.features.get(name);
        let kept = kept.with_context(|| format!("the library {name} is gone"))?;
        for feature in features.difference(kept) {
            eprintln!("its feature `{feature}` is gone");
            is_compatible = false;
        }
        let old_file = folder.join("before.json");
        let new_file = folder.join("now.json");
        fs::write(&old_file, before.docs.linked(name)?.to_string())?;
        fs::write(&new_file, now.docs.linked(name)?.to_string())?;
        // Whatever the version numbers say, nothing may break.
        let mut check = cargo("semver-checks --release-type minor");
        check.arg("--baseline-rustdoc").arg(old_file);
        check.arg("--current-rustdoc").arg(new_file);
        is_compatible &= check.status()?.success();
    }
    Ok(is_compatible)
}

/// Unpacks the files of `revision` under `folder`, once.
fn check_out(revision: &str, folder: &Path) -> Result<PathBuf> {
    let git = || {
        let mut command = Command::new("git");
        command.current_dir(root());
        command
    };
    let commit = output(git().args(["rev-parse", "--verify", &format!("{revision}^{{commit}}")]))?;
    let commit = commit.trim();
    let tree = folder.join(commit);
    if !tree.join("Cargo.toml").exists() {
        fs::create_dir_all(&tree)?;
        let archive = folder.join("baseline.tar");
        output(git().args(["archive", commit, "--output"]).arg(&archive))?;
        output(
            Command::new("tar")
                .arg("-xf")
                .arg(&archive)
                .current_dir(&tree),
        )?;
    }
    Ok(tree)
}

impl Libraries {
    /// Documents the workspace at `tree`, building under `folder`.
    fn of(tree: &Path, folder: &Path) -> Result<Self> {
        let build = folder.join("build");
        let mut document = cargo("doc --lib --no-deps --all-features");
        document.current_dir(tree).env("CARGO_TARGET_DIR", &build);
        document
            .env("RUSTC_BOOTSTRAP", "1")
            .env("RUSTDOCFLAGS", RUSTDOC_FLAGS);

        let mut features = BTreeMap::new();
        for package in packages_in(tree)? {
            let Some(library) = published_library(&package) else {
                continue;
            };
            let names = package["features"].as_object().into_iter().flatten();
            let names = names.map(|(name, _)| name.clone());
            features.insert(library.to_string(), names.collect());
            document.args(["--package", package["name"].as_str().unwrap_or_default()]);
        }
        // Both versions write the same files, and a stale one must not pass for a new one. Only the
        // builds of their dependencies are shared.
        output(
            cargo("clean --workspace")
                .current_dir(tree)
                .env("CARGO_TARGET_DIR", &build),
        )?;
        let written = build.join("doc");
        if written.exists() {
            fs::remove_dir_all(&written)?;
        }
        output(&mut document)?;

        let mut crates = Vec::new();
        for name in features.keys() {
            let text = fs::read_to_string(written.join(name).with_extension("json"))?;
            crates.push((name.clone(), serde_json::from_str(&text)?));
        }
        Ok(Self {
            docs: Docs::new(crates),
            features,
        })
    }
}

fn published_library(package: &Value) -> Option<&str> {
    let mut targets = package["targets"].as_array()?.iter();
    let library = targets.find(|target| target["kind"][0] == "lib")?;
    library["name"]
        .as_str()
        .filter(|_| package["publish"].is_null())
}
