//! The grammar of a whole answer: quantities, tuples, sets, intervals, matrices and relations.

use dashu_ratio::RBig;

use crate::{
    expr::Expr,
    lexer::{Token, tokens},
    parse_expr::{DEGREE, Parser},
    poly::{Atom, Poly},
    units::scale,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Expr(Expr),
    Quantity(Expr, String),
    /// The flag says minus.
    Infinity(bool),
    /// A tuple or an interval, with its two brackets.
    Bracketed(u8, Vec<Value>, u8),
    /// Sorted. A bare list keeps its repeats.
    Set(Vec<Value>),
    Union(Vec<Value>),
    Matrix(Vec<Vec<Value>>),
    /// A variable and its value or range, kept only beside other variables.
    Named(Expr, Box<Value>),
    /// An expression that is `=`, `<` or `l`ess than or equal to 0.
    Relation(u8, Expr),
    Text(String),
}

/// The canonical value, and the bare one if it carries a unit or the like.
pub(crate) fn parse(text: &str) -> Option<(Value, Option<Value>)> {
    if let Some(value) = choice_or_number_word(text) {
        return Some((Value::Expr(value), None));
    }
    if is_word_date_or_range(text) {
        return None;
    }
    let tokens = tokens(text)?;
    if let Some(based) = in_another_base(&tokens) {
        return Some(based);
    }
    let mut parser = Parser::new(&tokens);
    let (items, has_or) = parser.items()?;
    parser.peek().is_none().then_some(())?;
    let value = combine(items, has_or);
    let bare = match (&value, &tokens[..]) {
        (Value::Expr(part), [.., Token::Mark(b'%')]) => Some(Value::Expr(
            part.clone().mul(Expr::number(100), &mut parser.budget)?,
        )),
        (Value::Relation(b'=', _), [Token::Word(_), Token::Mark(b'='), rest @ ..]) => {
            Parser::new(rest).sum().map(Value::Expr)
        }
        _ => without_units(&value),
    };
    Some((value, bare))
}

fn choice_or_number_word(text: &str) -> Option<Expr> {
    const WORDS: [&str; 13] = [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
        "eleven", "twelve",
    ];
    if !text.ends_with(|c: char| c.is_ascii_alphabetic() || c == ')' || c == ']') {
        return None;
    }
    let labelled = text.split_once(' ').filter(|(label, _)| {
        ["option", "choice"]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(label))
    });
    match labelled.map_or(text, |(_, rest)| rest).as_bytes() {
        [b'(', letter, b')'] | [b'[', letter, b']'] | [letter, b')'] | [letter @ b'A'..=b'Z']
            if matches!(letter, b'A'..=b'Z' | b'a'..=b'h') =>
        {
            Some(Expr::symbol(
                &char::from(letter.to_ascii_uppercase()).to_string(),
            ))
        }
        _ => WORDS
            .iter()
            .position(|word| word.eq_ignore_ascii_case(text))
            .map(Expr::number),
    }
}

/// `on` is not `no`, `3-5` need not be -2, and `1/2/2020` is no fraction.
fn is_word_date_or_range(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let digit_groups = |separator: char| {
        if text.split(separator).all(is_digits) {
            text.split(separator).count()
        } else {
            0
        }
    };
    let is_word = text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_word && !["pi", "inf", "infinity", "Infinity"].contains(&text)
        || digit_groups('-') > 1
        || digit_groups('/') > 2
}

/// `52_8` is kept as written, since the question asked for that base.
fn in_another_base(tokens: &[Token<'_>]) -> Option<(Value, Option<Value>)> {
    use Token::{Mark, Number};
    let [Number(digits, true), Mark(b'_'), base @ ..] = tokens else {
        return None;
    };
    let ([Number(base, true)] | [Mark(b'{'), Number(base, true), Mark(b'}')]) = base else {
        return None;
    };
    Some((
        Value::Expr(Expr::symbol(&format!("{digits}_{base}"))),
        Some(Value::Expr(Expr::number(digits.clone()))),
    ))
}

fn without_units(value: &Value) -> Option<Value> {
    let all = |items: &[Value]| {
        items
            .iter()
            .map(without_units)
            .collect::<Option<Vec<_>>>()
            .filter(|items| !items.is_empty())
    };
    match value {
        Value::Quantity(amount, _) => Some(Value::Expr(amount.clone())),
        Value::Set(items) => all(items).map(Value::Set),
        Value::Bracketed(open, items, close) => {
            all(items).map(|items| Value::Bracketed(*open, items, *close))
        }
        _ => None,
    }
}

/// Makes one value of a bare list, and drops the variable's name if there is just one.
fn combine(mut items: Vec<Value>, has_or: bool) -> Value {
    let mut names = items.iter().filter_map(|item| {
        if let Value::Named(name, _) = item {
            Some(name)
        } else {
            None
        }
    });
    let first = names.next();
    if first.is_some() && names.all(|name| Some(name) == first) {
        items = items
            .into_iter()
            .map(|item| {
                if let Value::Named(_, value) = item {
                    *value
                } else {
                    item
                }
            })
            .collect();
    }
    let is_range = |item: &Value| {
        matches!(item, Value::Bracketed(open, ends, close)
        if ends.len() == 2 && ((*open, *close) != (b'(', b')') || ends.iter().any(|end| matches!(end, Value::Infinity(_)))))
    };
    let mixes_names = items
        .iter()
        .any(|item| matches!(item, Value::Named(..) | Value::Relation(..)));
    // With more items than variables, as in "x=1, y=2 or x=2, y=1", their order says which belong
    // together.
    let mut names: Vec<_> = items
        .iter()
        .map(|item| {
            if let Value::Named(name, _) = item {
                Some(name)
            } else {
                None
            }
        })
        .collect();
    names.sort();
    if mixes_names
        && names.windows(2).any(|pair| {
            pair[0] == pair[1] && pair[1].is_some() || pair[0].is_none() && pair[1].is_some()
        })
    {
        return Value::Bracketed(b' ', items, if has_or { b'|' } else { b' ' });
    }
    items.sort();
    match items.len() {
        1 => items.remove(0),
        _ if has_or && (mixes_names || items.iter().all(is_range)) => Value::Union(items),
        _ => Value::Set(items),
    }
}

impl Parser<'_> {
    /// Items between commas, with each `\pm` taken both ways, and whether an "or" stood between
    /// any.
    fn items(&mut self) -> Option<(Vec<Value>, bool)> {
        let mut items = Vec::new();
        let mut has_or = false;
        let outer = (self.plus_minus, self.lower_sign);
        loop {
            let start = self.at;
            self.plus_minus = 0;
            self.lower_sign = false;
            items.push(self.relation()?);
            match self.plus_minus {
                0 if !self.tokens[start..self.at].contains(&Token::Command("mp")) => {}
                1 => {
                    self.at = start;
                    self.lower_sign = true;
                    items.push(self.relation()?);
                }
                // Two signs may be linked or free.
                _ => return None,
            }
            let or = self.command("or");
            has_or |= or;
            if !(or || self.mark(b',') || self.mark(b';')) {
                (self.plus_minus, self.lower_sign) = outer;
                return Some((items, has_or));
            }
        }
    }

    /// The comparison at the cursor, as `=`, `<` or `l`, and whether it points the other way.
    fn comparison(&mut self) -> Option<(u8, bool)> {
        let found = match self.peek()? {
            Token::Mark(mark @ (b'=' | b'<')) => (*mark, false),
            Token::Mark(b'>') => (b'<', true),
            Token::Command("le") => (b'l', false),
            Token::Command("ge") => (b'l', true),
            _ => return None,
        };
        self.at += 1;
        Some(found)
    }

    fn relation(&mut self) -> Option<Value> {
        let left = self.union()?;
        if self.command("in") {
            return Some(Value::Named(variable(&left)?, self.union()?.into()));
        }
        let Some((kind, reversed)) = self.comparison() else {
            return Some(left);
        };
        let right = self.union()?;
        let open = |kind| if kind == b'<' { b'(' } else { b'[' };
        let close = |kind| if kind == b'<' { b')' } else { b']' };
        let range = |name, low_kind, ends: [Value; 2], high_kind| {
            Some(Value::Named(
                name,
                Value::Bracketed(open(low_kind), ends.into(), close(high_kind)).into(),
            ))
        };
        if let Some((second, also_reversed)) = self.comparison() {
            let last = self.union()?;
            return match (kind, second) {
                (b'=', b'=') if right == last => self.equation(left, last),
                _ if kind == b'=' || second == b'=' || reversed != also_reversed => None,
                _ if reversed => range(variable(&right)?, second, [last, left], kind),
                _ => range(variable(&right)?, kind, [left, last], second),
            };
        }
        let (low, high) = if reversed {
            (right, left)
        } else {
            (left, right)
        };
        match (variable(&low), variable(&high)) {
            _ if kind == b'=' => self.equation(low, high),
            (Some(name), _) if is_constant(&high) => {
                range(name, b'<', [Value::Infinity(true), high], kind)
            }
            (_, Some(name)) if is_constant(&low) => {
                range(name, kind, [low, Value::Infinity(false)], b'<')
            }
            _ => self.against_zero(kind, low, high),
        }
    }

    fn equation(&mut self, left: Value, right: Value) -> Option<Value> {
        match (variable(&left), variable(&right), &left) {
            (Some(name), ..)
                if is_constant(&right)
                    || name.atoms().all(|atom| matches!(atom, Atom::Call(_))) =>
            {
                Some(Value::Named(name, right.into()))
            }
            (_, Some(name), _) if is_constant(&left) => Some(Value::Named(name, left.into())),
            // `(x, y) = (1, 2)`. With the names in another order it would not be the bare tuple.
            (.., Value::Bracketed(_, names, _))
                if names.iter().all(|name| variable(name).is_some()) && names.is_sorted() =>
            {
                Some(right)
            }
            _ => self.against_zero(b'=', left, right),
        }
    }

    fn against_zero(&mut self, kind: u8, left: Value, right: Value) -> Option<Value> {
        let (Value::Expr(left), Value::Expr(right)) = (left, right) else {
            return None;
        };
        let difference = left
            .add(right.negate(), &mut self.budget)
            .filter(|difference| !difference.is_constant())?;
        let lead = difference.top.0.first()?.1.clone();
        let divisor = if kind != b'=' && lead < RBig::ZERO {
            -lead
        } else {
            lead
        };
        Some(Value::Relation(
            kind,
            difference.div(Expr::number(divisor), &mut self.budget)?,
        ))
    }

    fn union(&mut self) -> Option<Value> {
        let first = self.nested(Self::element)?;
        if self.peek() != Some(&Token::Command("cup")) {
            return Some(first);
        }
        let mut parts = vec![first];
        while self.command("cup") {
            parts.push(self.nested(Self::element)?);
        }
        parts.sort();
        parts.dedup();
        Some(Value::Union(parts))
    }

    fn element(&mut self) -> Option<Value> {
        use Token::{Begin, Command, Mark};
        let (value, len) = match &self.tokens[self.at..] {
            [Command("infty"), ..] => (Value::Infinity(false), 1),
            [Mark(sign @ (b'+' | b'-')), Command("infty"), ..] => {
                (Value::Infinity(*sign == b'-'), 2)
            }
            [Command("emptyset"), ..] => (Value::Set(Vec::new()), 1),
            [Command("{"), Command("}"), ..] | [Mark(b'{'), Mark(b'}'), ..] => {
                (Value::Set(Vec::new()), 2)
            }
            [Command("reals"), ..] => (
                Value::Bracketed(
                    b'(',
                    vec![Value::Infinity(true), Value::Infinity(false)],
                    b')',
                ),
                1,
            ),
            [Command("{"), ..] => return self.set(&Command("}")),
            [Mark(b'{'), ..] if self.holds_a_comma() => return self.set(&Mark(b'}')),
            [Begin(_), ..] => return self.matrix(),
            [Mark(b'(' | b'['), Begin(_), ..] => {
                self.at += 1;
                return self.matrix().filter(|_| self.mark(b')') || self.mark(b']'));
            }
            [Mark(open @ (b'(' | b'[')), ..] if self.holds_a_comma() => {
                return self.bracketed(*open);
            }
            _ => return self.quantity(),
        };
        self.at += len;
        Some(value)
    }

    /// Whether the bracket at the cursor has a comma directly inside it.
    fn holds_a_comma(&self) -> bool {
        let mut depth = 0;
        let decisive = self.tokens[self.at..].iter().find(|token| {
            match token {
                Token::Mark(b'(' | b'[' | b'{') | Token::Command("{") => depth += 1,
                Token::Mark(b')' | b']' | b'}') | Token::Command("}") => depth -= 1,
                _ => {}
            }
            depth == 0 || depth == 1 && **token == Token::Mark(b',')
        });
        decisive == Some(&Token::Mark(b','))
    }

    fn set(&mut self, close: &Token<'_>) -> Option<Value> {
        self.at += 1;
        let (mut items, _) = self.items().filter(|_| self.peek() == Some(close))?;
        self.at += 1;
        items.sort();
        items.dedup();
        Some(Value::Set(items))
    }

    fn bracketed(&mut self, open: u8) -> Option<Value> {
        self.at += 1;
        let mut items = vec![self.union()?];
        while self.mark(b',') {
            items.push(self.union()?);
        }
        let close = [b')', b']'].into_iter().find(|&close| self.mark(close))?;
        Some(Value::Bracketed(open, items, close))
    }

    /// Not `vmatrix`, which is a determinant.
    fn matrix(&mut self) -> Option<Value> {
        matches!(
            self.peek()?,
            Token::Begin("matrix" | "pmatrix" | "bmatrix" | "smallmatrix")
        )
        .then_some(())?;
        self.at += 1;
        let mut rows = Vec::new();
        while !self.command("end") {
            let mut row = vec![Value::Expr(self.sum()?)];
            while self.mark(b'&') {
                row.push(Value::Expr(self.sum()?));
            }
            rows.push(row);
            (self.command("\\") || self.peek()? == &Token::Command("end")).then_some(())?;
        }
        Some(Value::Matrix(rows))
    }

    fn quantity(&mut self) -> Option<Value> {
        let minus = usize::from(self.peek() == Some(&Token::Mark(b'-')));
        let (mut amount, prefix) = match self.tokens.get(self.at + minus) {
            Some(&Token::Command(currency @ ("dollar" | "euro" | "pounds" | "yen"))) => {
                self.at += minus + 1;
                let amount = self.sum()?;
                (if minus == 1 { amount.negate() } else { amount }, currency)
            }
            _ => {
                let start = self.at;
                let amount = self.sum()?;
                // In `10+5%` the sign may belong to the 5 alone.
                let is_sum = self.tokens[start + 1..self.at]
                    .iter()
                    .any(|token| matches!(token, Token::Mark(b'+' | b'-')));
                if self.mark(b'%') {
                    return amount
                        .div(Expr::number(100), &mut self.budget)
                        .filter(|_| !is_sum)
                        .map(Value::Expr);
                }
                let in_degrees =
                    |(monomial, _): &(Vec<(Atom, u32)>, _)| monomial.contains(&(DEGREE, 1));
                match amount.top.0.iter().all(in_degrees)
                    && self.tokens[start..self.at].contains(&Token::Command("degree"))
                {
                    true => (amount.div(Expr::atom(DEGREE), &mut self.budget)?, "degree"),
                    false => (amount, ""),
                }
            }
        };
        while let Some(Token::Word(word)) = self.peek()
            && let Some(scale) = scale(word.letters)
        {
            self.at += 1;
            amount = amount.mul(Expr::number(scale), &mut self.budget)?;
        }
        let unit = match (prefix, self.unit()?) {
            ("", unit) if unit.is_empty() => return Some(Value::Expr(amount)),
            ("", unit) => unit,
            (prefix, unit) if unit.is_empty() || unit == prefix => prefix.into(),
            (prefix, unit) => format!("{prefix} {unit}"),
        };
        Some(Value::Quantity(amount, unit))
    }
}

/// `x`, `x_1` or `f(x)`, alone.
fn variable(value: &Value) -> Option<Expr> {
    let Value::Expr(expr) = value else {
        return None;
    };
    let atom = expr.atoms().next()?;
    let names_something = matches!(atom, Atom::Symbol(_))
        || matches!(atom, Atom::Call(call) if call.0 == "apply" || call.0 == "index");
    (names_something && *expr == Poly::atom(atom.clone(), 1).into()).then(|| expr.clone())
}

fn is_constant(value: &Value) -> bool {
    !matches!(value, Value::Expr(expr) if !expr.is_constant())
}
