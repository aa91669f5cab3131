//! A baseline of several invented votes. It has a file of its own, since counting runs it again.

use std::{fs, hint::black_box, path::Path, process::Command};

use clr_gates::{Baseline, Gate, Report, Votes};
use clr_kernels::Backend;
use clr_vote::Result;

/// With three votes that take so many `steps`.
fn gate(baseline: Baseline, steps: [usize; 3]) -> Result<Gate> {
    let votes = |(name, steps): (&str, usize)| {
        Votes::new(name, 10, move |pool| {
            (0..steps).for_each(|step| _ = black_box(step));
            Ok(Some(pool))
        })
    };
    let names = ["first", "second", "third"];
    baseline.run(names.into_iter().zip(steps).map(votes))
}

#[test]
fn only_the_vote_that_does_more_work_is_named() -> Result<()> {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("baseline/several.txt");
    let accepted = gate(Baseline::at(&file).accepting(true), [100, 300, 200])?;
    // As if it had been accepted on a CPU with no SIMD.
    let [slowest, fastest] =
        [Backend::available().next().unwrap(), Backend::detect()].map(Backend::name);
    fs::write(
        &file,
        fs::read_to_string(&file).unwrap().replace(fastest, slowest),
    )
    .unwrap();
    let changed = gate(Baseline::at(&file), [100, 400, 200])?;

    let page = Report::from_iter([accepted]).to_markdown();
    assert!(
        !page.contains("CHANGED") && !page.contains("SLOWER"),
        "{page}"
    );
    let findings = changed.checks.iter().map(|check| &check.subject);
    let timed = findings
        .clone()
        .filter(|own| own.measured.ends_with("fixed work"));
    assert_eq!(timed.count(), 3);
    let slower = findings.filter(|own| !own.holds && own.measured.ends_with("instructions"));
    let names: Vec<_> = slower
        .flat_map(|own| own.measured.split(' ').next())
        .collect();
    if Command::new("valgrind").arg("--version").output().is_ok() {
        assert_eq!(names, ["second"]);
    } else {
        assert!(page.contains("pass, in part"), "{page}");
    }
    Ok(())
}
