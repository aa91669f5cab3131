//! Every word that finding an answer goes by. To know another language, add its entry.
//!
//! An entry gives a regular expression for each [`Role`] that it has words for. Letter case does not
//! count, `~` is any spaces and Markdown emphasis, and `\b` is the edge of an ASCII word.

mod alphabetic;
mod english;
mod other_scripts;
mod programs;

use std::fmt;

use regex::Regex;

/// What some words do. It displays as an expression that matches them in any language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The answer follows: "the answer is".
    AnswerMarker,
    /// Options may follow, and nothing else counts: "the best choice is".
    OptionMarker,
    /// A value may follow that replaces an earlier one: "actually, it is".
    AmendingMarker,
    /// Holds an option's letter: "C is correct".
    Verdict,
    /// Before a colon, a judge's verdict follows: "rating".
    Label,
    /// A score follows: "I give it".
    Awarding,
    /// Before a label, it makes that the sum of the others.
    Overall,
    /// Before a label, it shows that the reply rates its own answer.
    SelfRating,
    /// Between a score and the top of its scale.
    OutOf,
    /// In or just before a marker, it makes that strong.
    Finality,
    /// Somewhere between two candidates, it withdraws the first.
    Correction,
    /// After a candidate and any `Filler`, it withdraws it: "by mistake".
    Retraction,
    /// The same, where it ends its clause: "wrong".
    Faulty,
    /// After a mark that starts its sentence, it says something of that.
    Predicating,
    /// Only with it is what is said there an answer.
    Affirming,
    /// It says nothing of its own: "that would be".
    Filler,
    /// Anywhere in the clause before a value, it rejects it: "I doubt".
    Doubting,
    /// Right before a value, it rejects it.
    Denial,
    /// After a denial, what is meant follows: "but".
    Contrast,
    /// What follows is one guess among others.
    Tentative,
    /// After an answer, it starts a reservation.
    Conceding,
    /// In a reservation, it makes any other value there a guess too.
    Possible,
    /// Two values in sentences that have it hold in different cases.
    Case,
    /// A sentence that has it gives a value for each of two cases.
    BothCases,
    /// It starts a sentence that settles the question.
    Concluding,
    /// Right before a mark, it makes that an example.
    Exemplifying,
    /// A choice beside it is only half made.
    Partly,
    /// After a formula, it restricts nothing: "for any constant c".
    Quantifier,
    /// Between a marker and its value, it adds nothing: "I think it is".
    Softener,
    /// Before a marker, the writer does not mean it.
    Supposing,
    /// Just before an empty box or tag, it speaks of the format.
    Mentioning,
    /// After a marker, it starts a remark on the answer.
    Remark,
    /// After a marker, it starts a sentence that is no answer as it stands.
    Opener,
    /// In a sentence, it says that a number there is not the answer itself: "more than".
    Relation,
    /// Before the value with which a sentence ends, it states that value: "is".
    Copula,
    /// The same after a description: "which is".
    Namely,
    /// The same before an option: "that leaves".
    Leaving,
    And,
    Or,
    /// It starts a reason or an aside, where the answer ends.
    Aside,
    /// After a value, it starts words that are no part of it.
    Qualifier,
    /// After the answer, it ends the sentence.
    Closer,
    /// It is an answer as plainly as a number is.
    ValueWord,
    NumberWord,
    /// After a number, it multiplies it.
    Scale,
    /// Beside an option's letter.
    OptionLabel,
    /// A capital after it names a kind of it, and is no initial.
    Lettered,
    /// A full stop after it does not end the sentence.
    Abbreviation,
    /// It makes a line after `####` a heading, and bold text a label.
    Heading,
    /// At the start of a line and before a colon, a question follows.
    Question,
    /// Before a colon, someone else speaks, even in the middle of a line.
    Speaker,
    /// An answer that has it, and only `PlaceholderFiller` besides, is the prompt's placeholder.
    Placeholder,
    /// In brackets, these alone are a placeholder too.
    PlaceholderFiller,
    /// The reply gives up.
    Declining,
    /// It may come before `Declining`: "I'm sorry, but".
    Apology,
    /// After `Declining`, it shows that the reply goes on to answer, or only sounded like declining.
    AnsweringAnyway,
    /// A question that has it asks for values in any order.
    AnyOrder,
    /// Unless it has this too.
    SomeOrder,
    /// Before a block of code, it makes that the one that is meant.
    Replacing,
    /// Before a block, it makes that one which is not to be used.
    Rejecting,
    /// Before a block, it makes that the usage or the output of another.
    Showing,
    /// After a fence, it names the block's language.
    ProgrammingLanguage,
    /// A block in this language may only display an answer.
    Markup,
    /// A block in this language shows how to run a program or what it prints, unless there is no other.
    BesideAProgram,
    /// The name of a tag that holds a program.
    CodeTag,
    /// It starts a definition.
    Defining,
    /// It is a type that starts one.
    Typed,
    /// After a name and `=`, it makes that one.
    Closure,
    /// It starts a statement, and a sentence would have it with a capital.
    Stating,
    /// It starts the name of an entry point or a test.
    ForShow,
    /// Code that has it, and calls no other block, is a whole program.
    InputOrOutput,
    /// It starts a whole query.
    Query,
    /// It starts a line of SQL.
    Sql,
}

type Language = &'static [(Role, &'static str)];

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let languages = [english::ENGLISH, programs::PROGRAMS]
            .into_iter()
            .chain(alphabetic::ALL)
            .chain(other_scripts::ALL);
        let entries = languages.flatten().filter(|(role, _)| role == self);
        let words: Vec<&str> = entries.map(|&(_, words)| words).collect();
        write!(f, "(?:{})", words.join("|"))
    }
}

pub(crate) fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace('~', "[ *_]*").replace(r"\b", r"(?-u:\b)");
    Regex::new(&format!("(?i){pattern}")).expect("the entries hold valid expressions")
}

/// What the first group that takes part holds, where `expression` first matches `text`.
pub(crate) fn group_of<'a>(expression: &Regex, text: &'a str) -> Option<&'a str> {
    // Seeking groups is slow even where there is no match.
    let groups = expression
        .is_match(text)
        .then(|| expression.captures(text))??;
    Some(groups.iter().skip(1).flatten().next()?.as_str())
}

/// Declares expressions that are compiled on first use. They are format strings, in which each
/// [`Role`] can be named.
macro_rules! expressions {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)*) => {
        $($(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::languages::compile(&format!($pattern)));)*
    };
}
pub(crate) use expressions;
