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

/// The numbers in `text` that have a decimal point, with their signs.
fn figures(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_ascii_digit() && !"+-.".contains(c));
    let numbers = words.map(|word| word.trim_end_matches('.'));
    numbers
        .filter(|word| word.contains('.') && word.parse::<f64>().is_ok())
        .collect()
}

/// A row is of the pool that its table's head names, or else that it names itself. One row has no pool.
#[test]
fn the_readmes_figures_are_those_of_the_report() {
    let (_, report) = include_str!("../../docs/benchmarks.md")
        .split_once("## Real pools")
        .unwrap();
    let mut checked = 0;
    for table in include_str!("../../README.md").split("\n\n") {
        let rows = table.lines().filter(|row| row.contains("% |"));
        for row in rows {
            let head = table.lines().next().unwrap();
            let pool = [head, row].iter().find_map(|line| line.split('`').nth(1));
            let sought = pool.map_or("one modern model".into(), |name| format!("| `{name}`"));
            let is_its_own = |line: &&str| line.contains(&sought);
            let reported: Vec<&str> = report
                .lines()
                .filter(is_its_own)
                .flat_map(figures)
                .collect();
            for figure in figures(row) {
                assert!(reported.contains(&figure), "{figure} in {row}");
                checked += 1;
            }
        }
    }
    assert!(checked > 70, "{checked}");
}
