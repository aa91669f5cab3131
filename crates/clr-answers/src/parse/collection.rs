//! The grammar of several values together: bare lists, unions, sets, tuples, intervals and
//! matrices.

use std::collections::HashSet;

use super::cursor::{Parser, PlusMinus};
use crate::{
    lexer::Token::{self, Begin, Command, Mark},
    value::{Bracket, Detail, Joint, Sign, Value},
};

/// Not `vmatrix`, which is a determinant.
const MATRICES: [&str; 4] = ["matrix", "pmatrix", "bmatrix", "smallmatrix"];

/// `x = 1, x = 2` says no more than `1, 2`.
fn without_sole_name(items: Vec<Value>) -> Vec<Value> {
    let names: HashSet<_> = items.iter().filter_map(Value::name).collect();
    if names.len() != 1 {
        return items;
    }
    let unnamed = |item| match item {
        Value::Named(_, value) => *value,
        other => other,
    };
    items.into_iter().map(unnamed).collect()
}

/// With more items than variables, as in `x=1, y=2 or x=2, y=1`, their order says which belong
/// together.
fn order_matters(items: &[Value]) -> bool {
    let names: HashSet<_> = items.iter().filter_map(Value::name).collect();
    !names.is_empty() && names.len() < items.len()
}

/// Names say which value is which, so with any the order says nothing more.
fn detail_of(items: &[Value], has_only_commas: bool) -> Option<Detail> {
    let mut names = items.iter().filter_map(Value::name);
    if let Some(first) = names.next() {
        return names
            .all(|name| name == first)
            .then(|| Detail::Name(first.clone()));
    }
    let are_conditions = items.iter().any(|item| matches!(item, Value::Relation(..)));
    (has_only_commas && items.len() > 1 && !are_conditions).then(|| {
        let mut sorted: Vec<&Value> = items.iter().collect();
        sorted.sort();
        Detail::Order(
            items
                .iter()
                .map(|item| sorted.partition_point(|other| *other < item))
                .collect(),
        )
    })
}

fn combine(items: Vec<Value>, joint: Joint) -> Value {
    let mut items = without_sole_name(items);
    if order_matters(&items) {
        return Value::Sequence(items, joint);
    }
    let has_conditions = items
        .iter()
        .any(|item| matches!(item, Value::Named(..) | Value::Relation(..)));
    let are_alternatives = has_conditions || items.iter().all(Value::is_surely_an_interval);
    items.sort();
    // "0.75 or 75%" is one value.
    if joint == Joint::Or {
        items.dedup();
    }
    match (items.len(), joint) {
        (1, _) => items.remove(0),
        (_, Joint::Or) if are_alternatives => Value::Union(items),
        _ => Value::Set(items),
    }
}

impl Parser<'_> {
    /// One value, or several without brackets around them.
    pub(super) fn bare_list(&mut self) -> Option<(Value, Option<Detail>)> {
        let (items, joint) = self.items()?;
        let frees_the_order =
            |token: &Token<'_>| matches!(token, Command("and" | "or" | "pm" | "mp"));
        let detail = detail_of(&items, !self.tokens.iter().any(frees_the_order));
        Some((combine(items, joint), detail))
    }

    /// Items between commas, with each `\pm` taken both ways.
    fn items(&mut self) -> Option<(Vec<Value>, Joint)> {
        let outer = self.plus_minus;
        let mut items = Vec::new();
        let mut joint = Joint::And;
        loop {
            self.item_with_each_sign(&mut items)?;
            if self.command("or") {
                joint = Joint::Or;
            } else if !self.mark(b',') && !self.mark(b';') && !self.command("and") {
                self.plus_minus = outer;
                return Some((items, joint));
            }
        }
    }

    fn item_with_each_sign(&mut self, items: &mut Vec<Value>) -> Option<()> {
        let start = self.at;
        self.plus_minus = PlusMinus::FIRST_PASS;
        items.push(self.relation()?);
        match self.plus_minus.seen {
            0 if !self.tokens[start..self.at].contains(&Command("mp")) => {}
            1 => {
                self.at = start;
                self.plus_minus.reads_as = Sign::Minus;
                items.push(self.relation()?);
            }
            // Two signs may be linked or free.
            _ => return None,
        }
        Some(())
    }

    pub(super) fn union(&mut self) -> Option<Value> {
        let first = self.nested(Self::element)?;
        if self.peek() != Some(&Command("cup")) {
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
        let (value, tokens_used) = match self.rest() {
            [Command("infty"), ..] => (Value::Infinity(Sign::Plus), 1),
            [Mark(b'+'), Command("infty"), ..] => (Value::Infinity(Sign::Plus), 2),
            [Mark(b'-'), Command("infty"), ..] => (Value::Infinity(Sign::Minus), 2),
            [Command("emptyset"), ..] => (Value::Set(Vec::new()), 1),
            [Command("{"), Command("}"), ..] | [Mark(b'{'), Mark(b'}'), ..] => {
                (Value::Set(Vec::new()), 2)
            }
            [Command("reals"), ..] => {
                let ends = [Sign::Minus, Sign::Plus].map(Value::Infinity);
                (
                    Value::Bracketed(Bracket::Round, ends.into(), Bracket::Round),
                    1,
                )
            }
            [Command("{"), ..] => return self.set(&Command("}")),
            [Mark(b'{'), ..] if self.holds_a_list() => return self.set(&Mark(b'}')),
            [Begin(_), ..] => return self.matrix(),
            [Mark(b'(' | b'['), Begin(_), ..] => {
                self.at += 1;
                let matrix = self.matrix()?;
                return self.closing_bracket().map(|_| matrix);
            }
            [Mark(b'('), ..] if self.holds_a_list() => return self.bracketed(Bracket::Round),
            [Mark(b'['), ..] if self.holds_a_list() => return self.bracketed(Bracket::Square),
            _ => return self.quantity(),
        };
        self.at += tokens_used;
        Some(value)
    }

    /// Whether the bracket at the cursor has a comma or a semicolon directly inside it.
    fn holds_a_list(&self) -> bool {
        let mut depth = 0;
        for token in self.rest() {
            match token {
                Mark(b'(' | b'[' | b'{') | Command("{") => depth += 1,
                Mark(b')' | b']' | b'}') | Command("}") if depth == 1 => return false,
                Mark(b')' | b']' | b'}') | Command("}") => depth -= 1,
                Mark(b',' | b';') | Command("and") if depth == 1 => return true,
                _ => {}
            }
        }
        false
    }

    fn set(&mut self, close: &Token<'_>) -> Option<Value> {
        self.at += 1;
        let (mut items, _) = self.items()?;
        items.sort();
        items.dedup();
        self.eat(close).then_some(Value::Set(items))
    }

    fn closing_bracket(&mut self) -> Option<Bracket> {
        if self.mark(b')') {
            return Some(Bracket::Round);
        }
        self.mark(b']').then_some(Bracket::Square)
    }

    fn bracketed(&mut self, open: Bracket) -> Option<Value> {
        self.at += 1;
        let mut items = vec![self.union()?];
        // Both together would be decimal commas or the rows of a matrix.
        let separator = if self.peek() == Some(&Mark(b';')) {
            b';'
        } else {
            b','
        };
        while self.mark(separator) {
            items.push(self.union()?);
        }
        Some(Value::Bracketed(open, items, self.closing_bracket()?))
    }

    fn matrix(&mut self) -> Option<Value> {
        if !MATRICES.iter().any(|name| self.eat(&Begin(name))) {
            return None;
        }
        let mut rows = Vec::new();
        while !self.command("end") {
            let mut row = vec![Value::Expr(self.sum()?)];
            while self.mark(b'&') {
                row.push(Value::Expr(self.sum()?));
            }
            rows.push(row);
            if !self.command("\\") && self.peek()? != &Command("end") {
                return None;
            }
        }
        Some(Value::Matrix(rows))
    }
}
