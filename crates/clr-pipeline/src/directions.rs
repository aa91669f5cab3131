//! From problems that kept their embeddings to fitted directions.

use clr_decide::Prepared;
use clr_eval::{FittedDirections, labelled_claims};
use clr_vote::{Error, ErrorKind, FitOptions};

use crate::preparer::fault_in;

/// What `clr directions fit` writes and reports. Read the problems with
/// [`keep_embeddings`](crate::Preparer).
pub fn fit_directions(
    problems: &[Prepared],
    options: &FitOptions,
) -> Result<FittedDirections, clr_io::Error> {
    check_embeddings(problems)?;
    let mut groups: Vec<_> = problems.iter().map(labelled_claims).collect();
    groups.retain(|claims| !claims.is_empty());
    FittedDirections::fit(&groups, options)
        .map_err(|error| clr_io::Error::invalid(&error).with_source(error))
}

/// The fit would refuse the same, but cannot say where it is in a file.
fn check_embeddings(problems: &[Prepared]) -> Result<(), clr_io::Error> {
    let mut first_dim = None;
    for prepared in problems {
        for (index, sample) in prepared.problem.samples.iter().enumerate() {
            for (place, embedding) in sample.embeddings.iter().enumerate() {
                let dim = *first_dim.get_or_insert(embedding.len());
                let fault = if embedding.len() != dim {
                    format!(
                        "the embedding has {} values, and the first had {dim}",
                        embedding.len()
                    )
                } else if !embedding.iter().all(|value| value.is_finite()) {
                    "the embedding has a value that is not finite".into()
                } else {
                    continue;
                };
                return Err(fault_in(
                    prepared,
                    Error::new(ErrorKind::Input, fault)
                        .at_trajectory(index)
                        .at_claim(place),
                ));
            }
        }
    }
    Ok(())
}
