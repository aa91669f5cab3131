//! The manual's links lead somewhere, and each crate's README reads well on a registry.

use std::{
    fs,
    path::{Path, PathBuf},
};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(root().join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

/// The prose of a page, and its blocks of code.
fn prose_and_code(page: &Path) -> (String, Vec<String>) {
    let text = fs::read_to_string(page).unwrap();
    let parts = || text.split("\n```");
    let code = parts().skip(1).step_by(2).map(String::from);
    (parts().step_by(2).collect(), code.collect())
}

fn links(prose: &str) -> impl Iterator<Item = &str> {
    let targets = prose.split("](").skip(1);
    let targets = targets.map(|rest| rest.split_once(')').unwrap().0);
    targets.filter(|target| !target.starts_with("https://"))
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let (prose, _) = prose_and_code(page);
    let mut headings = prose.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase();
        let kept = words.replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
        kept.replace(' ', "-") == anchor
    })
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = entries("docs").filter(|path| path.extension() == Some("md".as_ref()));
    let mut checked = 0;
    for page in pages.chain([root().join("README.md")]) {
        for link in links(&prose_and_code(&page).0) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let is_there = target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            assert!(is_there, "{}: {link}", page.display());
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn a_crates_readme_needs_neither_rustdoc_nor_the_repository() {
    for folder in entries("crates") {
        let (prose, code) = prose_and_code(&folder.join("README.md"));
        let name = folder.display();
        assert_eq!(links(&prose).next(), None, "{name}");
        assert!(!prose.contains("[`"), "{name} has a link for rustdoc");
        for block in code.iter().filter(|block| block.starts_with("rust")) {
            assert!(!block.contains("\n# "), "{name} has a hidden line");
        }
        assert!(folder.join("LICENSE").exists(), "{name}");
    }
}
