//! Counts the instructions of some work, which no other load on the machine changes.
//!
//! The program starts itself again under valgrind, with an order in its environment. That copy runs
//! until it comes to the same work, does each piece of it inside one marked function, and ends.
//! Starting valgrind takes far longer than the work, so one copy counts every piece.

use std::{
    cell::Cell,
    env, fs,
    hint::black_box,
    process::{Command, Stdio},
    thread,
};

const ORDER: &str = "CLR_GATES_COUNT";

/// What this process is to count, if it is such a copy.
pub(super) fn order() -> Option<String> {
    env::var(ORDER).ok()
}

/// A name for this run of a baseline, by which a copy knows it again. Each test has a thread of its
/// own name.
pub(super) fn name_this_run() -> String {
    thread_local!(static RUNS: Cell<usize> = const { Cell::new(0) });
    let number = RUNS.replace(RUNS.get() + 1);
    format!(
        "run {number} on {}",
        thread::current().name().unwrap_or("a thread")
    )
}

/// valgrind finds it by this name.
#[inline(never)]
fn clr_gates_counted_work(work: &mut dyn FnMut()) {
    work();
    // It must not end in a jump, after which valgrind would not see it return.
    black_box(());
}

/// valgrind writes out its count when it meets this name. It takes only one order for each function.
#[inline(never)]
fn end_of_a_counted_piece() {
    // A body of its own, or the compiler might merge it with another function.
    black_box(ORDER);
}

/// Does one piece of the work that was [ordered](order). The first pass warms up caches and lazy
/// statics.
pub(super) fn run_counted(work: &mut dyn FnMut()) {
    work();
    clr_gates_counted_work(black_box(work));
    end_of_a_counted_piece();
}

/// The instructions of each of the `pieces` of work that a copy does on this `order`. `None` if
/// valgrind is not installed or cannot run this program, or the program has no symbols.
pub(super) fn count(order: &str, pieces: usize) -> Option<Vec<u64>> {
    let folder = tempfile::tempdir().ok()?;
    let profile = folder.path().join("profile");
    Command::new("valgrind")
        .arg("--tool=callgrind")
        .arg("--toggle-collect=*clr_gates_counted_work*")
        .arg("--dump-before=*end_of_a_counted_piece*")
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(env::current_exe().ok()?)
        .args(env::args_os().skip(1))
        .env(ORDER, order)
        .stdin(Stdio::null())
        .output()
        .ok()
        .filter(|ran| ran.status.success())?;
    let total = |piece: usize| {
        let text = fs::read_to_string(profile.with_extension(piece.to_string())).ok()?;
        let total = text.lines().find_map(|line| line.strip_prefix("totals:"))?;
        total.trim().parse().ok().filter(|&total| total > 0)
    };
    (1..=pieces).map(total).collect()
}
