//! `clr fit`: fits a calibrated vote to graded problems.

use std::path::PathBuf;

use crate::{
    input::Input,
    output::note,
    status::Ran,
    written::{Force, Kind},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: Input,
}

pub(crate) fn run(args: Args) -> Ran {
    args.input
        .check_output(&args.out, args.force.replacing(Kind::Model))?;
    let (graded, status) = args.input.read_graded()?;
    let model = graded.fit()?;
    clr_io::write_atomically(&args.out, serde_json::to_string_pretty(&model)? + "\n")?;
    let problems = model.problems();
    let path = args.out.display();
    note(format_args!(
        "fitted on {problems} problems; use it with `clr vote --model {path}`"
    ));
    Ok(status)
}
