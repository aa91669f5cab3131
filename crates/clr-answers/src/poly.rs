//! Polynomials with rational coefficients over symbols and roots.

use std::{cmp::Ordering, sync::Arc};

use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::{budget::Budget, expr::Expr};

/// Exponents of roots are in these parts of one, which every index up to 16 divides.
pub(crate) const WHOLE: u32 = 720_720;
/// Far above any real answer, and far enough below the end of `u32` that sums of exponents fit.
const MAX_DEGREE: u32 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Atom {
    /// A variable.
    Symbol(Arc<str>),
    Constant(Constant),
    Call(Arc<Call>),
    /// A prime, a number that was not factored, or -1, to a power between 0 and 1. So `i` is
    /// `Root(-1)` to a half.
    Root(IBig),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Constant {
    Degree,
    Pi,
}

/// A function that is not evaluated.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Call {
    pub(crate) function: Function,
    pub(crate) arguments: Vec<Expr>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Function {
    Abs,
    /// `f(x)`, with `f` as the first argument.
    Apply,
    Factorial,
    /// `a_n`.
    Index,
    Power,
    Root,
    /// `sin`, `log` and the like.
    Named(String),
}

/// Atoms in ascending order, with their exponents.
pub(crate) type Monomial = Vec<(Atom, u32)>;

/// Terms with coefficients other than 0, the leading one first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Poly(pub(crate) Vec<(Monomial, RBig)>);

/// Lexicographic order, which multiplication by a symbol preserves, as division needs.
fn leading_first(a: &Monomial, b: &Monomial) -> Ordering {
    for ((a_atom, a_exponent), (b_atom, b_exponent)) in a.iter().zip(b) {
        let order = a_atom.cmp(b_atom).then(b_exponent.cmp(a_exponent));
        if order.is_ne() {
            return order;
        }
    }
    b.len().cmp(&a.len())
}

pub(crate) fn exponent_of(monomial: &Monomial, atom: &Atom) -> u32 {
    monomial
        .iter()
        .find(|(own, _)| own == atom)
        .map_or(0, |&(_, exponent)| exponent)
}

impl Poly {
    pub(crate) fn number(value: RBig) -> Self {
        Self(if value.is_zero() {
            Vec::new()
        } else {
            vec![(Vec::new(), value)]
        })
    }

    pub(crate) fn atom(atom: Atom, exponent: u32) -> Self {
        Self(vec![(
            if exponent == 0 {
                Vec::new()
            } else {
                vec![(atom, exponent)]
            },
            RBig::ONE,
        )])
    }

    /// The coefficient of the leading term; `None` for 0.
    pub(crate) fn lead(&self) -> Option<&RBig> {
        self.0.first().map(|(_, coefficient)| coefficient)
    }

    pub(crate) fn as_number(&self) -> Option<RBig> {
        match &self.0[..] {
            [] => Some(RBig::ZERO),
            [(monomial, value)] if monomial.is_empty() => Some(value.clone()),
            _ => None,
        }
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = &(Atom, u32)> {
        self.0.iter().flat_map(|(monomial, _)| monomial)
    }

    /// The sum of `terms`, in any order.
    pub(crate) fn collect(mut terms: Vec<(Monomial, RBig)>, budget: &mut Budget) -> Option<Self> {
        budget.spend(terms.len())?;
        if matches!(&terms[..], [(_, only)] if !only.is_zero()) {
            return Some(Self(terms));
        }
        terms.sort_by(|a, b| leading_first(&a.0, &b.0));
        let mut merged: Vec<(Monomial, RBig)> = Vec::with_capacity(terms.len());
        for (monomial, value) in terms {
            match merged.last_mut() {
                Some(last) if last.0 == monomial => last.1 = budget.admit(&last.1 + value)?,
                _ => merged.push((monomial, value)),
            }
        }
        merged.retain(|(_, value)| !value.is_zero());
        Some(Self(merged))
    }

    pub(crate) fn add(mut self, other: Self, budget: &mut Budget) -> Option<Self> {
        self.0.extend(other.0);
        Self::collect(self.0, budget)
    }

    pub(crate) fn negate(self) -> Self {
        Self(
            self.0
                .into_iter()
                .map(|(monomial, value)| (monomial, -value))
                .collect(),
        )
    }

    /// `factor` must not be 0.
    pub(crate) fn scale(mut self, factor: &RBig, budget: &mut Budget) -> Option<Self> {
        for (_, value) in &mut self.0 {
            *value = budget.admit(times(value, factor))?;
        }
        Some(self)
    }

    pub(crate) fn mul(&self, other: &Self, budget: &mut Budget) -> Option<Self> {
        let mut terms = Vec::new();
        for (a, a_value) in &self.0 {
            for (b, b_value) in &other.0 {
                budget.spend(a.len() + b.len())?;
                let (monomial, whole_roots) = multiply(a, b)?;
                let mut value = times(a_value, b_value);
                if !whole_roots.is_one() {
                    value *= RBig::from(whole_roots);
                }
                terms.push((monomial, budget.admit(value)?));
            }
        }
        Self::collect(terms, budget)
    }
}

/// Most coefficients are 1, and a product of fractions takes two greatest common divisors.
fn times(a: &RBig, b: &RBig) -> RBig {
    match (a, b) {
        (one, other) | (other, one) if one.is_one() => other.clone(),
        _ => a * b,
    }
}

/// The product, and the number that comes out of it where roots multiply to a whole power.
fn multiply(a: &Monomial, b: &Monomial) -> Option<(Monomial, IBig)> {
    let mut product = a.clone();
    for (atom, exponent) in b {
        match product.binary_search_by(|(known, _)| known.cmp(atom)) {
            Ok(at) => product[at].1 += exponent,
            Err(at) => product.insert(at, (atom.clone(), *exponent)),
        }
    }
    let mut whole_roots = IBig::ONE;
    for (atom, exponent) in &mut product {
        match atom {
            Atom::Root(base) if *exponent >= WHOLE => {
                *exponent -= WHOLE;
                whole_roots *= &*base;
            }
            Atom::Root(_) => {}
            _ if *exponent > MAX_DEGREE => return None,
            _ => {}
        }
    }
    product.retain(|&(_, exponent)| exponent > 0);
    Some((product, whole_roots))
}
