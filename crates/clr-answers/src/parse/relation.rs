//! The grammar of equations and inequalities. One that bounds a single variable becomes an
//! interval.

use dashu_ratio::RBig;

use super::cursor::Parser;
use crate::{
    expr::Expr,
    lexer::Token,
    poly::Atom,
    value::{Bracket, Comparison, Sign, Value},
};

/// Whether the smaller side is written first.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Rising,
    Falling,
}

/// One end of a range, and how the variable compares with it.
type End = (Value, Comparison);

fn range(name: Expr, (low, at_low): End, (high, at_high): End) -> Value {
    let bracket = |comparison| {
        if comparison == Comparison::Below {
            Bracket::Round
        } else {
            Bracket::Square
        }
    };
    let interval = Value::Bracketed(bracket(at_low), vec![low, high], bracket(at_high));
    Value::Named(name, interval.into())
}

fn unbounded(sign: Sign) -> End {
    (Value::Infinity(sign), Comparison::Below)
}

impl Parser<'_> {
    /// Moves past a comparison, if one comes next.
    fn comparison(&mut self) -> Option<(Comparison, Direction)> {
        let found = match self.peek()? {
            Token::Mark(b'=') => (Comparison::Equal, Direction::Rising),
            Token::Mark(b'<') => (Comparison::Below, Direction::Rising),
            Token::Mark(b'>') => (Comparison::Below, Direction::Falling),
            Token::Command("ne") => (Comparison::Unequal, Direction::Rising),
            Token::Command("le") => (Comparison::AtMost, Direction::Rising),
            Token::Command("ge") => (Comparison::AtMost, Direction::Falling),
            _ => return None,
        };
        self.at += 1;
        Some(found)
    }

    /// A value alone, or two or three that are compared.
    pub(super) fn relation(&mut self) -> Option<Value> {
        let left = self.union()?;
        if self.command("in") {
            return Some(Value::Named(left.as_variable()?, self.union()?.into()));
        }
        let Some((first, direction)) = self.comparison() else {
            return Some(left);
        };
        let middle = self.union()?;
        if first == Comparison::Equal {
            self.skip_restatements(&middle)?;
        }
        let Some((second, second_direction)) = self.comparison() else {
            return match (first, direction) {
                (Comparison::Equal, _) => self.equation(left, middle),
                (Comparison::Unequal, _) => self.against_zero(left, first, middle),
                (_, Direction::Rising) => self.inequality(left, first, middle),
                (_, Direction::Falling) => self.inequality(middle, first, left),
            };
        };
        let right = self.union()?;
        match (first, second, direction) {
            _ if !first.orders() || !second.orders() => None,
            _ if direction != second_direction => None,
            (.., Direction::Rising) => {
                Some(range(middle.as_variable()?, (left, first), (right, second)))
            }
            (.., Direction::Falling) => {
                Some(range(middle.as_variable()?, (right, second), (left, first)))
            }
        }
    }

    /// Moves past each `= value` that only says `value` again in other terms.
    fn skip_restatements(&mut self, value: &Value) -> Option<()> {
        while self.mark(b'=') {
            if self.union()? != *value {
                return None;
            }
        }
        Some(())
    }

    fn inequality(&mut self, low: Value, comparison: Comparison, high: Value) -> Option<Value> {
        match (low.as_variable(), high.as_variable()) {
            (Some(name), _) if high.is_constant() => {
                Some(range(name, unbounded(Sign::Minus), (high, comparison)))
            }
            (_, Some(name)) if low.is_constant() => {
                Some(range(name, (low, comparison), unbounded(Sign::Plus)))
            }
            _ => self.against_zero(low, comparison, high),
        }
    }

    fn equation(&mut self, left: Value, right: Value) -> Option<Value> {
        let is_a_function = |name: &Expr| name.atoms().all(|atom| matches!(atom, Atom::Call(_)));
        // `(x, y) = (1, 2)`. With the names in another order it would not be the bare tuple.
        let are_coordinates = |names: &[Value]| {
            names.is_sorted() && names.iter().all(|name| name.as_variable().is_some())
        };
        match (left.as_variable(), right.as_variable(), &left) {
            // Working, as in `6/8 = 3/4`.
            _ if left == right && left.is_constant() => Some(right),
            (Some(name), ..) if right.is_constant() || is_a_function(&name) => {
                Some(Value::Named(name, right.into()))
            }
            (_, Some(name), _) if left.is_constant() => Some(Value::Named(name, left.into())),
            (.., Value::Bracketed(_, names, _)) if are_coordinates(names) => Some(right),
            _ => self.against_zero(left, Comparison::Equal, right),
        }
    }

    /// Moves everything to the left, and scales it so that it leads with 1, or in an inequality
    /// perhaps with -1.
    fn against_zero(&mut self, left: Value, comparison: Comparison, right: Value) -> Option<Value> {
        let (Value::Expr(left), Value::Expr(right)) = (left, right) else {
            return None;
        };
        let difference = left.add(right.negate(), &mut self.budget)?;
        if difference.is_constant() {
            return None;
        }
        let lead = difference.top.lead()?.clone();
        let divisor = if comparison.orders() && lead < RBig::ZERO {
            -lead
        } else {
            lead
        };
        let scaled = difference.div(Expr::number(divisor), &mut self.budget)?;
        Some(Value::Relation(comparison, scaled))
    }
}
