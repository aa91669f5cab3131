//! Every public function of the core crates has an example, or points to one.

use std::{fs, path::Path};

/// The methods in this file belong to hidden types.
const HIDDEN: &str = "sums.rs";

fn functions_without_examples(path: &Path, found: &mut Vec<String>) -> usize {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries
            .map(|entry| functions_without_examples(&entry.unwrap().path(), found))
            .sum();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let is_public = |at: &usize| {
        ["pub fn ", "pub const fn "]
            .iter()
            .any(|start| lines[*at].starts_with(start))
    };
    let functions: Vec<usize> = (0..lines.len())
        .filter(is_public)
        .filter(|_| !path.ends_with(HIDDEN))
        .collect();
    for &at in &functions {
        let mut above = lines[..at]
            .iter()
            .rev()
            .take_while(|line| line.starts_with(['/', '#']));
        let marks = ["```", "See the example on [", "doc(hidden)"];
        if !above.any(|line| marks.iter().any(|mark| line.contains(mark))) {
            found.push(format!("{}: {}", path.display(), lines[at]));
        }
    }
    functions.len()
}

#[test]
fn each_public_function_of_the_core_shows_its_use() {
    let mut lacking = Vec::new();
    for name in ["types", "kernels", "vote", "curiosity"] {
        let source = format!("{}/../crates/clr-{name}/src", env!("CARGO_MANIFEST_DIR"));
        assert!(functions_without_examples(source.as_ref(), &mut lacking) > 10);
    }
    assert_eq!(lacking, [""; 0]);
}
