//! From problems that kept their embeddings to fitted directions.

use std::collections::BTreeMap;

use clr_decide::Prepared;
use clr_eval::{FittedDirections, labelled_claims};
use clr_vote::{Error, ErrorKind, FitOptions};

use crate::{preparer::fault_in, repeats};

/// What `clr directions fit` writes and reports. Read the problems with
/// [`keep_embeddings`](crate::Preparer).
pub fn fit_directions(
    problems: &[Prepared],
    options: &FitOptions,
) -> Result<FittedDirections, clr_io::Error> {
    check_embeddings(problems)?;
    // The claims of one question are held out together.
    let mut by_question: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (prepared, question) in problems.iter().zip(repeats::questions(problems)) {
        by_question
            .entry(question.first)
            .or_default()
            .extend(labelled_claims(prepared));
    }
    let groups: Vec<_> = by_question
        .into_values()
        .filter(|claims| !claims.is_empty())
        .collect();
    FittedDirections::fit(&groups, options)
        .map_err(|error| clr_io::Error::invalid(&error).with_source(error))
}

/// The fit would refuse the same, but cannot say where it is in a file.
fn check_embeddings(problems: &[Prepared]) -> Result<(), clr_io::Error> {
    let mut first_dim = None;
    for prepared in problems {
        for (index, sample) in prepared.problem.samples.iter().enumerate() {
            let claims = sample.embeddings.iter().enumerate();
            for (place, embedding) in claims.filter(|(_, embedding)| !embedding.is_empty()) {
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
