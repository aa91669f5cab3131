//! G5: a feature that is off leaves nothing behind.

use std::{fs, process::Command};

use anyhow::{Context, Result};

use clr_gates::{Check, Finding, Gate};

use crate::{
    section::Section,
    shell::{cargo, output, packages_in, root, work_folder},
};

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

/// Runs cargo on a small crate outside the workspace, as a user's would be.
fn probe(arguments: &str) -> Result<String> {
    let folder = work_folder().join("probe");
    output(
        cargo(arguments)
            .current_dir(&folder)
            .env("CARGO_TARGET_DIR", folder.join("target")),
    )
}

fn write_probe() -> Result<()> {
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
    Ok(fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock")).map(drop)?)
}

/// For the vote and for the kernels: how many symbols the probe has, and whether `cargo tree` lists
/// the crate.
fn traces(features: &str) -> Result<[(usize, bool); 2]> {
    probe(&format!("build --features={features}"))?;
    let symbols = output(Command::new("nm").arg(work_folder().join("probe/target/debug/probe")))?;
    let tree = probe(&format!("tree --edges normal --features={features}"))?;
    let count = |name: &str| {
        symbols
            .lines()
            .filter(|line| line.contains(&name.replace('-', "_")))
            .count()
    };
    Ok(["clr-vote", "clr-kernels"].map(|name| (count(name), tree.contains(&format!("{name} v")))))
}

fn is_absent(traces: [(usize, bool); 2], subject: &str) -> Finding {
    Finding::new(
        traces == [(0, false); 2],
        format!(
            "{subject}, {} vote and {} kernel symbols",
            traces[0].0, traces[1].0
        ),
    )
}

pub(crate) fn section() -> Result<Section> {
    let facade = packages_in(root())?
        .into_iter()
        .find(|package| package["name"] == "clr-rs")
        .context("there is no facade")?;
    let features: Vec<&String> = facade["features"]
        .as_object()
        .context("the facade has no features")?
        .keys()
        .collect();
    let builds =
        |result: Result<String>| result.inspect_err(|error| eprintln!("{error:#}")).is_ok();
    let alone = |feature: &str| {
        builds(output(&mut cargo(&format!(
            "check --package clr-rs --no-default-features --features={feature}"
        ))))
    };
    let broken =
        features.iter().filter(|feature| !alone(feature)).count() + usize::from(!alone(""));
    let is_default = facade["features"]["default"]
        .as_array()
        .is_some_and(|defaults| defaults.contains(&"clr".into()));

    write_probe()?;
    let off = traces("")?;
    let on = traces("clr")?;
    let without_std = builds(probe("build --example bare --features=clr"));
    let mut subject = is_absent(off, "with the feature off");
    subject.holds &= broken == 0
        && is_default
        && without_std
        && on.iter().all(|&(symbols, listed)| symbols > 0 && listed);
    subject.measured += &format!(
        "; {broken} feature builds fail; the core {} without std",
        if without_std {
            "builds"
        } else {
            "does not build"
        }
    );
    let check = Check::new(subject, is_absent(on, "with the feature on"));
    Ok(Section {
        gate: Gate::new("G5", "features", check),
        details: METHOD.into(),
    })
}
