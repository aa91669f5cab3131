//! Which of three invented trajectories is worth remembering: it must be both reliable and
//! surprising.

use clr::*;

fn main() -> Result<()> {
    let config = ClrConfig::default();
    println!(
        "{:<24}{:>12}{:>11}  remember",
        "trajectory", "reliability", "potential"
    );
    for (name, reliability, log_probs) in [
        ("sound and routine", 0.95, [-0.1, -0.2, -0.1]),
        ("sound and surprising", 0.90, [-1.9, -0.4, -1.3]),
        ("flawed and surprising", 0.08, [-2.2, -1.7, -0.9]),
    ] {
        let potential = learning_potential_of(&log_probs)?;
        println!(
            "{name:<24}{reliability:>12.2}{potential:>11.2}  {}",
            should_write_memory(reliability, potential, &config)
        );
    }
    Ok(())
}
