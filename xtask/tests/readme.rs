//! The README's example in Rust.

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
    insta::assert_snapshot!(result);
    Ok(())
}

#[test]
fn the_readme_quotes_it() {
    let (_, rest) = include_str!("../../README.md")
        .split_once("```rust\n")
        .unwrap();
    let (example, _) = rest.split_once("```").unwrap();
    assert!(
        example
            .lines()
            .all(|line| include_str!("readme.rs").contains(line))
    );
}
