//! G5 on a crate such as a user's. Its optional dependency is invented, so that it builds at once.

use std::{fs, path::Path, process::Command};

use clr_gates::{Gate, Isolation};

/// The gate on a library whose dependency is `optional`, and whose one function has `attribute`.
fn gate(name: &str, optional: bool, attribute: &str) -> Gate {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("isolation")
        .join(name);
    let package = |name: &str| {
        format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n")
    };
    let feature = if optional { r#""dep:toy-vote""# } else { "" };
    let manifest = format!(
        "{}[workspace]\n[features]\nvoting = [{feature}]\n[dependencies]\ntoy-vote = {{ path = \"toy\", optional = {optional} }}\n",
        package("game")
    );
    fs::create_dir_all(folder.join("toy")).unwrap();
    for (file, text) in [
        ("Cargo.toml", manifest),
        (
            "lib.rs",
            format!("{attribute} pub fn act() -> u32 {{ toy_vote::vote() }}"),
        ),
        ("toy/Cargo.toml", package("toy-vote")),
        ("toy/lib.rs", "pub fn vote() -> u32 { 7 }".into()),
    ] {
        fs::write(folder.join(file), text).unwrap();
    }
    Isolation::new(folder, "voting")
        .of_crates(["toy-vote"])
        .run()
        .unwrap()
}

#[test]
fn it_passes_only_if_the_feature_takes_code_and_dependency_away() {
    if Command::new("nm").arg("--version").output().is_err() {
        return eprintln!("not run, since there is no `nm`");
    }
    let guarded = r#"#[cfg(feature = "voting")]"#;
    let sound = gate("sound", true, guarded);
    assert!(sound.passes(), "{sound}");
    let always_linked = gate("linked", false, guarded).to_string();
    assert!(
        always_linked.contains("FAILS: with `voting` off, 0 symbols, and it depends on toy-vote"),
        "{always_linked}"
    );
    let always_called = gate("called", false, "").to_string();
    assert!(
        always_called.contains("FAILS: with `voting` off, 1 symbols"),
        "{always_called}"
    );
}
