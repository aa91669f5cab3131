//! G5: a feature that is off leaves nothing behind.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use clr_gates::{Check, Finding, Gate, Isolation};

use crate::shell::{cargo, output, root, work_folder};

const METHOD: &str = "\
`nm` on an unstripped probe must find vote and kernel symbols with the facade's feature `clr` and none
without it, and `cargo tree` must agree. A second probe with its own panic handler builds only if none
of the four core crates links `std`.";

/// The compiler's code for a second panic handler.
const TWO_HANDLERS: &str = "E0152";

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

fn builds_without_std(probe: &Path, features: &str) -> Finding {
    let mut check = cargo(&format!("check --example bare --features={features}"));
    let (holds, measured) = match output(check.current_dir(probe)) {
        Ok(_) => (true, "the core builds without std".into()),
        Err(error) if error.to_string().contains(TWO_HANDLERS) => {
            (false, "the core links std".into())
        }
        Err(error) => (false, format!("{error:#}")),
    };
    let figure = if holds {
        "`std` is not linked"
    } else {
        "it needs `std`"
    };
    Finding::new(holds, measured).with_figure(figure, "no `std`")
}

pub(crate) fn gate() -> Result<Gate> {
    output(Command::new("nm").arg("--version")).context("G5 needs `nm`, from binutils")?;
    let probe = write_probe()?;
    let mut gate = Isolation::new(&probe, "clr").run()?;
    let own = builds_without_std(&probe, "clr");
    let control = builds_without_std(&probe, "clr,clr-rs/std").of("with the feature `std`");
    gate.checks.push(Check::new(own, control));
    Ok(gate.with_details(METHOD))
}
