//! Common factors of polynomials, by primitive remainder sequences. Divisors must be free of roots.

use std::collections::BTreeMap;

use dashu_ratio::RBig;

use crate::{
    budget::Budget,
    poly::{Atom, Monomial, Poly, exponent_of},
};

/// Recursion goes one level deeper for each atom.
const MAX_ATOMS: usize = 24;

/// `dividend / divisor`, if that leaves no remainder.
pub(crate) fn divide(mut dividend: Poly, divisor: &Poly, budget: &mut Budget) -> Option<Poly> {
    let (lead, lead_value) = divisor.0.first()?;
    let mut quotient = Vec::new();
    while let Some((monomial, value)) = dividend.0.first() {
        if lead
            .iter()
            .any(|(atom, exponent)| exponent_of(monomial, atom) < *exponent)
        {
            return None;
        }
        let lowered = monomial
            .iter()
            .map(|(atom, exponent)| (atom.clone(), exponent - exponent_of(lead, atom)));
        let term = Poly(vec![(
            lowered.filter(|&(_, exponent)| exponent > 0).collect(),
            value / lead_value,
        )]);
        dividend = dividend.add(divisor.mul(&term, budget)?.negate(), budget)?;
        quotient.extend(term.0);
    }
    Poly::collect(quotient, budget)
}

pub(crate) fn gcd(a: &Poly, b: &Poly, budget: &mut Budget) -> Option<Poly> {
    let (([(only, _)], _) | (_, [(only, _)])) = (&a.0[..], &b.0[..]) else {
        return gcd_within(a, b, MAX_ATOMS, budget);
    };
    // The factors of one term are its atoms, so each counts as often as every term has it.
    budget.spend(only.len() * (a.0.len() + b.0.len()))?;
    let shared = only.iter().filter_map(|(atom, _)| {
        let exponents = (a.0.iter().chain(&b.0)).map(|(own, _)| exponent_of(own, atom));
        Some((atom.clone(), exponents.min().filter(|&least| least > 0)?))
    });
    Some(Poly(vec![(shared.collect(), RBig::ONE)]))
}

fn gcd_within(a: &Poly, b: &Poly, depth: usize, budget: &mut Budget) -> Option<Poly> {
    let depth = depth.checked_sub(1)?;
    if a.0.is_empty() || b.0.is_empty() {
        return Some(if a.0.is_empty() { b } else { a }.clone());
    }
    // Roots sort last, so they are split off before any two could be multiplied.
    let main = a.atoms().chain(b.atoms()).map(|(atom, _)| atom).max();
    let Some(main) = main.filter(|_| a.as_number().is_none() && b.as_number().is_none()) else {
        return Some(Poly::number(RBig::ONE));
    };
    let (a_content, mut a) = split(a, main, depth, budget)?;
    let (b_content, mut b) = split(b, main, depth, budget)?;
    let content = gcd_within(&a_content, &b_content, depth, budget)?;
    while !b.0.is_empty() {
        let (b_degree, b_lead) = by_degree(&b, main, budget)?.pop_last()?;
        if b_degree == 0 || a.as_number().is_some() {
            return Some(content);
        }
        while let Some((degree, lead)) = by_degree(&a, main, budget)?
            .pop_last()
            .filter(|lead| lead.0 >= b_degree)
        {
            let cancelling = b
                .mul(&lead, budget)?
                .mul(&Poly::atom(main.clone(), degree - b_degree), budget)?;
            a = a.mul(&b_lead, budget)?.add(cancelling.negate(), budget)?;
        }
        let remainder = if a.0.is_empty() {
            a
        } else {
            split(&a, main, depth, budget)?.1
        };
        a = b;
        b = remainder;
    }
    a.mul(&content, budget)
}

/// The coefficient of each power of `main`.
fn by_degree(poly: &Poly, main: &Atom, budget: &mut Budget) -> Option<BTreeMap<u32, Poly>> {
    let mut groups: BTreeMap<u32, Vec<(Monomial, RBig)>> = BTreeMap::new();
    for (monomial, value) in &poly.0 {
        budget.spend(monomial.len())?;
        let rest = monomial
            .iter()
            .filter(|(atom, _)| atom != main)
            .cloned()
            .collect();
        groups
            .entry(exponent_of(monomial, main))
            .or_default()
            .push((rest, value.clone()));
    }
    groups
        .into_iter()
        .map(|(degree, terms)| Some((degree, Poly::collect(terms, budget)?)))
        .collect()
}

/// The factor that does not involve `main`, and the rest with a leading coefficient of 1.
fn split(poly: &Poly, main: &Atom, depth: usize, budget: &mut Budget) -> Option<(Poly, Poly)> {
    let mut content = Poly::default();
    for coefficient in by_degree(poly, main, budget)?.values() {
        content = gcd_within(&content, coefficient, depth, budget)?;
    }
    let rest = divide(poly.clone(), &content, budget)?;
    let inverse = RBig::ONE / rest.lead()?;
    Some((content, rest.scale(&inverse, budget)?))
}
