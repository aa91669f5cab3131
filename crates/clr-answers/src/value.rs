//! The canonical form of a whole answer.

use crate::{
    expr::Expr,
    poly::{Atom, Function},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sign {
    Plus,
    Minus,
}

impl Sign {
    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Plus => Self::Minus,
            Self::Minus => Self::Plus,
        }
    }

    pub(crate) fn applied_to(self, expr: Expr) -> Expr {
        match self {
            Self::Plus => expr,
            Self::Minus => expr.negate(),
        }
    }
}

/// At the end of an interval, round leaves that end out and square takes it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bracket {
    Round,
    Square,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Comparison {
    Equal,
    Below,
    AtMost,
    Unequal,
}

impl Comparison {
    /// Whether it says which side is the smaller.
    pub(crate) fn orders(self) -> bool {
        matches!(self, Self::Below | Self::AtMost)
    }
}

/// What stands between the items of a bare list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Joint {
    /// Only commas or "and".
    And,
    /// At least one "or".
    Or,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Expr(Expr),
    /// An amount and its unit.
    Quantity(Expr, String),
    Infinity(Sign),
    /// A tuple or an interval.
    Bracketed(Bracket, Vec<Value>, Bracket),
    /// A bare list whose order matters.
    Sequence(Vec<Value>, Joint),
    /// Sorted. A bare list keeps its repeats.
    Set(Vec<Value>),
    /// Sorted.
    Union(Vec<Value>),
    Matrix(Vec<Vec<Value>>),
    /// A variable and its value or range, kept only beside other variables.
    Named(Expr, Box<Value>),
    /// How an expression compares with 0.
    Relation(Comparison, Expr),
    /// A JSON value, a time, a date or a code of digits, in its one spelling.
    Spelled(String),
    /// What could not be parsed, in a normal spelling.
    Text(String),
}

/// What an answer says beyond its value, and another may leave open.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Detail {
    /// The variable that has the value.
    Name(Expr),
    /// For each item of a list with only commas, its place among the sorted items.
    Order(Vec<usize>),
}

impl Detail {
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self != other
    }
}

impl Value {
    /// The expression, if it is `x`, `x_1` or `f(x)` and nothing more.
    pub(crate) fn as_variable(&self) -> Option<Expr> {
        let Self::Expr(expr) = self else { return None };
        let atom = expr.atoms().next()?;
        let names_something = match atom {
            Atom::Symbol(_) => true,
            Atom::Call(call) => matches!(call.function, Function::Apply | Function::Index),
            Atom::Constant(_) | Atom::Root(_) => false,
        };
        (names_something && *expr == Expr::atom(atom.clone())).then(|| expr.clone())
    }

    /// Whether it is anything but an expression with a variable in it.
    pub(crate) fn is_constant(&self) -> bool {
        !matches!(self, Self::Expr(expr) if !expr.is_constant())
    }

    /// Whether it says what something is without a variable that is still to be found.
    pub(crate) fn is_known(&self) -> bool {
        match self {
            Self::Expr(amount) | Self::Quantity(amount, _) => amount.is_constant(),
            Self::Named(_, value) => value.is_known(),
            Self::Bracketed(_, items, _) | Self::Set(items) => items.iter().all(Self::is_known),
            _ => false,
        }
    }

    /// The variable that it gives a value to.
    pub(crate) fn name(&self) -> Option<&Expr> {
        match self {
            Self::Named(name, _) => Some(name),
            _ => None,
        }
    }

    /// Whether it can only be an interval. `(1, 2)` may also be a point.
    pub(crate) fn is_surely_an_interval(&self) -> bool {
        let Self::Bracketed(open, ends, close) = self else {
            return false;
        };
        let is_unbounded = ends.iter().any(|end| matches!(end, Self::Infinity(_)));
        ends.len() == 2 && (is_unbounded || [open, close].contains(&&Bracket::Square))
    }

    /// The same without units, if every part of it has one.
    pub(crate) fn without_units(&self) -> Option<Self> {
        let each = |items: &[Self]| {
            let bare: Vec<Self> = items
                .iter()
                .map(Self::without_units)
                .collect::<Option<_>>()?;
            (!bare.is_empty()).then_some(bare)
        };
        match self {
            Self::Quantity(amount, _) => Some(Self::Expr(amount.clone())),
            Self::Set(items) => Some(Self::Set(each(items)?)),
            Self::Bracketed(open, items, close) => {
                Some(Self::Bracketed(*open, each(items)?, *close))
            }
            _ => None,
        }
    }
}
