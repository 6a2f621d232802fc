//! Polynomials in integer unknowns, with rational coefficients.

use num_bigint::BigInt;
use num_integer::Integer;
use std::collections::BTreeMap;

/// The unknowns that are multiplied, sorted.
pub(super) type Monomial = Vec<usize>;

/// Kept in lowest terms, so that equal polynomials compare equal.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Polynomial {
    pub numerators: BTreeMap<Monomial, BigInt>,
    /// Positive.
    pub denominator: BigInt,
}

impl Polynomial {
    pub fn new(
        summands: impl IntoIterator<Item = (Monomial, BigInt)>,
        denominator: BigInt,
    ) -> Self {
        let mut numerators = BTreeMap::<Monomial, BigInt>::new();
        for (monomial, numerator) in summands {
            *numerators.entry(monomial).or_default() += numerator;
        }
        numerators.retain(|_, numerator| *numerator != BigInt::ZERO);
        let mut common = denominator.clone();
        for numerator in numerators.values() {
            if common.bits() == 1 {
                return Self {
                    numerators,
                    denominator,
                };
            }
            common = common.gcd(&(numerator % &common));
        }
        numerators
            .values_mut()
            .for_each(|numerator| *numerator /= &common);
        Self {
            numerators,
            denominator: denominator / common,
        }
    }

    pub fn constant(value: BigInt) -> Self {
        Self::new([(Vec::new(), value)], 1.into())
    }

    pub fn unknown(index: usize) -> Self {
        Self::new([(vec![index], 1.into())], 1.into())
    }

    /// A measure of the work that it takes to handle it.
    pub fn size(&self) -> usize {
        let words = |number: &BigInt| 1 + number.bits() as usize / 128;
        self.numerators.values().map(words).sum::<usize>() * words(&self.denominator)
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: &BigInt, other: &Self) -> Self {
        let factor = factor * &self.denominator;
        let own = self
            .numerators
            .iter()
            .map(|(monomial, n)| (monomial.clone(), n * &other.denominator));
        let added = other
            .numerators
            .iter()
            .map(|(monomial, n)| (monomial.clone(), n * &factor));
        Self::new(own.chain(added), &self.denominator * &other.denominator)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&(-1).into(), other)
    }

    pub fn times(&self, other: &Self) -> Self {
        let pairs = self
            .numerators
            .iter()
            .flat_map(|a| other.numerators.iter().map(move |b| (a, b)));
        let products = pairs.map(|((a, m), (b, n))| {
            let mut monomial = [&a[..], b].concat();
            monomial.sort_unstable();
            (monomial, m * n)
        });
        Self::new(products, &self.denominator * &other.denominator)
    }

    pub fn over(self, divisor: BigInt) -> Self {
        Self::new(self.numerators, self.denominator * divisor)
    }

    /// With each coefficient as near to 0 as adding multiples of the modulus can bring it.
    pub fn modulo(self, modulus: &BigInt) -> Self {
        let step = modulus * &self.denominator;
        let half = &step / 2;
        let nearest = |(monomial, n): (Monomial, BigInt)| {
            (monomial, Integer::mod_floor(&(n + &half), &step) - &half)
        };
        Self::new(self.numerators.into_iter().map(nearest), self.denominator)
    }
}
