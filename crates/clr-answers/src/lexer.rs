//! LaTeX and plain mathematics into tokens. Anything unknown gives `None`.

use dashu_int::UBig;
use dashu_ratio::RBig;

use crate::normalise::{LAYOUT_COMMANDS, STYLE_COMMANDS, TEXT_COMMANDS, closing_brace, unwrap};

/// Ten to this power is near the largest number that is worked with.
const LARGEST_EXPONENT: usize = 9000;
/// Beyond every floating-point number. Only an answer's first number may be larger, or each would
/// be large work outside the budget.
const LARGEST_CHEAP_EXPONENT: usize = 400;
/// The ways to set thousands apart that are no lists. A bare comma may be either.
const THOUSANDS_SEPARATORS: [&str; 6] = ["{,}", ",\\! ", ",\\!", "\\, ", "\\,", " "];
const GROUP_DIGITS: usize = 3;

/// How a number was written. Only digits alone can start a mixed number or take a base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spelling {
    Digits,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Number(RBig, Spelling),
    Word(Word<'a>),
    /// A command without its backslash, in one spelling.
    Command(&'a str),
    /// `\begin{name}`.
    Begin(&'a str),
    /// Any other character, as itself.
    Mark(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Word<'a> {
    pub(crate) letters: &'a str,
    pub(crate) after_space: bool,
    /// Inside `\text{}` or the like.
    pub(crate) in_text: bool,
}

struct Lexer<'a> {
    source: &'a str,
    dollars_pair_up: bool,
    rest: &'a str,
    tokens: Vec<Token<'a>>,
    /// Inside brackets, a bare comma separates items and never thousands.
    brackets: usize,
    /// How much of the source is left where the current `\text{}` closes.
    text_ends: Option<usize>,
}

pub(crate) fn tokens(source: &str) -> Option<Vec<Token<'_>>> {
    let dollars = memchr::memchr_iter(b'$', source.as_bytes())
        .filter(|&at| !source[..at].ends_with('\\'))
        .count();
    let mut lexer = Lexer {
        source,
        dollars_pair_up: dollars % 2 == 0,
        rest: source,
        tokens: Vec::with_capacity(16),
        brackets: 0,
        text_ends: None,
    };
    let mut after_space = false;
    while let Some(&byte) = lexer.rest.as_bytes().first() {
        let before = lexer.tokens.len();
        lexer.step(byte, after_space)?;
        after_space = lexer.tokens.len() == before;
    }
    Some(lexer.tokens)
}

fn whole(digits: &str) -> Option<UBig> {
    if digits.is_empty() {
        Some(UBig::ZERO)
    } else {
        digits.parse().ok()
    }
}

fn power_of_ten(exponent: usize) -> UBig {
    UBig::from(10u8).pow(exponent)
}

impl<'a> Lexer<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn take_while(&mut self, accept: impl Fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.bytes().take_while(accept).count());
        self.rest = rest;
        taken
    }

    /// What is inside the next braces, which hold no others.
    fn group(&mut self) -> Option<&'a str> {
        let (inside, rest) = self.rest.trim_start().strip_prefix('{')?.split_once('}')?;
        self.rest = rest;
        Some(inside.trim())
    }

    /// Takes what starts with `byte`, which adds no token if it is only spacing or style.
    fn step(&mut self, byte: u8, after_space: bool) -> Option<()> {
        let next = self.rest.as_bytes().get(1).copied().unwrap_or(b' ');
        let token = match byte {
            b'0'..=b'9' => self.number()?,
            b'.' if next.is_ascii_digit() || next == b'\\' => self.number()?,
            b'\\' => return self.command(),
            b'a'..=b'z' | b'A'..=b'Z' => match self.take_while(u8::is_ascii_alphabetic) {
                "or" => Token::Command("or"),
                "and" => Token::Command("and"),
                "negative" | "Negative" | "minus" | "Minus" => Token::Mark(b'-'),
                "positive" => Token::Mark(b'+'),
                "pi" => Token::Command("pi"),
                "sqrt" => Token::Command("sqrt"),
                "inf" | "infinity" | "Infinity" | "oo" => Token::Command("infty"),
                "percent" => Token::Mark(b'%'),
                "U" if after_space && self.rest.trim_start().starts_with(['(', '[']) => {
                    Token::Command("cup")
                }
                name if is_function(name) => Token::Command(name),
                letters => Token::Word(Word {
                    letters,
                    after_space,
                    in_text: self.text_ends.is_some(),
                }),
            },
            b'^' if ["^\\circ", "^{\\circ}", "^{ \\circ }", "^ \\circ"]
                .iter()
                .any(|degree| self.eat(degree)) =>
            {
                Token::Command("degree")
            }
            b'^' if let Some(letters) = self.raised_ordinal() => Token::Word(Word {
                letters,
                after_space,
                in_text: true,
            }),
            b'!' if after_space && self.eat("!=") => Token::Command("ne"),
            b'*' if self.eat("**") => Token::Mark(b'^'),
            b'<' if self.eat("<=") => Token::Command("le"),
            b'>' if self.eat(">=") => Token::Command("ge"),
            b'+' if self.eat("+/-") => Token::Command("pm"),
            _ => {
                let closes_text = self
                    .text_ends
                    .take_if(|left| *left == self.rest.len())
                    .is_some();
                self.rest = self.rest.get(1..)?;
                match byte {
                    b' ' | b'\t' | b'\n' | b'\r' | b'~' => return Some(()),
                    b'}' if closes_text => return Some(()),
                    // Dollar signs in pairs delimit mathematics; one alone is money.
                    b'$' if self.dollars_pair_up => return Some(()),
                    b'$' => Token::Command("dollar"),
                    _ => Token::Mark(byte),
                }
            }
        };
        self.push(token);
        Some(())
    }

    /// Moves past the `^{th}` of `12^{th}`, in any style.
    fn raised_ordinal(&mut self) -> Option<&'a str> {
        let group = &self.rest[1..];
        /// Of `{\textnormal{th}}`, with some spaces.
        const LONGEST: usize = 24;
        let close = closing_brace(&group[..group.floor_char_boundary(LONGEST)])
            .filter(|_| group.starts_with('{'))?;
        let letters = unwrap(group[1..close].trim_start_matches("\\rm"));
        let follows_a_number = matches!(self.tokens.last(), Some(Token::Number(..)));
        (follows_a_number && ["st", "nd", "rd", "th"].contains(&letters)).then(|| {
            self.rest = &group[close + 1..];
            letters
        })
    }

    fn push(&mut self, token: Token<'a>) {
        match token {
            Token::Mark(b'(' | b'[') | Token::Command("{") => self.brackets += 1,
            Token::Mark(b')' | b']') | Token::Command("}") => {
                self.brackets = self.brackets.saturating_sub(1)
            }
            // "1, 2, and 3" has one separator before the 3.
            Token::Mark(b',') | Token::Command("and" | "or") => {
                drop(self.tokens.pop_if(|last| *last == Token::Mark(b',')))
            }
            _ => {}
        }
        self.tokens.push(token);
    }

    fn command(&mut self) -> Option<()> {
        self.rest = &self.rest[1..];
        let mut name = self.take_while(u8::is_ascii_alphabetic);
        if name.is_empty() {
            (name, self.rest) = self.rest.split_at_checked(1)?;
        }
        let token = match name {
            "," | ";" | ":" | "!" | " " | "(" | ")" | "[" | "]" => return Some(()),
            "frac" | "dfrac" | "tfrac" | "cfrac" => {
                self.push(Token::Command("frac"));
                // In `\frac79` each digit is an argument.
                for _ in 0..2 {
                    let rest = self.rest.trim_start();
                    let Some(digit) = rest.bytes().next().filter(u8::is_ascii_digit) else {
                        break;
                    };
                    self.tokens.extend([
                        Token::Mark(b'{'),
                        Token::Number((digit - b'0').into(), Spelling::Digits),
                        Token::Mark(b'}'),
                    ]);
                    self.rest = &rest[1..];
                }
                return Some(());
            }
            "cdot" | "times" | "ast" => Token::Mark(b'*'),
            "div" => Token::Mark(b'/'),
            "%" => Token::Mark(b'%'),
            "equiv" => Token::Mark(b'='),
            "lt" => Token::Mark(b'<'),
            "gt" => Token::Mark(b'>'),
            "langle" => Token::Mark(b'('),
            "rangle" => Token::Mark(b')'),
            "lvert" | "rvert" | "vert" => Token::Mark(b'|'),
            "lbrace" => Token::Command("{"),
            "rbrace" => Token::Command("}"),
            "$" => Token::Command("dollar"),
            "neq" => Token::Command("ne"),
            "not" if self.eat("=") || self.eat(" =") => Token::Command("ne"),
            "leq" | "leqslant" => Token::Command("le"),
            "geq" | "geqslant" => Token::Command("ge"),
            "varnothing" => Token::Command("emptyset"),
            "dbinom" | "tbinom" => Token::Command("binom"),
            "mathbb" if self.group()? == "R" => Token::Command("reals"),
            "end" => self.group().map(|_| Token::Command("end"))?,
            "begin" => match self.group()? {
                "array" => self
                    .group()
                    .filter(|columns| !columns.contains('|'))
                    .map(|_| Token::Begin("matrix"))?,
                name => Token::Begin(name),
            },
            _ if LAYOUT_COMMANDS.contains(&name) || STYLE_COMMANDS.contains(&name) => {
                return Some(());
            }
            _ if TEXT_COMMANDS.contains(&name) && self.text_ends.is_none() => {
                self.rest = self.rest.trim_start();
                if name == "mathrm"
                    && ["{e}", "{i}"]
                        .iter()
                        .any(|constant| self.rest.starts_with(constant))
                {
                    return Some(());
                }
                self.text_ends = Some(self.rest.len() - closing_brace(self.rest)?);
                return self.eat("{").then_some(());
            }
            _ => Token::Command(name),
        };
        self.push(token);
        Some(())
    }

    fn number(&mut self) -> Option<Token<'a>> {
        let mut value = RBig::from(self.integer()?);
        let mut spelling = Spelling::Digits;
        if self.eat(".") || self.eat_decimal_comma() {
            value += self.decimals()?;
            spelling = Spelling::Other;
        }
        if let Some(signed) = self.rest.strip_prefix(['e', 'E'])
            && let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed)
            && digits.starts_with(|c: char| c.is_ascii_digit())
        {
            self.rest = digits;
            let scale = self.scale_of_exponent()?;
            value = if signed.starts_with('-') {
                value / scale
            } else {
                value * scale
            };
            spelling = Spelling::Other;
        }
        Some(Token::Number(value, spelling))
    }

    /// LaTeX's `{,}` is no list, and where it parted no thousands it is a decimal comma.
    fn eat_decimal_comma(&mut self) -> bool {
        let digits = self.rest.strip_prefix("{,}");
        digits.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))
            && self.eat("{,}")
    }

    fn integer(&mut self) -> Option<UBig> {
        let before = &self.source[..self.source.len() - self.rest.len()];
        let is_in_a_list = self.brackets > 0 || before.ends_with(',');
        let first = self.take_while(u8::is_ascii_digit);
        // No list has an item such as the 05 of `0,05`. It is a decimal comma, and the answer stays
        // text.
        let follows_a_digit = before
            .strip_suffix(',')
            .is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit()));
        if follows_a_digit && first.len() > 1 && first.starts_with('0') {
            return None;
        }
        let integer = whole(first)?;
        if !(1..=GROUP_DIGITS).contains(&first.len()) || first.starts_with('0') {
            return Some(integer);
        }
        let mut separators = THOUSANDS_SEPARATORS
            .into_iter()
            .chain((!is_in_a_list).then_some(","));
        match separators.find(|separator| self.rest.starts_with(separator)) {
            Some(separator) => self.thousands(integer, separator),
            None => Some(integer),
        }
    }

    /// The value of what follows a decimal point.
    fn decimals(&mut self) -> Option<RBig> {
        let digits = self.take_while(u8::is_ascii_digit);
        let repeating = self.repeating_digits()?;
        let shift = power_of_ten(digits.len());
        let value = RBig::from_parts(whole(digits)?.into(), shift.clone());
        if repeating.is_empty() {
            return (!digits.is_empty()).then_some(value);
        }
        let nines = power_of_ten(repeating.len()) - 1u8;
        Some(value + RBig::from_parts(whole(&repeating)?.into(), nines * shift))
    }

    /// Ten to the power of the digits at the cursor.
    fn scale_of_exponent(&mut self) -> Option<RBig> {
        let exponent: usize = self.take_while(u8::is_ascii_digit).parse().ok()?;
        let is_first_number = || {
            self.tokens
                .iter()
                .all(|token| matches!(token, Token::Mark(_)))
        };
        let is_allowed =
            exponent <= LARGEST_CHEAP_EXPONENT || exponent <= LARGEST_EXPONENT && is_first_number();
        is_allowed.then(|| power_of_ten(exponent).into())
    }

    /// Takes groups of three digits, unless the run of separated digits holds another size and so
    /// is a list.
    fn thousands(&mut self, first: UBig, separator: &str) -> Option<UBig> {
        let start = self.rest;
        let mut value = first.clone();
        while self
            .rest
            .strip_prefix(separator)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            self.eat(separator);
            let group = self.take_while(u8::is_ascii_digit);
            // In `1 250/3` the space starts the fraction of a mixed number.
            if group.len() != GROUP_DIGITS || separator == " " && self.rest.starts_with('/') {
                self.rest = start;
                return Some(first);
            }
            value = value * 1000u16 + whole(group)?;
        }
        Some(value)
    }

    /// The digits of `\overline{27}`, `(27)` or `\dot{2}\dot{7}`, or none.
    fn repeating_digits(&mut self) -> Option<String> {
        let start = self.rest;
        let digits = if self.eat("\\overline") || self.eat("\\bar") {
            self.group()
                .or_else(|| {
                    Some(self.take_while(u8::is_ascii_digit)).filter(|digits| digits.len() == 1)
                })?
                .to_string()
        } else if self.eat("\\dot") {
            let mut digits = self.group()?.to_string();
            let between = self.take_while(u8::is_ascii_digit);
            if self.eat("\\dot") {
                digits = digits + between + self.group()?;
            } else if !between.is_empty() {
                return None;
            }
            digits
        } else if self.eat("(")
            && let digits = self.take_while(u8::is_ascii_digit)
            && self.eat(")")
        {
            digits.to_string()
        } else {
            self.rest = start;
            String::new()
        };
        digits
            .bytes()
            .all(|byte| byte.is_ascii_digit())
            .then_some(digits)
    }
}

pub(crate) fn is_function(name: &str) -> bool {
    let trigonometric = ["sin", "cos", "tan", "cot", "sec", "csc"];
    let core = name
        .strip_prefix("arc")
        .or(name.strip_suffix('h'))
        .unwrap_or(name);
    // Spelled without a backslash, "sec" is far more often seconds.
    trigonometric.contains(&core) && name != "sec" || ["ln", "log", "exp"].contains(&name)
}
