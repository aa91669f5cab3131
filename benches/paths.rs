//! Each path of the vote beside the same path by hand, at K from 4 to 1,024.
//!
//! Run it with `cargo bench -p clr-benches --bench paths`. The names of some paths, such as `lazy`,
//! may follow `--`.

use clr_benches::paths::{Path, lazy_table, table};

/// Claims, and outcomes to draw from.
const SHAPES: [(usize, u32); 3] = [(5, 4), (3, 2), (8, 20)];

fn main() {
    let is_named =
        |path: &Path| std::env::args().any(|word| word.eq_ignore_ascii_case(&format!("{path:?}")));
    let mut paths = Path::ALL.to_vec();
    if paths.iter().any(is_named) {
        paths.retain(is_named);
    }
    for (m, outcomes) in SHAPES {
        println!("With {outcomes} outcomes, at dimensions 2, 4, 8 and 10:\n");
        println!("{}", table(&paths, m, &[2, 4, 8, 10], outcomes));
    }
    if paths.contains(&Path::LazyOnAFavourite) {
        println!("{}", lazy_table());
    }
}
