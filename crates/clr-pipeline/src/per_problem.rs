//! What each row of a study did on each problem.

use std::collections::{BTreeMap, BTreeSet};

use clr_decide::{Method, Prepared};
use clr_eval::{Evaluation, Row, Way};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::table_formats::TableFormat;

/// A table has a column for so many of the problems' own fields.
const MOST_FIELDS: usize = 50;

#[derive(Serialize)]
struct Picked<'a> {
    answer: Option<&'a str>,
    /// A truth value, or a share where chance picks.
    correct: Value,
    cost: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    gold: Option<&'a str>,
    samples: usize,
    right: usize,
    /// Of the fitted vote.
    confidence: Option<f64>,
    fields: BTreeMap<&'a str, &'a str>,
    #[serde(serialize_with = "by_name")]
    methods: Vec<(&'a Way, Option<Picked<'a>>)>,
}

fn by_name<S: Serializer>(
    methods: &[(&Way, Option<Picked<'_>>)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(methods.iter().map(|(name, picked)| (name, picked)))
}

impl<'a> Line<'a> {
    fn of(evaluation: &'a Evaluation, place: usize, prepared: &'a Prepared) -> Self {
        let Prepared { problem, pool, .. } = prepared;
        let picked = |row: &Row| {
            let attempt = (*row.entry.attempts.get(place)?)?;
            Some(Picked {
                answer: attempt.choice.and_then(|index| prepared.answer(index)),
                correct: match row.name.leaves_it_to_chance() {
                    true => attempt.right.into(),
                    false => (attempt.right == 1.0).into(),
                },
                cost: attempt.cost,
                confidence: attempt.confidence,
            })
        };
        Self {
            id: &problem.id,
            gold: problem.gold.as_deref(),
            samples: pool.samples().len(),
            right: pool.right(),
            confidence: evaluation
                .method(Method::Fitted)
                .and_then(|row| picked(row)?.confidence),
            fields: problem
                .fields
                .iter()
                .map(|(name, text)| (&**name, &**text))
                .collect(),
            methods: evaluation
                .rows
                .iter()
                .map(|row| (&row.name, picked(row)))
                .collect(),
        }
    }

    fn cells(&self, fields: &[&str]) -> Vec<String> {
        let mut cells = vec![
            self.id.into(),
            self.gold.unwrap_or_default().into(),
            self.samples.to_string(),
            self.right.to_string(),
            self.confidence
                .map(|own| format!("{own:.4}"))
                .unwrap_or_default(),
        ];
        cells.extend(
            fields
                .iter()
                .map(|name| self.fields.get(name).copied().unwrap_or_default().into()),
        );
        for (_, picked) in &self.methods {
            cells.extend(picked.as_ref().map(Picked::cells).unwrap_or_default());
        }
        cells
    }
}

impl Picked<'_> {
    fn cells(&self) -> [String; 3] {
        let correct = self
            .correct
            .as_f64()
            .unwrap_or((self.correct == true).into());
        [
            self.answer.unwrap_or_default().into(),
            correct.to_string(),
            self.cost.to_string(),
        ]
    }
}

/// A line for each problem. Serde gives them as a list.
#[derive(Clone, Copy, Debug)]
pub struct PerProblem<'a> {
    evaluation: &'a Evaluation,
    problems: &'a [Prepared],
}

impl<'a> PerProblem<'a> {
    pub(crate) fn of(evaluation: &'a Evaluation, problems: &'a [Prepared]) -> Self {
        Self {
            evaluation,
            problems,
        }
    }

    fn lines(self) -> impl Iterator<Item = Line<'a>> {
        let problems = self.problems.iter().enumerate();
        problems.map(move |(place, prepared)| Line::of(self.evaluation, place, prepared))
    }

    /// An object on each line.
    pub fn json_lines(self) -> String {
        self.lines()
            .map(|line| serde_json::to_string(&line).unwrap_or_default() + "\n")
            .collect()
    }

    /// With three columns for each row of the study: its answer, its grade and its cost.
    pub fn csv(self) -> String {
        let fields = self.problems.iter().flat_map(|own| &own.problem.fields);
        let fields: BTreeSet<&str> = fields.map(|(name, _)| name.as_str()).collect();
        let fields: Vec<&str> = fields.into_iter().take(MOST_FIELDS).collect();
        let fixed = ["id", "gold", "samples", "right", "confidence"];
        let mut head: Vec<String> = fixed
            .iter()
            .chain(&fields)
            .map(|&name| name.into())
            .collect();
        for Row { name, .. } in self.evaluation.rows.iter() {
            head.extend([
                name.to_string(),
                format!("{name} correct"),
                format!("{name} cost"),
            ]);
        }
        let lines = self.lines().map(|line| line.cells(&fields));
        TableFormat::Csv.write(&[head].into_iter().chain(lines).collect())
    }
}

impl Serialize for PerProblem<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.lines())
    }
}
