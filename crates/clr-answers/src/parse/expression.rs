//! The grammar of one expression. Spellings with two readings, such as `1/2x`, give `None`.

use dashu_int::IBig;
use dashu_ratio::RBig;

use super::cursor::Parser;
use crate::{
    expr::Expr,
    lexer::{
        Spelling::{Digits, Other},
        Token, Word, is_function,
    },
    poly::{Atom, Constant, Function},
    power::{factorial, power, root},
    units::{is_product, starts_unit},
    value::Sign,
};

const GREEK: &str = "alpha beta gamma delta epsilon varepsilon zeta eta theta kappa lambda mu nu \
    xi rho sigma tau phi varphi chi psi omega Gamma Delta Theta Lambda Sigma Phi Omega ell hbar";
/// Before a bracket, these and capitals are functions. Other letters multiply it.
const FUNCTION_LETTERS: [&str; 6] = ["f", "g", "h", "phi", "varphi", "sigma"];
const DEGREE: Atom = Atom::Constant(Constant::Degree);

impl Parser<'_> {
    fn signed(&mut self, rule: impl FnOnce(&mut Self) -> Option<Expr>) -> Option<Expr> {
        let sign = self.sign().unwrap_or(Sign::Plus);
        Some(sign.applied_to(rule(self)?))
    }

    pub(super) fn sum(&mut self) -> Option<Expr> {
        let mut total = self.signed(Self::product)?;
        while let Some(sign) = self.sign() {
            let term = self.signed(Self::product)?;
            total = total.add(sign.applied_to(term), &mut self.budget)?;
        }
        Some(total)
    }

    fn product(&mut self) -> Option<Expr> {
        let mut product = self.factor()?;
        let mut after_slash = false;
        loop {
            if self.mark(b'/') {
                product = product.div(self.signed(Self::factor)?, &mut self.budget)?;
                after_slash = true;
            } else if self.mark(b'*') {
                product = product.mul(self.signed(Self::factor)?, &mut self.budget)?;
                after_slash = false;
            } else if self.command("degree") {
                product = product.mul(Expr::atom(DEGREE), &mut self.budget)?;
            } else if self.factor_follows(&product) {
                product = product.mul(self.factor().filter(|_| !after_slash)?, &mut self.budget)?;
            } else {
                return Some(product);
            }
        }
    }

    /// Whether the next token multiplies `so_far` without a sign. A number never does: `H2O` is no
    /// product.
    fn factor_follows(&self, so_far: &Expr) -> bool {
        match self.peek() {
            Some(Token::Mark(b'(' | b'{')) => true,
            Some(Token::Mark(b'|')) => !self.in_bars,
            Some(&Token::Word(word)) => {
                let after_degree = self.tokens[self.at - 1] == Token::Command("degree");
                !(word.in_text
                    || after_degree
                    || so_far.is_constant()
                        && starts_unit(word)
                        && !self.variables_follow()
                        && !is_no_ordinal(so_far, word))
            }
            Some(&Token::Command(name)) => {
                ["frac", "sqrt", "pi", "binom", "sec", "lfloor", "lceil"].contains(&name)
                    || is_function(name)
                    || is_greek(name)
            }
            _ => false,
        }
    }

    /// Whether a small letter that could be a unit, at the cursor, is a variable: in `6 s t` and
    /// `27 m^6`, though not in `5 m s^{-1}`.
    fn variables_follow(&self) -> bool {
        const HIGHEST_POWER_OF_A_UNIT: u8 = 4;
        let is_small_letter = |token: &Token<'_>| matches!(token, Token::Word(word) if !word.in_text && word.letters.len() == 1 && word.letters.starts_with(char::is_lowercase));
        let is_in_a_monomial = |token: &&Token<'_>| {
            is_small_letter(token)
                || matches!(token, Token::Number(..) | Token::Mark(b'^' | b'{' | b'}'))
        };
        let monomial = &self.rest()[..self.rest().iter().take_while(is_in_a_monomial).count()];
        let has_a_negative_power =
            monomial.ends_with(&[Token::Mark(b'^')]) || monomial.ends_with(&[Token::Mark(b'{')]);
        let has_a_high_power = monomial.iter().any(|token| matches!(token, Token::Number(power, _) if *power > RBig::from(HIGHEST_POWER_OF_A_UNIT)));
        !has_a_negative_power
            && (has_a_high_power
                || monomial
                    .iter()
                    .filter(|token| is_small_letter(token))
                    .count()
                    > 1)
    }

    fn factor(&mut self) -> Option<Expr> {
        self.nested(|parser| {
            let (before, mut value) = match parser.peek()? {
                &Token::Word(word) => parser.letters(word)?,
                _ => (None, parser.primary()?),
            };
            if parser.mark(b'!') {
                value = factorial(value, &mut parser.budget)?;
            }
            // Plain text lets powers stack; they group to the right.
            if parser.mark(b'^') {
                value = power(value, parser.exponent()?, &mut parser.budget)?;
            }
            match before {
                Some(before) => before.mul(value, &mut parser.budget),
                None => Some(value),
            }
        })
    }

    pub(super) fn exponent(&mut self) -> Option<Expr> {
        let braced = self.peek() == Some(&Token::Mark(b'{'));
        let exponent = self.nested(|parser| parser.signed(Self::argument))?;
        if !braced && self.mark(b'^') {
            return power(exponent, self.nested(Self::exponent)?, &mut self.budget);
        }
        Some(exponent)
    }

    /// One group, number or letter.
    fn argument(&mut self) -> Option<Expr> {
        match self.peek()? {
            Token::Number(value, _) => {
                self.at += 1;
                Some(Expr::number(value.clone()))
            }
            Token::Word(Word { letters, .. }) if letters.len() == 1 => {
                self.at += 1;
                Some(letter(letters))
            }
            _ => self.nested(Self::primary),
        }
    }

    fn closed_by(&mut self, close: u8) -> Option<Expr> {
        let in_bars = std::mem::replace(&mut self.in_bars, close == b'|');
        let inside = self.sum();
        self.in_bars = in_bars;
        inside.filter(|_| self.mark(close))
    }

    /// The product of all letters but the last, and the last, to which a power or an index belongs.
    fn letters(
        &mut self,
        Word {
            letters, in_text, ..
        }: Word<'_>,
    ) -> Option<(Option<Expr>, Expr)> {
        self.at += 1;
        if letters.len() > 1 && letters.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return Some((None, Expr::symbol(letters)));
        }
        if letters.len() > 1 && (in_text || !is_product(letters)) {
            return None;
        }
        let mut before: Option<Expr> = None;
        for at in 0..letters.len() - 1 {
            before = Some(
                before
                    .unwrap_or(Expr::number(1))
                    .mul(letter(&letters[at..=at]), &mut self.budget)?,
            );
        }
        Some((before, self.variable(&letters[letters.len() - 1..])?))
    }

    /// A letter, with its index or its argument as a function.
    fn variable(&mut self, name: &str) -> Option<Expr> {
        if self.mark(b'_') {
            let index = self.argument()?;
            let symbol = index
                .as_number()
                .map(|index| Expr::symbol(&format!("{name}_{index}")));
            return symbol.or_else(|| {
                Expr::call(
                    Function::Index,
                    vec![Expr::symbol(name), index],
                    &mut self.budget,
                )
            });
        }
        // `n(n+1)` is a product, but `f(x+1)` and `a(3)` are values of functions.
        let is_function = FUNCTION_LETTERS.contains(&name) || name.starts_with(char::is_uppercase);
        let of_one_token = self.tokens.get(self.at + 2) == Some(&Token::Mark(b')'));
        if (is_function || of_one_token) && self.mark(b'(') {
            return Expr::call(
                Function::Apply,
                vec![Expr::symbol(name), self.closed_by(b')')?],
                &mut self.budget,
            );
        }
        Some(letter(name))
    }

    fn primary(&mut self) -> Option<Expr> {
        let token = self.peek()?;
        self.at += 1;
        match token {
            Token::Number(value, Digits) => self.after_integer(value),
            Token::Number(value, Other) => Some(Expr::number(self.budget.admit(value.clone())?)),
            Token::Mark(b'(') => self.closed_by(b')'),
            Token::Mark(b'{') => self.closed_by(b'}'),
            Token::Mark(b'|') => self.absolute_value(),
            Token::Command("pi") => Some(Expr::atom(Atom::Constant(Constant::Pi))),
            Token::Command("frac") => self.fraction(),
            Token::Command("sqrt") => self.radical(),
            Token::Command("binom") => self.binomial(),
            Token::Command("lfloor") => self.rounded("rfloor", RBig::floor),
            Token::Command("lceil") => self.rounded("rceil", RBig::ceil),
            Token::Command(name) if is_greek(name) => self.variable(name),
            Token::Command(name) if is_function(name) || *name == "sec" => self.function(name),
            _ => None,
        }
    }

    fn absolute_value(&mut self) -> Option<Expr> {
        let mut inside = self.closed_by(b'|')?;
        if inside.top.lead().is_some_and(|lead| *lead < RBig::ZERO) {
            inside = inside.negate();
        }
        if inside.as_number().is_some() {
            return Some(inside);
        }
        Expr::call(Function::Abs, vec![inside], &mut self.budget)
    }

    fn rounded(&mut self, close: &str, round: fn(&RBig) -> IBig) -> Option<Expr> {
        let inside = self.sum().filter(|_| self.command(close))?;
        match inside.as_number() {
            Some(number) => Some(Expr::number(round(&number))),
            None => Expr::call(
                Function::Named(close.into()),
                vec![inside],
                &mut self.budget,
            ),
        }
    }

    fn fraction(&mut self) -> Option<Expr> {
        let top = self.argument()?;
        // LaTeX would read `\frac{1}23` as a half, then 3.
        let is_one_digit = |value: &RBig| value.is_int() && *value <= RBig::from(9);
        if matches!(self.peek()?, Token::Number(value, _) if !is_one_digit(value)) {
            return None;
        }
        top.div(self.argument()?, &mut self.budget)
    }

    fn radical(&mut self) -> Option<Expr> {
        let index = if self.mark(b'[') {
            self.closed_by(b']')?.as_number()?
        } else {
            2.into()
        };
        let index = u32::try_from(index.numerator())
            .ok()
            .filter(|_| index.is_int())?;
        root(self.argument()?, index, &mut self.budget)
    }

    fn binomial(&mut self) -> Option<Expr> {
        let all = self.argument()?;
        let chosen = self.argument()?;
        let budget = &mut self.budget;
        let others = all.clone().add(chosen.clone().negate(), budget)?;
        let orders = factorial(chosen, budget)?.mul(factorial(others, budget)?, budget)?;
        factorial(all, budget)?.div(orders, budget)
    }

    /// An integer, or the mixed number that it starts.
    fn after_integer(&mut self, whole: &RBig) -> Option<Expr> {
        use Token::{Command, Mark, Number};
        let (top, bottom, len) = match self.rest() {
            [
                Command("frac"),
                Mark(b'{'),
                Number(top, Digits),
                Mark(b'}'),
                Mark(b'{'),
                Number(bottom, Digits),
                Mark(b'}'),
                ..,
            ] => (top, bottom, 7),
            [
                Command("frac"),
                Mark(b'{'),
                Number(top, Digits),
                Mark(b'}'),
                Number(bottom, Digits),
                ..,
            ] => (top, bottom, 5),
            [Number(top, Digits), Mark(b'/'), Number(bottom, Digits), ..] => (top, bottom, 3),
            _ => return Some(Expr::number(self.budget.admit(whole.clone())?)),
        };
        self.at += len;
        (top < bottom && self.peek() != Some(&Mark(b'^')))
            .then(|| Expr::number(whole + top / bottom))
    }

    fn function(&mut self, name: &str) -> Option<Expr> {
        let base = if self.mark(b'_') {
            Some(self.argument()?)
        } else {
            None
        };
        // A power of -1 would mean the inverse function.
        let exponent = if self.mark(b'^') {
            self.exponent()?.as_number().filter(|e| *e > RBig::ZERO)?
        } else {
            RBig::ONE
        };
        let argument = if matches!(self.peek()?, Token::Mark(b'(' | b'{')) {
            self.argument()?
        } else {
            self.bare_argument()?
        };
        let value = match name {
            "exp" => power(letter("e"), argument, &mut self.budget)?,
            _ => Expr::call(
                Function::Named(name.into()),
                [argument].into_iter().chain(base).collect(),
                &mut self.budget,
            )?,
        };
        power(value, Expr::number(exponent), &mut self.budget)
    }

    /// The `2x` of `\sin 2x`. It ends at the next function or bracket.
    fn bare_argument(&mut self) -> Option<Expr> {
        let mut argument = self.factor()?;
        loop {
            let factor = match self.peek() {
                Some(Token::Command("degree")) => {
                    self.command("degree").then(|| Expr::atom(DEGREE))?
                }
                Some(Token::Word(Word { in_text: false, .. }) | Token::Command("pi")) => {
                    self.factor()?
                }
                Some(Token::Command(name)) if is_greek(name) => self.factor()?,
                Some(Token::Mark(b'/')) => return None,
                _ => return Some(argument),
            };
            argument = argument.mul(factor, &mut self.budget)?;
        }
    }
}

fn letter(name: &str) -> Expr {
    if name == "i" {
        Expr::imaginary_unit()
    } else {
        Expr::symbol(name)
    }
}

fn is_greek(name: &str) -> bool {
    GREEK.split(' ').any(|letter| letter == name)
}

/// `6st` has the ending of another number, and so is a product.
fn is_no_ordinal(number: &Expr, ending: Word<'_>) -> bool {
    let Some(place) = ["st", "nd", "rd"]
        .iter()
        .position(|own| *own == ending.letters)
    else {
        return false;
    };
    number.as_number().is_some_and(|number| {
        !number.is_int() || number.numerator() % IBig::from(10) != IBig::from(place + 1)
    })
}
