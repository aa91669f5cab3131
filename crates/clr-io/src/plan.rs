//! Where each role's value is in the rows under one header. Names are looked at here, and never for a row.

use clr_record::{Error, Signal};
use smallvec::SmallVec;
use strum::VariantArray;

use crate::{
    cell::Cell,
    layout::Column,
    options::{ReadOptions, signal_in_column},
    replies::is_a_list_of_replies,
    row::{Decimals, Header, Row, field_name},
    tools::{Grouping, Holds, Repeats, Tool},
};

/// Datasets use this name for the right answer, and other tools for the sample's own.
const DOUBTFUL_NAME: &str = "answer";
/// Harnesses fill these columns from a reply, and print a null where they find nothing. In any other
/// column, `None` may well be what a program returns.
const EXTRACTED: [&str; 3] = ["predicted_answer", "extracted_answer", "pred"];

/// What trainers call the reward that they compute from the gold answer.
const GRADES: [&str; 2] = ["score", "reward"];

/// What a value is read for.
#[derive(Clone, PartialEq)]
pub(crate) enum Purpose {
    Role(Column),
    /// The signal of this name.
    Signal(String),
    /// The problem's field of this name.
    Field(String),
    /// The tool's [`Grouping`].
    Grouping,
    /// The tool's [`Repeats`].
    Repeats,
    IndirectGold,
}

/// A column, or else the whole row, and the path from there.
type Place = (Option<usize>, String);

/// Finds one value in a row.
pub(crate) struct Finder {
    pub(crate) purpose: Purpose,
    /// The path of the first place, for messages.
    pub(crate) name: String,
    /// The first that has a value counts.
    places: Vec<Place>,
    /// Its column, where that is all there is to it.
    pub(crate) column: Option<usize>,
    /// Only a list of replies is a value.
    wants_replies: bool,
    decimals: Option<Decimals>,
}

impl Finder {
    pub(crate) fn find<'a>(&self, row: &'a Row<'a>) -> Cell<'a> {
        let Some(column) = self.column else {
            return self.search(row).unwrap_or_default();
        };
        let cell = &row.cells[column];
        let settled = self.decimals.and_then(|decimals| decimals.settle(cell));
        settled.map_or_else(|| cell.clone(), |number| Cell::Text(number.into()))
    }

    fn search<'a>(&self, row: &'a Row<'a>) -> Option<Cell<'a>> {
        let at = |(column, path): &Place| match column {
            Some(column) => row.cells[*column].at(path),
            None => Some(row.as_cell()),
        };
        let is_a_value = |cell: &Cell<'_>| match self.wants_replies {
            true => is_a_list_of_replies(cell),
            false => !cell.is_blank(),
        };
        self.places.iter().filter_map(at).find(is_a_value)
    }

    /// Whether it reads a whole column, and no value inside one.
    pub(crate) fn is_shallow(&self) -> bool {
        self.places.iter().all(|(_, path)| path.is_empty())
    }
}

pub(crate) struct Plan {
    pub(crate) tool: &'static Tool,
    pub(crate) grouping: Grouping,
    pub(crate) finders: Vec<Finder>,
    /// For each role, the place of its finder.
    roles: [Option<u8>; Column::VARIANTS.len()],
    /// Whether each finder reads just one column, so that a row's own cells can serve.
    is_direct: bool,
    /// The columns whose numbers may need respelling.
    numeric: Vec<(usize, Decimals)>,
    /// Whether a [`Brief`](clr_record::Brief) holds all that a row says of its sample.
    pub(crate) is_brief: bool,
    /// Whether it is, and rows belong together just where their ids, questions and gold answers are the same.
    pub(crate) has_plain_runs: bool,
    /// Whether a problem has more to it than an id, a question and a gold answer.
    pub(crate) has_details: bool,
    pub(crate) keeps_openings: bool,
    /// The answers' column is named `answer`, beside texts and no gold column, so it could be the gold.
    pub(crate) answer_is_in_doubt: bool,
    pub(crate) answer_was_extracted: bool,
    /// The column of a score that was computed from the gold answer.
    pub(crate) ignored_score: Option<&'static str>,
    pub(crate) score_was_named: bool,
    /// Scores must lie from 0 to 1, unless the user has taken them as a signal.
    pub(crate) checks_scale: bool,
}

/// The paths at which `role` is sought, in order.
fn paths_of<'a>(
    role: Column,
    header: &Header,
    tool: &'a Tool,
    options: &'a ReadOptions,
) -> SmallVec<[&'a str; 2]> {
    if let Some(path) = options.mapped(role) {
        return Some(path)
            .filter(|path| !path.is_empty())
            .into_iter()
            .collect();
    }
    let own = tool.paths.iter().filter(|(own, _)| *own == role);
    let own = own.map(|(_, path)| *path);
    let is_free = |name: &&str| !options.gives_a_role_to(name) && header.place(name).is_some();
    let usual = (role.usual_names().iter().copied())
        .filter(|name| tool.usual.contains(&role) && !tool.passes_over.contains(name))
        .find(is_free);
    match role {
        // A tool's own path may be a last resort, as verl's is.
        Column::Gold => usual.into_iter().chain(own).collect(),
        _ => own.chain(usual).collect(),
    }
}

impl Plan {
    pub(crate) fn new(
        header: &Header,
        tool: &'static Tool,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let is_named = |role| options.mapped(role).is_some();
        let mut plan = Self {
            tool,
            grouping: tool.grouping(options),
            finders: Vec::new(),
            roles: Default::default(),
            is_direct: false,
            numeric: Vec::new(),
            is_brief: false,
            has_plain_runs: false,
            has_details: false,
            keeps_openings: false,
            answer_is_in_doubt: false,
            answer_was_extracted: false,
            ignored_score: None,
            score_was_named: is_named(Column::Score),
            checks_scale: !options.signals.iter().any(|name| name == Signal::VERDICTS),
        };
        plan.add_roles(header, options);
        let roles = plan.finders.len();
        plan.add_details(header, options);
        plan.has_details = plan.finders.len() > roles || plan.answer_is_in_doubt;
        plan.is_direct = plan.finders.iter().all(|finder| finder.column.is_some());
        let numeric = |finder: &Finder| finder.column.zip(finder.decimals);
        plan.numeric = plan.finders.iter().filter_map(numeric).collect();
        plan.is_brief = tool.holds == Holds::Sample
            && plan.has(Column::Answer)
            && plan.finders.iter().all(|finder| finder.purpose.is_brief());
        plan.has_plain_runs = plan.is_brief
            && plan.grouping == Grouping::Id
            && !plan.has_details
            && options.id_pattern.is_none();
        let is_used = |(column, _): &&(usize, String)| plan.uses(*column) && !plan.uses_all();
        match header.unreadable.iter().find(is_used) {
            Some((_, why)) => Err(Error::invalid(why)),
            None => Ok(plan),
        }
    }

    fn add_roles(&mut self, header: &Header, options: &ReadOptions) {
        use Column::{Answer, Gold, Score, Text};
        let tool = self.tool;
        let paths = |role| paths_of(role, header, tool, options);
        let is_named = |role| options.mapped(role).is_some();
        let answer = paths(Answer).first().map(|path| field_name(path));
        let answer = answer.as_deref().unwrap_or_default();
        for &role in Column::VARIANTS {
            let mut own = paths(role);
            match role {
                // Naming the text, and not the answer, asks for the text to be searched.
                Answer if is_named(Text) && !paths(Text).is_empty() && !is_named(Answer) => {
                    continue;
                }
                Score if tool.score_is_a_grade && !is_named(Score) => {
                    self.ignored_score = GRADES.into_iter().find(|name| own[..] == [*name]);
                    own.retain(|_| self.ignored_score.is_none());
                }
                // The column `answer` is the gold one when another column has the sample's own.
                Gold if tool.usual.contains(&Answer)
                    && answer != DOUBTFUL_NAME
                    && !is_named(Gold)
                    && !options.gives_a_role_to(DOUBTFUL_NAME) =>
                {
                    let usual = own
                        .iter()
                        .take_while(|path| Gold.usual_names().contains(path));
                    own.insert(usual.count(), DOUBTFUL_NAME);
                }
                _ => {}
            }
            let place = self.finders.len() as u8;
            self.roles[role as usize] = self.add(Purpose::Role(role), header, own).then_some(place);
        }
        self.answer_was_extracted = EXTRACTED.contains(&answer);
        self.answer_is_in_doubt = answer == DOUBTFUL_NAME
            && self.has(Answer)
            && self.has(Text)
            && !is_named(Answer)
            && !self.has(Gold);
    }

    fn add_details(&mut self, header: &Header, options: &ReadOptions) {
        self.keeps_openings = options.keep_openings;
        for column in &header.names {
            if let Some(name) = signal_in_column(column) {
                self.add(Purpose::Signal(name.into()), header, [&**column]);
            }
        }
        for name in options.chosen_signals() {
            self.add(Purpose::Signal(name.into()), header, [name]);
        }
        for name in &options.fields {
            // lm-eval and Inspect keep the dataset's own columns one level down.
            let paths = [name, &format!("doc.{name}"), &format!("metadata.{name}")];
            self.add(
                Purpose::Field(name.clone()),
                header,
                paths.map(String::as_str),
            );
        }
        let shared = match self.grouping {
            Grouping::IdAnd(path) | Grouping::Value(path) | Grouping::Place(path) => Some(path),
            Grouping::IdAndStep => Some("step"),
            Grouping::None | Grouping::Id => None,
        };
        self.add(Purpose::Grouping, header, shared);
        if let Repeats::By(path) = self.tool.repeats {
            self.add(Purpose::Repeats, header, [path]);
        }
        let indirect = self
            .tool
            .indirect_gold
            .filter(|_| options.mapped(Column::Gold).is_none());
        self.add(
            Purpose::IndirectGold,
            header,
            indirect.map(|(path, _)| path),
        );
    }

    /// It gives `false` if no column starts any of the `paths`.
    fn add<'p>(
        &mut self,
        purpose: Purpose,
        header: &Header,
        paths: impl IntoIterator<Item = &'p str>,
    ) -> bool {
        let locate = |path: &'p str| match path {
            "." => Some((path, (None, String::new()))),
            _ => (header.locate(path)).map(|(column, rest)| (path, (Some(column), rest.into()))),
        };
        let (names, places): (Vec<&str>, Vec<Place>) = paths.into_iter().filter_map(locate).unzip();
        let Some(&name) = names.first() else {
            return false;
        };
        let wants_replies = purpose == Purpose::Role(Column::Text)
            && matches!(self.tool.holds, Holds::Samples | Holds::Texts);
        let column = match &places[..] {
            [(column, rest)] if rest.is_empty() && !wants_replies => *column,
            _ => None,
        };
        let decimals = column.and_then(|column| header.decimals.get(column).copied());
        self.finders.push(Finder {
            decimals: decimals.filter(|_| purpose.is_numeric()),
            purpose,
            name: name.into(),
            places,
            column,
            wants_replies,
        });
        true
    }

    /// What each finder finds in `row`, unless that is just the cell in its column.
    #[inline]
    pub(crate) fn find<'a>(&self, row: &'a Row<'a>) -> Option<Vec<Cell<'a>>> {
        let is_plain =
            |&(column, decimals): &(usize, Decimals)| decimals.is_plain(&row.cells[column]);
        if self.is_direct && self.numeric.iter().all(is_plain) {
            return None;
        }
        Some(self.finders.iter().map(|finder| finder.find(row)).collect())
    }

    /// The place among the finders of that for `role`.
    #[inline]
    pub(crate) fn place(&self, role: Column) -> Option<usize> {
        self.roles[role as usize].map(usize::from)
    }

    pub(crate) fn has(&self, role: Column) -> bool {
        self.place(role).is_some()
    }

    pub(crate) fn finder(&self, role: Column) -> Option<&Finder> {
        Some(&self.finders[self.place(role)?])
    }

    fn columns(&self) -> impl Iterator<Item = Option<usize>> {
        let places = self.finders.iter().flat_map(|finder| &finder.places);
        places.map(|(column, _)| *column)
    }

    fn uses_all(&self) -> bool {
        self.tool.holds == Holds::Problem || self.columns().any(|own| own.is_none())
    }

    pub(crate) fn uses(&self, column: usize) -> bool {
        self.uses_all() || self.columns().any(|own| own == Some(column))
    }
}

impl Purpose {
    fn is_numeric(&self) -> bool {
        use Column::{Correct, Cost, Score, Tokens};
        matches!(
            self,
            Self::Signal(_) | Self::Role(Score | Tokens | Correct | Cost)
        )
    }

    fn is_brief(&self) -> bool {
        use Column::{Answer, Correct, Gold, Id, Problem, Score, Tokens};
        match self {
            Self::Role(role) => matches!(
                role,
                Id | Problem | Gold | Answer | Score | Tokens | Correct
            ),
            other => !matches!(other, Self::Signal(_)),
        }
    }
}
