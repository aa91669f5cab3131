//! Splits answers that seldom match into parts that often do: the tools that a reply calls, its
//! fields, and its words or tokens. Each part is numbered within its pool.

pub(crate) mod fields;
mod shape;
mod tokens;

use std::{collections::hash_map::Entry, sync::Arc};

use foldhash::HashMap;

use crate::{
    extract::{Sought, marked},
    found::{Form, Said},
    json::Json,
    kinds::words,
    markdown::Markdown,
};
pub use fields::{Field, Names, Sort};
use fields::{Fields, Held, Step};
pub use shape::Body;
pub(crate) use shape::Shape;

/// The parts of one answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// What it is made of.
    pub body: Body,
    /// For each tool that it calls, how often.
    pub tools: Vec<Field>,
    /// Whether the arguments of one of those calls cannot be used.
    pub is_broken: bool,
    /// Those of JSON, of a tool's arguments, or of lines of `Name: value`.
    pub fields: Vec<Field>,
    /// Its words, its tokens and pairs of tokens, or its leaves, each once. They are numbered from 0
    /// without gaps over the pool.
    pub pieces: Vec<u32>,
}

impl Parts {
    /// Those of a label that overlaps with nothing.
    pub const NONE: Self = Self {
        body: Body::Label,
        tools: Vec::new(),
        is_broken: false,
        fields: Vec::new(),
        pieces: Vec::new(),
    };

    /// Whether both call the same tools, or both decline, give JSON or answer in text.
    pub fn does_the_same_as(&self, other: &Self) -> bool {
        let is_text = |body| matches!(body, Body::Label | Body::Words | Body::Code);
        (self.body == other.body || is_text(self.body) && is_text(other.body))
            && self.tools == other.tools
    }
}

struct Splitter<'a> {
    fields: Fields<'a>,
    /// By its hash, each piece's number and the last answer that had it.
    pieces: HashMap<u64, (u32, u32)>,
    /// Whether any reply may have its answer in bold type, a judge's label or a long clause.
    has_guesses: bool,
}

impl<'a> Splitter<'a> {
    /// `index` is that of the answer.
    fn pieces_of(&mut self, index: u32, text: &str, shape: &Shape<'_>) -> Vec<u32> {
        let mut own = Vec::with_capacity(text.len() / 8);
        let add = &mut |hash: u64| {
            let next = self.pieces.len() as u32;
            match self.pieces.entry(hash) {
                Entry::Vacant(entry) => own.push(entry.insert((next, index)).0),
                Entry::Occupied(entry) => {
                    let (number, last) = entry.into_mut();
                    if std::mem::replace(last, index) != index {
                        own.push(*number);
                    }
                }
            }
        };
        match shape {
            Shape::Calls(calls) => calls
                .iter()
                .for_each(|call| fields::each_leaf(call, 0, add)),
            Shape::Json(value) | Shape::Lines(value) => fields::each_leaf(value, 0, add),
            Shape::Code(code) => tokens::of_code(code, add),
            Shape::Declining | Shape::Words(_) | Shape::Label => tokens::of_words(text, add),
            Shape::Whole => {}
        }
        own
    }

    fn parts_of(&mut self, index: u32, said: &Said<'_>, shape: &'a Shape<'a>) -> Parts {
        let mut parts = Parts {
            body: shape.body(),
            is_broken: said.form == Form::BrokenCall,
            pieces: self.pieces_of(index, said.text, shape),
            ..Parts::NONE
        };
        let root = self.fields.path(None, Step::Root);
        match shape {
            Shape::Calls(calls) => self.add_calls(calls, &mut parts),
            Shape::Json(value) | Shape::Lines(value) => {
                self.fields.add(value, root, &mut parts.fields)
            }
            Shape::Words(Some(value)) => self.fields.add(value, root, &mut parts.fields),
            _ => {}
        }
        if self.has_guesses {
            parts.fields.extend(self.guess(said, shape));
        }
        parts
    }

    /// What a guess picks out of a reply groups it with others, and never makes it equal to them.
    fn guess(&mut self, said: &Said<'_>, shape: &Shape<'_>) -> Option<Field> {
        let picked = match (said.form, shape) {
            // A label is a field where it has a line of its own, and must still meet those that have none.
            (Form::Loose, Shape::Words(_) | Shape::Label)
            | (_, Shape::Words(Some(_)) | Shape::Lines(_)) => {
                let found = marked(&Markdown::new(said.text), Sought::Values);
                words::form(&found.ok()?.answer)
            }
            (_, Shape::Label) => words::form(said.text),
            _ => return None,
        };
        let path = self.fields.path(None, Step::Guess);
        Some(self.fields.field(path, Held::Guess(picked), Sort::Guess))
    }

    /// `calls` are sorted by name.
    fn add_calls(&mut self, calls: &'a [Json], parts: &mut Parts) {
        let name_of = |call: &'a Json| match call.field("name") {
            Some(Json::Text(name)) => name.as_str(),
            _ => "",
        };
        for of_tool in calls.chunk_by(|a, b| a.field("name") == b.field("name")) {
            let name = name_of(&of_tool[0]);
            let tool = self.fields.path(None, Step::Call(name, 1));
            (parts.tools).push(
                self.fields
                    .field(tool, Held::Items(of_tool.len()), Sort::Value),
            );
            for (nth, call) in (1..).zip(of_tool) {
                let path = self.fields.path(None, Step::Call(name, nth));
                match call.field("arguments") {
                    Some(Json::Object(none)) if none.is_empty() => {}
                    Some(arguments) => self.fields.add(arguments, path, &mut parts.fields),
                    None => {}
                }
            }
        }
    }
}

/// The parts of each of the different `answers` of a pool, or none at all if they are labels. `places`
/// has the place among them of each sample's answer.
pub(crate) fn split<'a>(
    answers: &[Said<'a>],
    mut shapes: Vec<Shape<'a>>,
    places: &[u32],
    are_programs: bool,
) -> (Vec<Arc<Parts>>, Names) {
    /// Growing the table would cost a small pool more than filling it.
    const MOST_RESERVED: usize = 1 << 13;
    shape::follow_the_majority(answers, &mut shapes, places, are_programs);
    if shapes.iter().all(|shape| shape.body() == Body::Label) {
        return Default::default();
    }
    let bytes: usize = answers.iter().map(|said| said.text.len()).sum();
    let is_a_guess = |(said, shape): (&Said<'_>, &Shape<'_>)| {
        said.form == Form::Loose && shape.body() == Body::Words
    };
    let mut splitter = Splitter {
        fields: Fields::default(),
        pieces: HashMap::with_capacity_and_hasher(MOST_RESERVED.min(bytes / 4), Default::default()),
        has_guesses: answers.iter().zip(&shapes).any(is_a_guess),
    };
    let all = (0..).zip(answers.iter().zip(&shapes));
    let parts = all.map(|(index, (said, shape))| splitter.parts_of(index, said, shape).into());
    (parts.collect(), splitter.fields.into_names())
}
