//! Powers, roots and factorials.

use dashu_int::{
    IBig, UBig,
    ops::{BitTest, UnsignedAbs},
};
use dashu_ratio::RBig;

use crate::{
    budget::{Budget, MAX_BITS, bits},
    expr::Expr,
    poly::{Atom, Poly, WHOLE},
};

const LARGEST_TRIAL_DIVISOR: u32 = 2000;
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
        _ => Expr::call("power", vec![base, exponent], budget),
    }
}

fn whole_power(base: Expr, exponent: &IBig, budget: &mut Budget) -> Option<Expr> {
    let times = usize::try_from(exponent.unsigned_abs()).ok()?;
    let result = match base.as_number() {
        Some(base) if base.is_zero() && times == 0 => return None,
        Some(base) if (bits(&base) - 1).saturating_mul(times) > 2 * MAX_BITS => return None,
        Some(base) => Expr::number(budget.admit(base.pow(times.try_into().ok()?))?),
        None => (0..usize::BITS - times.leading_zeros()).rev().try_fold(
            Expr::number(1),
            |result, bit| {
                let square = result.clone().mul(result, budget)?;
                if times >> bit & 1 == 1 {
                    square.mul(base.clone(), budget)
                } else {
                    Some(square)
                }
            },
        )?,
    };
    if *exponent < IBig::ZERO {
        Expr::number(1).div(result, budget)
    } else {
        Some(result)
    }
}

/// The principal root, and for an odd index the real one.
pub(crate) fn root(radicand: Expr, index: u32, budget: &mut Budget) -> Option<Expr> {
    if index == 0 || !WHOLE.is_multiple_of(index) {
        return None;
    }
    let Some((_, lead)) = radicand.top.0.first() else {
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
        _ => Expr::call("root", vec![rest, Expr::number(index)], budget)?,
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
                    Expr::call("power", vec![prime, step.into()], budget)?,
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
    let mut found = Vec::new();
    for (mut rest, sign) in [
        (positive.numerator().unsigned_abs(), 1),
        (positive.denominator().clone(), -1),
    ] {
        for divisor in
            (2..LARGEST_TRIAL_DIVISOR).filter(|&divisor| divisor == 2 || divisor % 2 == 1)
        {
            if UBig::from(divisor * divisor) > rest {
                break;
            }
            let mut count = 0;
            while budget
                .spend(1 + rest.bit_len() / 1024)
                .map(|()| &rest % divisor)?
                == 0
            {
                rest /= divisor;
                count += sign;
            }
            found.extend((count != 0).then(|| (divisor.into(), count)));
        }
        let perfect = [3, 2]
            .into_iter()
            .map(|n| (rest.nth_root(n), n))
            .find(|(root, n)| root.pow(*n) == rest);
        let (base, count) = perfect.unwrap_or((rest, 1));
        found.extend((!base.is_one()).then_some((base, sign * count as i64)));
    }
    Some(found)
}

pub(crate) fn factorial(argument: Expr, budget: &mut Budget) -> Option<Expr> {
    let Some(number) = argument.as_number() else {
        return Expr::call("factorial", vec![argument], budget);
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
