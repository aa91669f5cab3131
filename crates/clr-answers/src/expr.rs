//! Ratios of polynomials in lowest terms. Every step keeps the value, so equal forms are never a
//! false merge.

use std::sync::Arc;

use dashu_ratio::RBig;

use crate::{
    budget::Budget,
    gcd::{divide, gcd},
    poly::{Atom, Call, Constant, Function, Poly, WHOLE, exponent_of},
};

/// The steps paid for each atom inside a call, which may be compared and hashed many times. With
/// these, the budget allows a tree of about a thousand.
const ATOM_STEPS: usize = 20;
const CALL_STEPS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Expr {
    pub(crate) top: Poly,
    /// Not a number, and with a leading coefficient of 1.
    pub(crate) bottom: Option<Poly>,
}

impl From<Poly> for Expr {
    fn from(top: Poly) -> Self {
        Self { top, bottom: None }
    }
}

impl Expr {
    pub(crate) fn number(value: impl Into<RBig>) -> Self {
        Poly::number(value.into()).into()
    }

    pub(crate) fn atom(atom: Atom) -> Self {
        Poly::atom(atom, 1).into()
    }

    pub(crate) fn symbol(name: &str) -> Self {
        Self::atom(Atom::Symbol(name.into()))
    }

    pub(crate) fn imaginary_unit() -> Self {
        Poly::atom(Atom::Root((-1).into()), WHOLE / 2).into()
    }

    /// Calls share their arguments, so a small answer could hold a tree too large to compare. This
    /// pays for it.
    pub(crate) fn call(
        function: Function,
        arguments: Vec<Self>,
        budget: &mut Budget,
    ) -> Option<Self> {
        for argument in &arguments {
            argument.pay_for_size(budget)?;
        }
        Some(Self::atom(Atom::Call(Arc::new(Call {
            function,
            arguments,
        }))))
    }

    fn pay_for_size(&self, budget: &mut Budget) -> Option<()> {
        for atom in self.atoms() {
            let Atom::Call(call) = atom else {
                budget.spend(ATOM_STEPS)?;
                continue;
            };
            budget.spend(CALL_STEPS)?;
            for argument in &call.arguments {
                argument.pay_for_size(budget)?;
            }
        }
        Some(())
    }

    pub(crate) fn as_number(&self) -> Option<RBig> {
        self.top.as_number().filter(|_| self.bottom.is_none())
    }

    /// Its value, if it is a real number made of roots and pi, and in the range of `f64`.
    pub(crate) fn approximately(&self) -> Option<f64> {
        let factor = |(atom, exponent): &(Atom, u32)| match atom {
            Atom::Constant(Constant::Pi) => Some(std::f64::consts::PI.powf((*exponent).into())),
            Atom::Root(base) => Some(
                base.to_f64()
                    .value()
                    .powf(f64::from(*exponent) / f64::from(WHOLE)),
            ),
            _ => None,
        };
        let value = |poly: &Poly| -> Option<f64> {
            let terms = poly.0.iter().map(|(monomial, coefficient)| {
                Some(
                    coefficient.to_f64().value()
                        * monomial.iter().map(factor).product::<Option<f64>>()?,
                )
            });
            terms.sum()
        };
        let quotient = value(&self.top)? / self.bottom.as_ref().map_or(Some(1.0), value)?;
        quotient.is_finite().then_some(quotient)
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.top
            .atoms()
            .chain(self.bottom.iter().flat_map(Poly::atoms))
            .map(|(atom, _)| atom)
    }

    /// Whether there is no variable in it. `e` counts as Euler's number.
    pub(crate) fn is_constant(&self) -> bool {
        self.atoms().all(|atom| match atom {
            Atom::Symbol(name) => &**name == "e",
            Atom::Call(call) => call.arguments.iter().all(Self::is_constant),
            _ => true,
        })
    }

    pub(crate) fn negate(self) -> Self {
        Self {
            top: self.top.negate(),
            bottom: self.bottom,
        }
    }

    /// The numerator and the denominator.
    fn parts(self) -> (Poly, Poly) {
        (
            self.top,
            self.bottom.unwrap_or_else(|| Poly::number(RBig::ONE)),
        )
    }

    pub(crate) fn add(self, other: Self, budget: &mut Budget) -> Option<Self> {
        if self.bottom.is_none() && other.bottom.is_none() {
            return Some(self.top.add(other.top, budget)?.into());
        }
        let (a, b) = self.parts();
        let (c, d) = other.parts();
        let top = a.mul(&d, budget)?.add(c.mul(&b, budget)?, budget)?;
        Self::reduced(top, b.mul(&d, budget)?, budget)
    }

    pub(crate) fn mul(self, other: Self, budget: &mut Budget) -> Option<Self> {
        if self.bottom.is_none() && other.bottom.is_none() {
            return Some(self.top.mul(&other.top, budget)?.into());
        }
        let (a, b) = self.parts();
        let (c, d) = other.parts();
        Self::reduced(a.mul(&c, budget)?, b.mul(&d, budget)?, budget)
    }

    pub(crate) fn div(self, other: Self, budget: &mut Budget) -> Option<Self> {
        if let Some(divisor) = other.as_number().filter(|divisor| !divisor.is_zero()) {
            return Some(Self {
                top: self.top.scale(&(RBig::ONE / divisor), budget)?,
                bottom: self.bottom,
            });
        }
        let (a, b) = self.parts();
        let (c, d) = other.parts();
        Self::reduced(a.mul(&d, budget)?, b.mul(&c, budget)?, budget)
    }

    fn reduced(mut top: Poly, mut bottom: Poly, budget: &mut Budget) -> Option<Self> {
        while let Some(factor) = rationalising_factor(&bottom) {
            top = top.mul(&factor, budget)?;
            bottom = bottom.mul(&factor, budget)?;
        }
        if bottom.as_number().is_none()
            && !bottom
                .atoms()
                .any(|(atom, _)| matches!(atom, Atom::Root(_)))
        {
            let common = gcd(&top, &bottom, budget)?;
            top = divide(top, &common, budget)?;
            bottom = divide(bottom, &common, budget)?;
        }
        let inverse = RBig::ONE / bottom.lead()?;
        let bottom = bottom.scale(&inverse, budget)?;
        Some(Self {
            top: top.scale(&inverse, budget)?,
            bottom: bottom.as_number().is_none().then_some(bottom),
        })
    }
}

/// What to multiply by to remove one root: its complement if every term has it alike, or a square
/// root's conjugate.
fn rationalising_factor(poly: &Poly) -> Option<Poly> {
    poly.atoms()
        .filter(|(atom, _)| matches!(atom, Atom::Root(_)))
        .find_map(|(root, exponent)| {
            let exponents = || {
                poly.0
                    .iter()
                    .map(|(monomial, _)| exponent_of(monomial, root))
            };
            if exponents().all(|own| own == *exponent) {
                return Some(Poly::atom(root.clone(), WHOLE - exponent));
            }
            if !exponents().all(|own| own == 0 || own == WHOLE / 2) {
                return None;
            }
            let mut conjugate = poly.clone();
            for (monomial, value) in &mut conjugate.0 {
                if exponent_of(monomial, root) > 0 {
                    *value = -&*value;
                }
            }
            Some(conjugate)
        })
}
