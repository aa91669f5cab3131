//! The grammar of one expression. Spellings with two readings, such as `1/2x`, give `None`.

use dashu_ratio::RBig;

use crate::{
    budget::Budget,
    expr::Expr,
    lexer::{Token, Word, is_function},
    poly::Atom,
    power::{factorial, power, root},
    units::{is_product, starts_unit},
};

const MAX_DEPTH: usize = 32;
const GREEK: &str = "alpha beta gamma delta epsilon varepsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi \
    varphi chi psi omega Gamma Delta Theta Lambda Sigma Phi Omega ell hbar";
pub(crate) const DEGREE: Atom = Atom::Constant("degree");

pub(crate) struct Parser<'a> {
    pub(crate) tokens: &'a [Token<'a>],
    pub(crate) at: usize,
    pub(crate) budget: Budget,
    /// Whether `\pm` reads as minus on this pass.
    pub(crate) lower_sign: bool,
    /// How many `\pm` the current item has had.
    pub(crate) plus_minus: usize,
    depth: usize,
    in_bars: bool,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(tokens: &'a [Token<'a>]) -> Self {
        Self {
            tokens,
            at: 0,
            budget: Budget::new(),
            lower_sign: false,
            plus_minus: 0,
            depth: 0,
            in_bars: false,
        }
    }

    pub(crate) fn peek(&self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at)
    }

    pub(crate) fn mark(&mut self, mark: u8) -> bool {
        let found = matches!(self.peek(), Some(&Token::Mark(own)) if own == mark);
        self.at += usize::from(found);
        found
    }

    pub(crate) fn command(&mut self, name: &str) -> bool {
        let found = matches!(self.peek(), Some(&Token::Command(own)) if own == name);
        self.at += usize::from(found);
        found
    }

    /// Every recursive rule goes through this, which bounds both depth and backtracking.
    pub(crate) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget.spend(1).filter(|()| self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Whether the sign at the cursor is minus; `None` if there is no sign.
    pub(crate) fn sign(&mut self) -> Option<bool> {
        let negative = match self.peek()? {
            Token::Mark(b'+') => false,
            Token::Mark(b'-') => true,
            Token::Command("pm") => self.lower_sign,
            Token::Command("mp") => !self.lower_sign,
            _ => return None,
        };
        self.plus_minus += usize::from(self.peek() == Some(&Token::Command("pm")));
        self.at += 1;
        Some(negative)
    }

    fn signed(&mut self, rule: impl FnOnce(&mut Self) -> Option<Expr>) -> Option<Expr> {
        let negative = self.sign() == Some(true);
        rule(self).map(|value| if negative { value.negate() } else { value })
    }

    pub(crate) fn sum(&mut self) -> Option<Expr> {
        let mut total = self.signed(Self::product)?;
        while let Some(negative) = self.sign() {
            let term = self.signed(Self::product)?;
            total = total.add(
                if negative { term.negate() } else { term },
                &mut self.budget,
            )?;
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
                !(word.in_text || after_degree || so_far.is_constant() && starts_unit(word))
            }
            Some(&Token::Command(name)) => {
                ["frac", "sqrt", "pi", "binom", "sec"].contains(&name)
                    || is_function(name)
                    || is_greek(name)
            }
            _ => false,
        }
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
            before.map_or(Some(value.clone()), |before| {
                before.mul(value, &mut parser.budget)
            })
        })
    }

    pub(crate) fn exponent(&mut self) -> Option<Expr> {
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
                Expr::call("index", vec![Expr::symbol(name), index], &mut self.budget)
            });
        }
        // `n(n+1)` is a product, but `f(x+1)` and `a(3)` are values of functions.
        let is_function = ["f", "g", "h", "phi", "varphi", "sigma"].contains(&name)
            || name.starts_with(char::is_uppercase);
        let of_one_token = self.tokens.get(self.at + 2) == Some(&Token::Mark(b')'));
        if (is_function || of_one_token) && self.mark(b'(') {
            return Expr::call(
                "apply",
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
            Token::Number(value, true) => self.after_integer(value),
            Token::Number(value, false) => Some(Expr::number(self.budget.admit(value.clone())?)),
            Token::Mark(b'(') => self.closed_by(b')'),
            Token::Mark(b'{') => self.closed_by(b'}'),
            Token::Mark(b'|') => {
                let inside = self.closed_by(b'|')?;
                let inside = if inside.top.0.first().is_some_and(|lead| lead.1 < RBig::ZERO) {
                    inside.negate()
                } else {
                    inside
                };
                if inside.as_number().is_some() {
                    Some(inside)
                } else {
                    Expr::call("abs", vec![inside], &mut self.budget)
                }
            }
            Token::Command("pi") => Some(Expr::atom(Atom::Constant("pi"))),
            Token::Command("frac") => {
                let top = self.argument()?;
                // LaTeX would read `\frac{1}23` as a half, then 3.
                if matches!(self.peek()?, Token::Number(value, _) if !value.is_int() || *value > RBig::from(9))
                {
                    return None;
                }
                top.div(self.argument()?, &mut self.budget)
            }
            Token::Command("sqrt") => {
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
            Token::Command("binom") => {
                let n = self.argument()?;
                let k = self.argument()?;
                let budget = &mut self.budget;
                let rest = factorial(n.clone().add(k.clone().negate(), budget)?, budget)?;
                factorial(n, budget)?.div(factorial(k, budget)?.mul(rest, budget)?, budget)
            }
            Token::Command(name) if is_greek(name) => self.variable(name),
            Token::Command(name) if is_function(name) || *name == "sec" => self.function(name),
            _ => None,
        }
    }

    /// An integer, or the mixed number that it starts.
    fn after_integer(&mut self, whole: &RBig) -> Option<Expr> {
        use Token::{Command, Mark, Number};
        let (top, bottom, len) = match &self.tokens[self.at..] {
            [
                Command("frac"),
                Mark(b'{'),
                Number(top, true),
                Mark(b'}'),
                Mark(b'{'),
                Number(bottom, true),
                Mark(b'}'),
                ..,
            ] => (top, bottom, 7),
            [
                Command("frac"),
                Mark(b'{'),
                Number(top, true),
                Mark(b'}'),
                Number(bottom, true),
                ..,
            ] => (top, bottom, 5),
            [Number(top, true), Mark(b'/'), Number(bottom, true), ..] => (top, bottom, 3),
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
                name,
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

pub(crate) fn is_greek(name: &str) -> bool {
    GREEK.split(' ').any(|letter| letter == name)
}
