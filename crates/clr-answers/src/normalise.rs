//! Spelling that carries no meaning: Unicode forms, wrappers, letter case and spacing.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{Dash, GeneralCategory},
};

use crate::scripts::ascii_digit;

/// Commands whose argument is words.
pub(crate) const TEXT_COMMANDS: [&str; 9] = [
    "text",
    "textbf",
    "textit",
    "textrm",
    "textnormal",
    "texttt",
    "mbox",
    "mathrm",
    "operatorname",
];
/// Commands that only style their argument.
pub(crate) const STYLE_COMMANDS: [&str; 9] = [
    "mathbf",
    "boldsymbol",
    "bm",
    "mathit",
    "mathsf",
    "boxed",
    "fbox",
    "underline",
    "emph",
];
/// Commands that only affect layout.
pub(crate) const LAYOUT_COMMANDS: [&str; 14] = [
    "left",
    "right",
    "big",
    "Big",
    "bigl",
    "bigr",
    "Bigl",
    "Bigr",
    "bigg",
    "Bigg",
    "displaystyle",
    "textstyle",
    "quad",
    "qquad",
];

const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ";
const SUBSCRIPTS: &str = "₀₁₂₃₄₅₆₇₈₉₊₋ₙ";
#[rustfmt::skip]
const SYMBOLS: [(&str, &str); 45] = [
    ("٫", "."),
    ("⌊", "\\lfloor "), ("⌋", "\\rfloor "), ("⌈", "\\lceil "), ("⌉", "\\rceil "),
    ("≈", "\\approx "), ("∠", "\\angle "), ("△", "\\triangle "), ("、", ", "),
    ("×·⋅∗∙", "\\cdot "), ("÷⁄∕", "/"), ("√", "\\sqrt "), ("∛", "\\sqrt[3]"), ("∜", "\\sqrt[4]"),
    ("∞", "\\infty "), ("≤⩽", "\\le "), ("≥⩾", "\\ge "), ("≠", "\\ne "), ("±", "\\pm "), ("∓", "\\mp "), ("∪", "\\cup "),
    ("∈", "\\in "), ("∅", "\\emptyset "), ("ℝ", "\\mathbb{R}"), ("°º˚", "^\\circ "), ("℃", "^\\circ C"), ("℉", "^\\circ F"),
    ("⟨", "\\langle "), ("⟩", "\\rangle "), ("π", "\\pi "), ("α", "\\alpha "), ("β", "\\beta "), ("γ", "\\gamma "),
    ("θ", "\\theta "), ("λ", "\\lambda "), ("φ", "\\phi "), ("ω", "\\omega "), ("€", "\\euro "), ("£", "\\pounds "),
    ("¥", "\\yen "), ("¢", " cents"), ("。", "."), ("‘’", "'"), ("“”", "\""), ("\u{200b}\u{feff}", ""),
];

/// Unicode's compatibility form, with a hyphen for each dash and minus. Signs whose shape is their
/// meaning, as in `x²`, `½` and `ℝ`, stay as they are.
pub(crate) fn folded(text: &str) -> Cow<'_, str> {
    use GeneralCategory::{ModifierLetter, ModifierSymbol, OtherNumber};
    if text.is_ascii() {
        return text.into();
    }
    let stays = |c: char| {
        let category = CodePointMapData::<GeneralCategory>::new().get(c);
        matches!(category, OtherNumber | ModifierLetter | ModifierSymbol) && c < '\u{ff00}'
            || matches!(c, 'ª' | 'º' | '\u{2070}'..='\u{214f}')
    };
    let hyphenated = |c| match CodePointSetData::new::<Dash>().contains(c) {
        true => '-',
        false => c,
    };
    let composed = ComposingNormalizerBorrowed::new_nfc().normalize(text);
    let mut out = String::with_capacity(text.len());
    for piece in composed.split_inclusive(stays) {
        let run = piece.trim_end_matches(stays);
        let compatible = ComposingNormalizerBorrowed::new_nfkc().normalize(run);
        out.extend(compatible.chars().map(hyphenated));
        out += &piece[run.len()..];
    }
    out.into()
}

/// Rewrites mathematical Unicode as LaTeX.
pub(crate) fn symbols(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let plain = |c: char| {
        let plain = ComposingNormalizerBorrowed::new_nfkc().normalize_iter([c].into_iter());
        String::from_iter(plain).replace('−', "-")
    };
    let mut out = String::new();
    let folded = folded(text);
    let mut chars = folded.chars().peekable();
    while let Some(c) = chars.next() {
        if c.is_ascii() {
            out.push(c);
        } else if let Some((set, open)) = [(SUPERSCRIPTS, "^{"), (SUBSCRIPTS, "_{")]
            .iter()
            .find(|(set, _)| set.contains(c))
        {
            out.push_str(open);
            out += &plain(c);
            while let Some(next) = chars.next_if(|&next| set.contains(next)) {
                out += &plain(next);
            }
            out.push('}');
        } else if matches!(c, '¼'..='¾' | '⅐'..='⅞') {
            out += &format!("\\frac{{{}}}", plain(c).replace('⁄', "}{"));
        } else if let Some((_, latex)) = SYMBOLS.iter().find(|(set, _)| set.contains(c)) {
            out.push_str(latex);
        } else {
            out.push(ascii_digit(c).unwrap_or(c));
        }
    }
    out.into()
}

/// The place of the brace that closes the one with which `text` starts.
pub(crate) fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut escaped = false;
    text.bytes().position(|byte| {
        match byte {
            b'{' if !escaped => depth += 1,
            b'}' if !escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
        depth == 0
    })
}

/// Removes math delimiters, emphasis, quotes and a full stop from around the whole of `text`.
pub(crate) fn undelimit(text: &str) -> &str {
    const PAIRS: [(&str, &str); 8] = [
        ("$$", "$$"),
        ("$", "$"),
        ("\\(", "\\)"),
        ("\\[", "\\]"),
        ("**", "**"),
        ("*", "*"),
        ("`", "`"),
        ("\"", "\""),
    ];
    let text = text.trim();
    let text = text
        .strip_suffix('.')
        .filter(|rest| !rest.is_empty() && !rest.ends_with('.'))
        .unwrap_or(text);
    let inside = |&(open, close): &(&str, &str)| {
        // One byte rules out most pairs, and costs far less than comparing strings.
        if text.as_bytes().last() != close.as_bytes().last() {
            return None;
        }
        text.strip_prefix(open)?
            .strip_suffix(close)
            .filter(|inner| !inner.replace("\\$", "").contains(close))
    };
    PAIRS.iter().find_map(inside).unwrap_or(text).trim()
}

/// [`undelimit`], and also removes styling commands around the whole, a few layers deep.
pub(crate) fn unwrap(mut text: &str) -> &str {
    fn argument(text: &str) -> Option<&str> {
        let (name, _) = text.strip_prefix('\\')?.split_once('{')?;
        let group = &text[1 + name.len()..];
        let styles = TEXT_COMMANDS.contains(&name.trim()) || STYLE_COMMANDS.contains(&name.trim());
        (styles && closing_brace(group)? == group.len() - 1).then(|| &group[1..group.len() - 1])
    }
    for _ in 0..8 {
        let inner = undelimit(text);
        let inner = argument(inner).unwrap_or(inner);
        if inner.len() == text.len() {
            break;
        }
        text = inner;
    }
    text
}

/// Whether `word` is a symbol or a genotype, such as `Co`, `NaCl` or `AAbb`, and not a word in any
/// case.
pub(crate) fn case_matters(word: &str) -> bool {
    const SHORT_WORDS: [&str; 12] = [
        "no", "ok", "on", "up", "it", "is", "of", "to", "or", "an", "pm", "am",
    ];
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let bytes = word.as_bytes();
    let is_short = bytes.len() <= 2
        && !SHORT_WORDS
            .iter()
            .any(|short| short.eq_ignore_ascii_case(word));
    let is_mixed = bytes.len() <= 6
        && bytes.iter().skip(1).any(u8::is_ascii_uppercase)
        && bytes.iter().any(u8::is_ascii_lowercase);
    let is_in_pairs = bytes
        .chunks(2)
        .all(|pair| pair.len() == 2 && pair[0].eq_ignore_ascii_case(&pair[1]));
    is_short || is_mixed || is_in_pairs
}

/// Whether `text` is rows of plain values, whose line breaks give it its shape.
pub(crate) fn is_a_grid(text: &str) -> bool {
    let ends_in_a_value = |line: &str| {
        line.trim_end()
            .ends_with(|c: char| c.is_alphanumeric() || "#.".contains(c))
    };
    let is_prose = |line: &str| {
        line.trim().contains(' ')
            && line
                .split(|c: char| !c.is_alphabetic())
                .any(|word| word.len() > 1)
    };
    let has_words = || text.lines().any(is_prose);
    text.contains('\n')
        && text.lines().rev().skip(1).any(ends_in_a_value)
        && !text.contains('\\')
        && !has_words()
}

/// The form in which unparsed answers are compared. Words lose their case; symbols and variables
/// keep it.
pub(crate) fn text(source: &str) -> String {
    if !is_a_grid(source) {
        return one_line(source);
    }
    let rows: Vec<String> = source
        .lines()
        .map(one_line)
        .filter(|row| !row.is_empty())
        .collect();
    rows.join("\n")
}

fn one_line(source: &str) -> String {
    let is_prose = source
        .chars()
        .all(|c| c.is_alphabetic() || " ,'-".contains(c))
        && source.contains(' ');
    let mut out = String::with_capacity(source.len());
    let mut rest = source;
    let mut spaced = false;
    let mut shown_braces = Vec::new();
    while let Some(first) = rest.chars().next() {
        let word_len = |text: &str| {
            text.find(|c: char| !c.is_alphabetic())
                .unwrap_or(text.len())
        };
        let len = match first {
            '\\' => {
                1 + word_len(&rest[1..]).max(rest[1..].chars().next().map_or(0, char::len_utf8))
            }
            _ => word_len(rest).max(first.len_utf8()),
        };
        let (token, after) = rest.split_at(len);
        rest = after;
        let command = token.strip_prefix('\\').unwrap_or("");
        let styles = rest.starts_with('{')
            && (TEXT_COMMANDS.contains(&command) || STYLE_COMMANDS.contains(&command));
        let shown = match token {
            _ if styles => {
                shown_braces.push(false);
                rest = &rest[1..];
                false
            }
            "{" => {
                shown_braces.push(true);
                true
            }
            "}" => shown_braces.pop().unwrap_or(true),
            "~" | "\\," | "\\;" | "\\:" | "\\!" | "\\ " | "\\(" | "\\)" => false,
            _ => !first.is_whitespace() && !LAYOUT_COMMANDS.contains(&command),
        };
        if shown {
            if spaced
                && first.is_alphanumeric()
                && out.ends_with(|c: char| c.is_alphanumeric() || c == '.' || c == ',')
            {
                out.push(' ');
            }
            let abbreviates = rest.starts_with('.') || out.ends_with('.');
            match token {
                "\\dfrac" | "\\tfrac" => out.push_str("\\frac"),
                _ if first != '\\'
                    && (is_prose
                        || len > first.len_utf8() && !case_matters(token)
                        || abbreviates) =>
                {
                    push_lowercase(token, &mut out)
                }
                _ => out.push_str(token),
            }
        }
        spaced = !shown;
    }
    if out.contains(',') {
        out.replace(", ", ",")
    } else {
        out
    }
}

fn push_lowercase(token: &str, out: &mut String) {
    if token.is_ascii() {
        out.extend(token.chars().map(|c| c.to_ascii_lowercase()));
    } else {
        out.push_str(&token.to_lowercase());
    }
}
