//! Running totals whose error does not grow with their length.

use super::Operator;

/// A running total, and what rounding has taken from it (Kahan's summation).
///
/// `total + (error + x)` is the total that adding `x` gives, and equals `total` where `x` is zero. For
/// an operator that is not `COMPENSATED`, this is just the total.
#[derive(Clone, Copy, Debug)]
pub struct Compensated<T> {
    /// The nearest value to the sum.
    pub total: T,
    /// The rest of it.
    pub error: Option<T>,
}

impl<T: Copy> Compensated<T> {
    /// The `running` total, if there is one, and then `later`.
    #[inline(always)]
    pub fn extend<Op: Operator<Total = T>>(running: Option<Self>, later: T, operator: Op) -> Self {
        match running {
            Some(Self { total, error }) if Op::COMPENSATED => {
                let later = operator.extend(error, later);
                let error = Some(operator.rounding_error(total, later));
                Self { total: operator.combine(total, later), error }
            }
            Some(Self { total, .. }) => Self { total: operator.combine(total, later), error: None },
            None => Self { total: later, error: Op::FLOAT_ZERO.filter(|_| Op::COMPENSATED) },
        }
    }
}
