//! How each answer of a pool is split.

use crate::{
    extract::declining::declines,
    found::{Form, Said},
    json::Json,
    kind::Key,
    kinds::{structured, words},
    selection::Selection,
};

/// An answer, read as far as splitting needs.
pub(crate) enum Shape<'a> {
    Declining,
    Calls(&'a [Json]),
    Json(&'a Json),
    Lines(&'a Json),
    Code(&'a str),
    /// With the fields that stand in them.
    Words(Option<Json>),
    Label,
    /// It has nothing in common with any answer that it is not equal to.
    Whole,
}

impl<'a> Shape<'a> {
    pub(crate) fn of(said: &Said<'a>, key: &'a Key<'_>, selection: &Selection<'_>) -> Self {
        match (said.form, key) {
            (Form::Refusal, _) => Self::Declining,
            (Form::Reasoning, _) | (_, Key::Stopped(_)) => Self::Whole,
            (_, Key::Calls(calls)) => Self::Calls(calls),
            (_, Key::Json(value)) => Self::Json(value),
            (_, Key::Lines(value)) => Self::Lines(value),
            (_, Key::Code(code)) => Self::Code(code),
            (Form::Loose | Form::Prose, _) if !declines(said.text) => Self::Words(None),
            (_, Key::Math(_) | Key::Label(_)) => Self::Label,
            _ if declines(said.text) => Self::Declining,
            _ => Self::of_text(said.text, selection),
        }
    }

    fn of_text(text: &'a str, selection: &Selection<'_>) -> Self {
        let fields = structured::fields_in(text).map(|fields| selection.of_lines(fields));
        if fields.is_some() || words::is_sentence(text) {
            Self::Words(fields)
        } else if words::is_long(text) || text.contains('\n') {
            // So much that is no words may be in a language that is not known.
            Self::Code(text)
        } else {
            Self::Label
        }
    }

    pub(super) fn body(&self) -> Body {
        match self {
            Self::Declining => Body::Refusal,
            Self::Calls(_) => Body::Calls,
            Self::Json(_) => Body::Json,
            Self::Lines(_) | Self::Words(_) => Body::Words,
            Self::Code(_) => Body::Code,
            Self::Label | Self::Whole => Body::Label,
        }
    }
}

/// Texts are compared as most of them are. Among programs, one that does not look the part is still a
/// program. Among labels, two long replies do not agree by sharing the words of their working.
pub(super) fn follow_the_majority<'a>(
    answers: &[Said<'a>],
    shapes: &mut [Shape<'a>],
    places: &[u32],
    are_programs: bool,
) {
    let count = |body| {
        let bodies = places.iter().map(|&place| shapes[place as usize].body());
        bodies.filter(|&own| own == body).count()
    };
    let [labels, words, programs] = [Body::Label, Body::Words, Body::Code].map(count);
    let are_programs =
        are_programs || programs > labels && 2 * programs >= labels + words + programs;
    let are_labels = labels >= words + programs;
    for (shape, said) in shapes.iter_mut().zip(answers) {
        match shape {
            Shape::Label | Shape::Words(_) | Shape::Lines(_) if are_programs => {
                *shape = Shape::Code(said.text)
            }
            Shape::Words(_) | Shape::Lines(_) | Shape::Code(_) if are_labels && !are_programs => {
                *shape = Shape::Whole
            }
            _ => {}
        }
    }
}

/// What an answer is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Body {
    /// A number, an option or a short label. Two of those are the same or not, and never overlap.
    #[default]
    Label,
    /// A sentence or a longer text, which may have fields.
    Words,
    /// A program.
    Code,
    /// A JSON value.
    Json,
    /// Calls of tools.
    Calls,
    /// A refusal, whose wording does not matter.
    Refusal,
}
