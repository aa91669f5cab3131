//! The examples in Rust of the README and of the guide for planners.

use clr_vote::{Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_flat_audited};

#[test]
fn the_example_runs() -> Result<(), clr_vote::Error> {
    // Invented: two plans go west, each with a refuted claim, and one goes east with none.
    let verdicts = [1.0, 0.0, /**/ 0.0, 1.0, /**/ 1.0, 1.0];
    let batch = Batch::new(&["west", "west", "east"], &[30, 28, 31]).with_verdicts(&verdicts);
    let config = ClrConfig::default().with_m(2);
    let mut scratch = ClrScratch::for_config(&config);
    let result = clr_vote_flat_audited(batch, &config, &Equivalence::hashed(), &mut scratch)?;
    assert_eq!(result.winner.index, 2);
    insta::assert_snapshot!(result.summary().with_precision(2).without_hash());
    Ok(())
}

#[test]
fn the_readme_quotes_it() {
    let (_, rest) = include_str!("../../README.md")
        .split_once("```rust\n")
        .unwrap();
    let (example, _) = rest.split_once("```").unwrap();
    let (import, body) = example.split_once("\n\n").unwrap();
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    let test = format!(
        "{import}\n\n#[test]\nfn the_example_runs() -> Result<(), clr_vote::Error> {{\n{body}    Ok(())"
    );
    assert!(include_str!("readme.rs").contains(&test));
    let (_, shown) = include_str!("snapshots/readme__the_example_runs.snap")
        .rsplit_once("---\n")
        .unwrap();
    assert!(rest.contains(shown));
}

#[test]
fn the_guide_for_planners_quotes_its_examples() {
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
    let source = without_spaces(concat!(
        include_str!("../../crates/clr-gates/examples/planner/main.rs"),
        include_str!("../../crates/clr-gates/examples/planner/world.rs"),
        include_str!("../../crates/clr-gates/examples/steering.rs"),
    ));
    let blocks: Vec<&str> = include_str!("../../docs/planners.md")
        .split("```rust\n")
        .skip(1)
        .collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (code, _) = block.split_once("```").unwrap();
        assert!(source.contains(&without_spaces(code)), "{code}");
    }
}

#[test]
fn the_readmes_figures_are_those_of_the_report() {
    let (_, quoted) = include_str!("../../docs/benchmarks.md")
        .split_once("### In the README")
        .unwrap();
    let tables: Vec<&str> = quoted
        .split("\n\n")
        .filter(|part| part.starts_with('|'))
        .collect();
    assert_eq!(tables.len(), 3);
    for table in tables {
        let whole = format!("\n\n{}\n\n", table.trim_end());
        assert!(include_str!("../../README.md").contains(&whole), "{table}");
    }
}
