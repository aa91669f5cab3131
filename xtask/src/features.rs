//! G5: a feature that is off leaves nothing behind.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use clr_gates::{Check, Finding, Gate, Isolation};

use crate::shell::{cargo, output, packages_in, root, work_folder};

const METHOD: &str = "\
The facade is checked with no features and with each one alone. `nm` on an unstripped probe must
find vote and kernel symbols with the feature `clr` and none without it, and `cargo tree` must
agree. A second probe with its own panic handler builds only if none of the four core crates links
`std`.";

const PROBE_MAIN: &str = r#"
fn main() {
    let config = clr::ClrConfig::default().with_m(std::env::args().count());
    println!("{:?}", config.validate());
    #[cfg(feature = "clr")]
    {
        let batch = clr::Batch::new(&[1], &[1]).with_verdicts(&[1.0]);
        println!("{:?}", clr::clr_vote_flat(batch, &config, &clr::Equivalence::ids(), &mut clr::ClrScratch::new(1, 1)));
    }
}
"#;

/// Its panic handler clashes with that of `std`, so it builds only if no crate below it links
/// `std`.
const PROBE_BARE: &str = "#![no_std]\npub use clr::*;\n#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n";

/// A small crate outside the workspace, as a user's would be. It gives its folder.
fn write_probe() -> Result<PathBuf> {
    let folder = work_folder().join("probe");
    fs::create_dir_all(folder.join("src"))?;
    let manifest = format!(
        "[package]\nname = \"probe\"\nedition = \"2024\"\nautolib = false\n[workspace]\n[features]\nclr = [\"clr-rs/clr\"]\n\
         [[example]]\nname = \"bare\"\npath = \"bare.rs\"\ncrate-type = [\"rlib\"]\n\
         [dependencies]\nclr-rs = {{ path = {:?}, default-features = false }}\n",
        root().join("crates/clr")
    );
    for (name, text) in [
        ("Cargo.toml", &*manifest),
        ("src/main.rs", PROBE_MAIN),
        ("bare.rs", PROBE_BARE),
    ] {
        fs::write(folder.join(name), text)?;
    }
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    Ok(folder)
}

/// Whether the cargo `command` succeeds. It prints why not.
fn builds(command: &mut Command) -> bool {
    output(command)
        .inspect_err(|error| eprintln!("{error:#}"))
        .is_ok()
}

fn each_feature_builds_alone() -> Result<Finding> {
    let facade = packages_in(root())?
        .into_iter()
        .find(|package| package["name"] == "clr-rs")
        .context("there is no facade")?;
    let features = facade["features"]
        .as_object()
        .context("the facade has no features")?;
    let names = features.keys().map(String::as_str).chain([""]);
    let is_broken = |name: &&str| {
        !builds(&mut cargo(&format!(
            "check --package clr-rs --no-default-features --features={name}"
        )))
    };
    let broken = names.filter(is_broken).count();
    let is_default = features["default"]
        .as_array()
        .is_some_and(|defaults| defaults.contains(&"clr".into()));
    Ok(Finding::new(
        broken == 0 && is_default,
        format!("{broken} feature builds fail"),
    ))
}

fn builds_without_std(probe: &Path, features: &str) -> Finding {
    let mut build = cargo(&format!("build --example bare --features={features}"));
    build
        .current_dir(probe)
        .env("CARGO_TARGET_DIR", probe.join("target"));
    let holds = output(&mut build).is_ok();
    Finding::new(
        holds,
        if holds {
            "the core builds without std"
        } else {
            "the core links std"
        },
    )
}

pub(crate) fn gate() -> Result<Gate> {
    let probe = write_probe()?;
    let mut gate = Isolation::new(&probe, "clr").run()?;
    let mut own = builds_without_std(&probe, "clr");
    let alone = each_feature_builds_alone()?;
    own.holds &= alone.holds;
    own.measured += &format!("; {}", alone.measured);
    let control = builds_without_std(&probe, "clr,clr-rs/std").of("with the feature `std`");
    gate.checks.push(Check::new(own, control));
    Ok(gate.with_details(METHOD))
}
