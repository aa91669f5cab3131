//! What a reader sees first in a report, on invented gates.

use clr_gates::{Check, Finding, Gate, Report};

fn gate(id: &'static str, subject: Finding, control_holds: bool) -> Gate {
    let control = Finding::new(control_holds, "a broken subject");
    Gate::new(id, "invented", Check::new(subject, control))
}

fn collisions(count: u32) -> Finding {
    Finding::new(count <= 5, format!("{count} agents collide"))
        .with_figure(format!("{count} collisions"), "at most 5")
}

#[test]
fn failures_come_first_and_nothing_is_passed_over_in_silence() {
    let report = Report::from_iter([
        gate("G1", collisions(3), false),
        gate("G2", Finding::skipped("there is no radar"), false),
        gate("G3", collisions(9), false),
        gate("G4", Finding::new(true, "left | right\nand back"), false),
        gate("G5", collisions(0), true),
    ]);
    insta::assert_snapshot!(report.scorecard());

    let page = report.to_markdown();
    assert!(page.starts_with(&report.scorecard()));
    let (above, below) = page.split_once("## Controls").unwrap();
    assert!(!above.contains("rejected"));
    assert_eq!(below.matches("control rejected").count(), 4);
}
