//! Prints the slow parts of the benchmark report in Markdown, for `cargo xtask bench`. Its one
//! argument, which may be left out, is the folder of the real pools.

mod real_pools;
mod timings;

use std::{env, path::Path};

use anyhow::Result;

fn main() -> Result<()> {
    // First, since a pool may be unreadable.
    let real = match env::args_os().nth(1) {
        Some(folder) => real_pools::report(Path::new(&folder))?,
        None => "They were not run. Pass `--data DIR` to add them.\n".into(),
    };
    eprintln!("the timings");
    print!(
        "## Timings\n\n{}\n## Real pools\n\n{real}",
        timings::report()?
    );
    Ok(())
}
