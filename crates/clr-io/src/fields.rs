//! A row seen through its plan: the cell for each role, and what single cells say.

use std::{borrow::Cow, ops::ControlFlow};

use clr_record::{
    Advice, Error, ErrorKind, Setting, Signal,
    numbers::{count, is_grouped_by, numbers},
};

use crate::{
    cell::Cell,
    layout::Column,
    plan::{Plan, Purpose},
    record::not_a,
    row::Row,
};

/// What tools write in place of an answer that they could not find, and what pandas prints for a gap.
const NO_ANSWER: [&str; 4] = ["[invalid]", "[invalidanswer]", "nan", "<NA>"];
const PRINTED_NULLS: [&str; 2] = ["None", "null"];

pub(crate) struct Fields<'a> {
    pub(crate) plan: &'a Plan,
    row: &'a [Cell<'a>],
    /// What each of the plan's finders found. It is `None` where that is the row's own cell, since copies
    /// would take as long as all the rest.
    found: Option<Vec<Cell<'a>>>,
    /// Whether they are those of one sample in a list. There the vote judges the verdicts, so that a bad
    /// one of a sample without an answer does not cost the whole row.
    pub(crate) are_listed: bool,
}

impl<'a> Fields<'a> {
    #[inline]
    pub(crate) fn of(plan: &'a Plan, row: &'a Row<'a>) -> Self {
        Self {
            plan,
            row: row.cells,
            found: plan.find(row),
            are_listed: false,
        }
    }

    /// A copy whose cells can be replaced with those of one sample in a list.
    pub(crate) fn listed(&self) -> Self {
        Self {
            found: Some(self.all().map(|(_, cell)| cell.clone()).collect()),
            are_listed: true,
            ..*self
        }
    }

    /// Puts `cell` in the place of what the finder at `place` found.
    pub(crate) fn replace(&mut self, place: usize, cell: Cell<'a>) {
        if let Some(found) = &mut self.found {
            found[place] = cell;
        }
    }

    /// The cell of the finder at `place`.
    #[inline(always)]
    fn cell(&self, place: usize) -> &Cell<'a> {
        match &self.found {
            Some(found) => &found[place],
            None => &self.row[self.plan.finders[place].column.unwrap_or_default()],
        }
    }

    /// `None` if the row has no column for the role.
    #[inline]
    pub(crate) fn get(&self, role: Column) -> Option<&Cell<'a>> {
        Some(self.cell(self.plan.place(role)?))
    }

    /// The cell for a role, unless it is blank.
    #[inline]
    pub(crate) fn given(&self, role: Column) -> Option<&Cell<'a>> {
        self.get(role).filter(|cell| !cell.is_blank())
    }

    #[inline(always)]
    pub(crate) fn text(&self, role: Column) -> Option<Cow<'_, str>> {
        self.get(role)?.text()
    }

    /// Each cell, and what it is read for.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&'a Purpose, &Cell<'a>)> {
        let finders = self.plan.finders.iter().enumerate();
        finders.map(|(place, finder)| (&finder.purpose, self.cell(place)))
    }

    #[inline(always)]
    pub(crate) fn detail(&self, purpose: &Purpose) -> Option<&Cell<'a>> {
        let mut details = self.plan.has_details.then(|| self.all())?;
        details
            .find(|(own, _)| *own == purpose)
            .map(|(_, cell)| cell)
    }

    pub(crate) fn name(&self, role: Column) -> &'a str {
        self.plan.finder(role).map_or("", |finder| &finder.name)
    }

    #[cold]
    fn not_a(&self, kind: &str, role: Column) -> Error {
        let value = self.get(role).map(Cell::value).unwrap_or_default();
        not_a(kind, self.name(role), &value)
    }

    /// The answer that `cell` states, if it is one.
    #[inline]
    pub(crate) fn answer_in<'c>(&self, cell: &'c Cell<'_>) -> Option<Cow<'c, str>> {
        let mut answer = cell.text()?;
        if let Some(mark) = self.plan.tool.answer_ends_at
            && let Some((own, _)) = answer.split_once(mark)
        {
            answer = Some(own.trim_end())
                .filter(|own| !own.is_empty())?
                .to_string()
                .into();
        }
        let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(&answer));
        let is_none =
            is_among(&NO_ANSWER) || self.plan.answer_was_extracted && is_among(&PRINTED_NULLS);
        (!is_none).then_some(answer)
    }

    #[inline]
    pub(crate) fn tokens(&self) -> Result<Option<usize>, Error> {
        let tokens = match self.given(Column::Tokens) {
            None => return Ok(None),
            // A count has no decimals, so here the comma is not in doubt.
            Some(Cell::Text(text)) if text.len() > 4 && is_grouped_by(',', text) => {
                text.replace(',', "").parse().ok()
            }
            Some(list) if list.is_list() => Some(list.count()),
            Some(cell) => cell.whole_number(),
        };
        match tokens {
            // search-and-learn writes 0 where it did not count.
            Some(0) if self.are_listed => Ok(None),
            Some(tokens) => Ok(Some(tokens)),
            None => Err(self.not_a("whole number", Column::Tokens)),
        }
    }

    /// Part of the credit, as in verl's `acc`, leaves it to the gold answer, and without one is wrong.
    #[inline]
    pub(crate) fn grade(&self) -> Result<Option<bool>, Error> {
        let Some(cell) = self.given(Column::Correct) else {
            return Ok(None);
        };
        match cell.number() {
            Some(1.0) => Ok(Some(true)),
            Some(0.0) => Ok(Some(false)),
            Some(0.0..1.0) => Ok(self.given(Column::Gold).is_none().then_some(false)),
            _ => Err(self.not_a("truth value, or a credit from 0 to 1", Column::Correct)),
        }
    }

    pub(crate) fn verdicts(&self) -> Result<Option<Vec<f32>>, Error> {
        let Some(cell) = self.given(Column::Score) else {
            return Ok(None);
        };
        if let Some(verdict) = self.only_verdict() {
            return Ok(Some(vec![verdict]));
        }
        let mut verdicts = Vec::new();
        cell.each(&mut |_, item| {
            verdicts.push(item.number().unwrap_or(f64::NAN) as f32);
            ControlFlow::Continue(())
        });
        let are_finite = |all: &[f32]| all.iter().all(|verdict| verdict.is_finite());
        // What is not plainly a list of numbers may be a gap, or a list that a table holds as text.
        if !cell.is_list() || verdicts.is_empty() || !are_finite(&verdicts) {
            let value = cell.value();
            if Signal::read(&value) == Ok(None) {
                return Ok(None);
            }
            let listed = numbers(&value).filter(|all| self.are_listed || are_finite(all));
            let kind = "verdict from 0 to 1, or a list of them";
            verdicts = listed.ok_or_else(|| self.not_a(kind, Column::Score))?;
        }
        match verdicts.iter().find(|own| !(0.0..=1.0).contains(*own)) {
            Some(&score) if self.plan.checks_scale && !self.are_listed => {
                Err(self.off_scale(score))
            }
            _ => Ok(Some(verdicts)),
        }
    }

    fn off_scale(&self, score: f32) -> Error {
        let name = self.name(Column::Score);
        let advice = Advice::new(
            "Use it as it is with {} or as verdicts with a scale, such as {}; or \
                 name another with {}, or ignore it with {}",
            [
                Setting::with_value("signal", name),
                Setting::with_value("signal", format!("{name}:logit")),
                Setting::with_value("column", "score=NAME"),
                Setting::with_value("column", "score="),
            ],
        );
        let cause = format_args!(
            "column `{name}` holds {score}, so it is no column of verdicts from 0 to 1"
        );
        Error::new(ErrorKind::Ambiguous, cause).with_advice(advice)
    }

    /// The score, if it is just one verdict, as it mostly is.
    #[inline]
    pub(crate) fn only_verdict(&self) -> Option<f32> {
        let verdict = self.get(Column::Score)?.number()?;
        (0.0..=1.0).contains(&verdict).then_some(verdict as f32)
    }
}

impl Cell<'_> {
    /// A whole number from 0 up.
    #[inline]
    pub(crate) fn whole_number(&self) -> Option<usize> {
        let plain = match self {
            Self::Whole(number) => usize::try_from(*number).ok(),
            Self::Digits(digits) => digits.parse().ok(),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        };
        plain.or_else(|| count(self.number()?))
    }
}
