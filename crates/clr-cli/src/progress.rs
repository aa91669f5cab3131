//! A bar on standard error for work that says what share of it is done.

use indicatif::{ProgressBar, ProgressStyle};

const STEPS: f64 = 100.0;

/// Shows `doing` and a bar while `work` runs, if standard error is a terminal.
pub(crate) fn shown<T>(doing: &str, work: impl FnOnce(clr_eval::OnProgress<'_>) -> T) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {elapsed}")
        .expect("the template is a constant");
    let bar = ProgressBar::new(STEPS as u64)
        .with_style(style)
        .with_message(doing.to_string());
    let result = work(&|share| bar.set_position((share * STEPS) as u64));
    bar.finish_and_clear();
    result
}
