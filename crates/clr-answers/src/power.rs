//! Powers, roots and factorials.

use dashu_int::{
    IBig, UBig,
    ops::{BitTest, UnsignedAbs},
};
use dashu_ratio::RBig;

use crate::{
    budget::{Budget, MAX_BITS, bits},
    expr::Expr,
    poly::{Atom, Function, Poly, WHOLE},
};

/// Radicands below the square of this are factored in full.
const LARGEST_TRIAL_DIVISOR: u32 = 2000;
/// Dividing this many bits by a small number costs about one step.
const BITS_PER_DIVISION_STEP: usize = 1024;
/// Its factorial has 30,000 bits, just within [`MAX_BITS`].
const LARGEST_FACTORIAL: u32 = 3000;

pub(crate) fn power(base: Expr, exponent: Expr, budget: &mut Budget) -> Option<Expr> {
    match (base.as_number(), exponent.as_number()) {
        (_, Some(exponent)) if exponent.is_int() => whole_power(base, exponent.numerator(), budget),
        (_, Some(exponent)) => {
            let root = root(base, u32::try_from(exponent.denominator()).ok()?, budget)?;
            whole_power(root, exponent.numerator(), budget)
        }
        (Some(base), None) if base > RBig::ZERO && exponent.bottom.is_none() => {
            exponential(&base, &exponent.top, budget)
        }
        _ => Expr::call(Function::Power, vec![base, exponent], budget),
    }
}

fn whole_power(base: Expr, exponent: &IBig, budget: &mut Budget) -> Option<Expr> {
    let times = usize::try_from(exponent.unsigned_abs()).ok()?;
    let result = match base.as_number() {
        Some(base) if base.is_zero() && times == 0 => return None,
        Some(base) if (bits(&base) - 1).saturating_mul(times) > 2 * MAX_BITS => return None,
        Some(base) => Expr::number(budget.admit(base.pow(times.try_into().ok()?))?),
        None => by_squaring(&base, times, budget)?,
    };
    if *exponent < IBig::ZERO {
        Expr::number(1).div(result, budget)
    } else {
        Some(result)
    }
}

fn by_squaring(base: &Expr, times: usize, budget: &mut Budget) -> Option<Expr> {
    let mut result = Expr::number(1);
    for bit in (0..usize::BITS - times.leading_zeros()).rev() {
        result = result.clone().mul(result, budget)?;
        if times >> bit & 1 == 1 {
            result = result.mul(base.clone(), budget)?;
        }
    }
    Some(result)
}

/// The principal root, and for an odd index the real one.
pub(crate) fn root(radicand: Expr, index: u32, budget: &mut Budget) -> Option<Expr> {
    if index == 0 || !WHOLE.is_multiple_of(index) {
        return None;
    }
    let Some(lead) = radicand.top.lead() else {
        return Some(radicand);
    };
    // A positive factor comes out of any root.
    let size = if *lead < RBig::ZERO {
        -lead
    } else {
        lead.clone()
    };
    let rest = radicand.div(Expr::number(size.clone()), budget)?;
    let mut result = match rest.as_number() {
        Some(sign) if sign.is_one() || index % 2 == 1 => rest,
        Some(_) if index == 2 => Expr::imaginary_unit(),
        _ => Expr::call(Function::Root, vec![rest, Expr::number(index)], budget)?,
    };
    for (base, multiplicity) in factors(&size, budget)? {
        let whole = multiplicity.div_euclid(index.into());
        let part = multiplicity.rem_euclid(index.into()) as u32;
        let outside = whole_power(Expr::number(base.clone()), &whole.into(), budget)?;
        let inside = Poly::atom(Atom::Root(base.into()), part * (WHOLE / index));
        result = result.mul(outside, budget)?.mul(inside.into(), budget)?;
    }
    Some(result)
}

/// Splits `base^(a + bn)` by primes and by terms, so that `4^(n-1)` and `2^(2n) / 4` agree.
fn exponential(base: &RBig, exponent: &Poly, budget: &mut Budget) -> Option<Expr> {
    let mut result = Expr::number(1);
    for (prime, multiplicity) in factors(base, budget)? {
        for (monomial, value) in &exponent.0 {
            let prime = Expr::number(prime.clone());
            let value = value * RBig::from(multiplicity);
            let factor = if monomial.is_empty() {
                power(prime, Expr::number(value), budget)?
            } else {
                let step = Poly(vec![(
                    monomial.clone(),
                    RBig::from_parts(IBig::ONE, value.denominator().clone()),
                )]);
                whole_power(
                    Expr::call(Function::Power, vec![prime, step.into()], budget)?,
                    value.numerator(),
                    budget,
                )?
            };
            result = result.mul(factor, budget)?;
        }
    }
    Some(result)
}

/// Small primes and what is left over, with multiplicities that are negative for the denominator.
fn factors(positive: &RBig, budget: &mut Budget) -> Option<Vec<(UBig, i64)>> {
    let mut found = whole_factors(positive.numerator().unsigned_abs(), budget)?;
    let below = whole_factors(positive.denominator().clone(), budget)?;
    found.extend(below.into_iter().map(|(base, count)| (base, -count)));
    Some(found)
}

fn whole_factors(mut rest: UBig, budget: &mut Budget) -> Option<Vec<(UBig, i64)>> {
    let mut found = Vec::new();
    for divisor in std::iter::once(2).chain((3..LARGEST_TRIAL_DIVISOR).step_by(2)) {
        if UBig::from(divisor * divisor) > rest {
            break;
        }
        let mut count = 0;
        loop {
            budget.spend(1 + rest.bit_len() / BITS_PER_DIVISION_STEP)?;
            if &rest % divisor != 0 {
                break;
            }
            rest /= divisor;
            count += 1;
        }
        if count > 0 {
            found.push((divisor.into(), count));
        }
    }
    if !rest.is_one() {
        // What is left has no small factor, but may still be a cube or a square.
        let mut roots = [3, 2]
            .into_iter()
            .map(|index| (rest.nth_root(index), index));
        let exact = roots.find(|(root, index)| root.pow(*index) == rest);
        found.push(exact.map_or((rest, 1), |(root, index)| (root, index as i64)));
    }
    Some(found)
}

pub(crate) fn factorial(argument: Expr, budget: &mut Budget) -> Option<Expr> {
    let Some(number) = argument.as_number() else {
        return Expr::call(Function::Factorial, vec![argument], budget);
    };
    let n = u32::try_from(number.numerator())
        .ok()
        .filter(|&n| number.is_int() && n <= LARGEST_FACTORIAL)?;
    budget.spend(n as usize)?;
    Some(Expr::number(
        budget.admit(
            (1..=n)
                .fold(UBig::ONE, |product, factor| product * factor)
                .into(),
        )?,
    ))
}
