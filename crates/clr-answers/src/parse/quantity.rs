//! The grammar of an amount with its currency, percent sign, degrees, scale or unit.

use super::cursor::Parser;
use crate::{
    expr::Expr,
    lexer::{Token, Word},
    poly::{Atom, Constant},
    units::{CURRENCIES, scale, spelling},
    value::{Sign, Value},
};

const DEGREE: Atom = Atom::Constant(Constant::Degree);

impl<'a> Parser<'a> {
    pub(super) fn quantity(&mut self) -> Option<Value> {
        if let Some((sign, currency)) = self.currency() {
            let amount = sign.applied_to(self.sum()?);
            return self.with_unit(amount, Some(currency));
        }
        let start = self.at;
        let amount = self.sum()?;
        let written = &self.tokens[start..self.at];
        if self.mark(b'%') {
            // In `10+5%` the sign may belong to the 5 alone.
            if written[1..]
                .iter()
                .any(|token| matches!(token, Token::Mark(b'+' | b'-')))
            {
                return None;
            }
            return amount
                .div(Expr::number(100), &mut self.budget)
                .map(Value::Expr);
        }
        let is_all_degrees = amount
            .top
            .0
            .iter()
            .all(|(monomial, _)| monomial.contains(&(DEGREE, 1)));
        if is_all_degrees && written.contains(&Token::Command("degree")) {
            let amount = amount.div(Expr::atom(DEGREE), &mut self.budget)?;
            return self.with_unit(amount, Some("degree"));
        }
        self.with_unit(amount, None)
    }

    /// Moves past a currency's sign and any minus before it.
    fn currency(&mut self) -> Option<(Sign, &'a str)> {
        let (sign, name, tokens_used) = match *self.rest() {
            [Token::Command(name), ..] => (Sign::Plus, name, 1),
            [Token::Mark(b'-'), Token::Command(name), ..] => (Sign::Minus, name, 2),
            _ => return None,
        };
        if !CURRENCIES.contains(&name) {
            return None;
        }
        self.at += tokens_used;
        Some((sign, name))
    }

    /// Reads what follows `amount`. `so_far` is the part of its unit that came with it.
    fn with_unit(&mut self, mut amount: Expr, so_far: Option<&str>) -> Option<Value> {
        while let Some(Token::Word(word)) = self.peek()
            && let Some(scale) = scale(word.letters)
        {
            self.at += 1;
            amount = amount.mul(Expr::number(scale), &mut self.budget)?;
        }
        let unit = match (so_far, self.unit()?) {
            (None, unit) if unit.is_empty() => return Some(Value::Expr(amount)),
            (None, unit) => unit,
            (Some(first), unit) if unit.is_empty() || unit == first => first.into(),
            (Some(first), unit) => format!("{first} {unit}"),
        };
        Some(Value::Quantity(amount, unit))
    }

    /// The unit at the cursor, which may be empty.
    fn unit(&mut self) -> Option<String> {
        let mut unit = String::new();
        // "square" comes before the word that it raises.
        let mut pending_power = None;
        while let Some(token) = self.peek() {
            let has_begun = !unit.is_empty();
            match *token {
                Token::Word(Word { letters, .. }) => match letters {
                    "per" => unit.push('/'),
                    "square" | "sq" => pending_power = Some("^2"),
                    "cubic" | "cu" => pending_power = Some("^3"),
                    "squared" if has_begun => unit += "^2",
                    "cubed" if has_begun => unit += "^3",
                    _ => {
                        if has_begun && !unit.ends_with('/') {
                            unit.push(' ');
                        }
                        unit += &spelling(letters)?;
                        unit.extend(pending_power.take());
                    }
                },
                Token::Command(name) if CURRENCIES.contains(&name) => unit += name,
                Token::Mark(b'/') if has_begun => unit.push('/'),
                Token::Mark(b'.' | b'*') if has_begun || pending_power.is_some() => {}
                Token::Mark(b'^') if has_begun => {
                    self.at += 1;
                    unit += &format!("^{}", self.exponent()?.as_number()?);
                    continue;
                }
                _ => break,
            }
            self.at += 1;
        }
        (pending_power.is_none() && !unit.ends_with('/')).then_some(unit)
    }
}
