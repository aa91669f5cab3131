//! The kinds of file that commands write, each of which may replace only its like.

use std::{fs::File, io::Read, path::Path};

use clr_io::Replacing;

/// Enough to hold the head of a page or the header of a table.
const START_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Page,
    Chart,
    Model,
    Strategy,
    PerProblem,
    Directions,
    CostTable,
}

#[derive(clap::Args)]
pub(crate) struct Force {
    /// Replace the output file even if it is of another kind. An input is never replaced
    #[arg(long)]
    force: bool,
}

fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    // A file that cannot be read is of no known kind.
    let _ = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    String::from_utf8_lossy(&start).into()
}

impl Force {
    pub(crate) fn replacing(&self, kind: Kind) -> Replacing {
        let (name, is_one): (_, fn(&Path) -> bool) = match kind {
            _ if self.force => return Replacing::Anything,
            Kind::Page => ("a report page", |path| {
                let start = start_of(path);
                start.starts_with("<!doctype html>") && start.contains("<title>clr eval")
            }),
            Kind::Chart => ("a chart from `clr eval`", |path| {
                let start = start_of(path);
                start.starts_with("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 460 ")
                    || start.starts_with("series,") && start.contains(",low,high\n")
            }),
            Kind::Model => ("a fitted model", |path| {
                clr_io::read_json::<clr_eval::FittedModel>(path).is_ok()
            }),
            Kind::Strategy => ("a strategy", |path| {
                clr_io::read_json::<clr_decide::Strategy>(path).is_ok()
            }),
            Kind::PerProblem => ("a table from `clr eval --per-problem`", |path| {
                let start = start_of(path);
                start.starts_with("id,gold,samples,right,confidence,")
                    || start.starts_with(r#"{"id":"#)
                        && start.contains(r#","right":"#)
                        && start.contains(r#","methods":{"#)
            }),
            Kind::Directions => ("a directions file", |path| {
                clr_io::read_json::<clr_vote::DirectionPool>(path).is_ok()
            }),
            Kind::CostTable => ("a table from `clr cost table`", |path| {
                start_of(path).starts_with("id,group,f_bias,f_top_share,")
            }),
        };
        Replacing::OwnKind { name, is_one }
    }
}
