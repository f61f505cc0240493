//! Operations that combine a row: the norms, softmax and reductions.
//!
//! A *team* of threads takes each row. Totals are `f64`, in which no sum of `f32`s or of their
//! squares overflows or loses digits.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use simt::{Arena, KernelInfo, Shared, wave};

use crate::data::Operand;
use crate::{RUN, THREADS, grid_thread, run_len, unrolled};

type Totals = [f64; 2];

const fn storage() -> (Shared<Totals>, Arena) {
    let mut arena = Arena::new();
    (arena.take(THREADS / wave::MIN_LANES), arena)
}

pub(crate) const INFO: KernelInfo = KernelInfo::new(THREADS).with_shared(storage().1);

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    pub count: u32,
    pub len: u32,
    /// A team has two to this many threads, and a block at most.
    pub team_bits: u32,
}

struct Team {
    row: u32,
    /// Its row's length, or 0 past the last row.
    len: u32,
    size: u32,
    member: u32,
}

impl Team {
    #[inline(always)]
    fn of(rows: &Rows) -> Self {
        let (row, size) = ((grid_thread() >> rows.team_bits) as u32, 1 << rows.team_bits);
        let len = if row < rows.count { rows.len } else { 0 };
        Self { row, len, size, member: simt::thread_index() as u32 & (size - 1) }
    }

    #[inline(always)]
    fn is_leader(&self) -> bool {
        self.member == 0 && self.len > 0
    }

    /// Calls `body` with the position, the column and the length of each of this thread's runs.
    #[inline(always)]
    fn each_run(&self, mut body: impl FnMut(u32, u32, u32)) {
        let mut column = self.member * RUN as u32;
        while column < self.len {
            column = simt::rolled(column);
            body(self.row * self.len + column, column, run_len(column, self.len));
            column += self.size * RUN as u32;
        }
    }

    /// Gives each member the team's totals. The whole block calls it, once; `combine` commutes.
    #[inline(always)]
    fn share(&self, mut totals: Totals, combine: impl Fn(Totals, Totals) -> Totals) -> Totals {
        let (size, mut distance) = (self.size as usize, 1);
        while distance < size.min(wave::lanes()) {
            totals = combine(totals, wave::shuffle(totals, wave::lane() ^ distance));
            distance *= 2;
        }
        if size > wave::lanes() {
            let (of_waves, waves) = (const { storage().0 }, size / wave::lanes());
            if wave::lane() == 0 {
                of_waves.write(wave::index(), totals);
            }
            simt::barrier();
            let first = wave::index() & !(waves - 1);
            let others = (first + 1..first + waves).map(|wave| of_waves.read(wave));
            totals = others.fold(of_waves.read(first), combine);
        }
        totals
    }
}

/// Layernorm, or if not `is_centred` RMSNorm.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Norm {
    pub rows: Rows,
    pub is_centred: bool,
    pub x: Operand,
    pub scale: Operand,
    pub bias: Operand,
    pub epsilon: Operand,
    pub out: Operand,
    pub mean: Operand,
    pub inv_deviation: Operand,
}

impl Norm {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let (team, mut sums) = (Team::of(&self.rows), [0.0; 2]);
        // Moments about one of the row's own elements do not cancel.
        let has_origin = self.is_centred && team.len > 0;
        let origin = if has_origin { self.x.read_one(team.row * team.len).into() } else { 0.0 };
        team.each_run(|position, _, len| {
            let x = self.x.read(position, len);
            for at in 0..RUN {
                let gap = if (at as u32) < len { f64::from(x[at]) - origin } else { 0.0 };
                sums = [sums[0] + gap, gap.mul_add(gap, sums[1])];
            }
        });
        let sums = team.share(sums, |a, b| [a[0] + b[0], a[1] + b[1]]);
        let share = 1.0 / f64::from(self.rows.len);
        let shift = if self.is_centred { sums[0] * share } else { 0.0 };
        let variance = (sums[1] * share - shift * shift).abs();
        let (mean, gain) =
            (origin + shift, 1.0 / (variance + f64::from(self.epsilon.read_one(0))).sqrt());
        if team.is_leader() {
            self.mean.write_one(team.row, mean as f32);
            self.inv_deviation.write_one(team.row, gain as f32);
        }

        let fits_f32 = gain > 1e-18 && gain < 1e18;
        let (rounded, rest) = (mean as f32, (mean - f64::from(mean as f32)) as f32);
        team.each_run(|position, column, len| {
            let x = self.x.read(position, len);
            let standard = match fits_f32 {
                true => unrolled(|at| (x[at] - rounded - rest) * gain as f32),
                false => unrolled(|at| ((f64::from(x[at]) - mean) * gain) as f32),
            };
            let (scale, bias) = (self.scale.read(column, len), self.bias.read(column, len));
            self.out.write(position, len, unrolled(|at| standard[at].mul_add(scale[at], bias[at])));
        });
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Softmax {
    pub rows: Rows,
    /// Multiplies the statistics, to give their logarithm its base.
    pub stats_gain: f32,
    pub x: Operand,
    pub out: Operand,
    pub stats: Operand,
}

impl Softmax {
    #[inline(always)]
    pub(crate) fn run(&self) {
        // A finite start keeps a row of −∞ from giving NaN.
        let (team, mut peak, mut sum) = (Team::of(&self.rows), f32::MIN, 0.0f64);
        team.each_run(|position, _, len| {
            let x = self.x.read(position, len);
            let x = unrolled(|at| if (at as u32) < len { x[at] } else { f32::NEG_INFINITY });
            let raised = x.into_iter().fold(peak, f32::max);
            if raised > peak {
                (sum, peak) = (sum * f64::from((peak - raised).exp()), raised);
            }
            sum += f64::from(unrolled(|at| (x[at] - peak).exp()).into_iter().sum::<f32>());
        });
        let [peak, sum] = team.share([peak.into(), sum], |a, b| {
            let (high, low) = if a[0] > b[0] { (a, b) } else { (b, a) };
            [high[0], high[1] + low[1] * f64::from(((low[0] - high[0]) as f32).exp())]
        });
        let (peak, sum) = (peak as f32, sum as f32);
        if team.is_leader() && !self.stats.data.is_missing() {
            self.stats.write_one(team.row, (peak + sum.ln()) * self.stats_gain);
        }
        let gain = if sum == 0.0 { 0.0 } else { 1.0 / sum };
        team.each_run(|position, _, len| {
            let x = self.x.read(position, len);
            self.out.write(position, len, unrolled(|at| (x[at] - peak).exp() * gain));
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fold {
    Sum,
    Mean,
    Norm1,
    Norm2,
    Product,
    NonzeroProduct,
    Min,
    Max,
    AbsMax,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Reduction {
    pub rows: Rows,
    pub fold: Fold,
    pub x: Operand,
    pub out: Operand,
}

/// A product's second total counts factors of this, since even `f64`'s range ends after a few.
const GIANT: f64 = f64::from_bits((1023 + 256) << 52);

impl Reduction {
    #[inline(always)]
    pub(crate) fn run(&self) {
        use Fold::*;
        let identity = match self.fold {
            Product | NonzeroProduct => 1.0,
            Min => f64::INFINITY,
            Max => f64::NEG_INFINITY,
            _ => 0.0,
        };
        let (team, mut totals) = (Team::of(&self.rows), [identity, 0.0]);
        team.each_run(|position, _, len| {
            let x = self.x.read(position, len);
            unrolled(|at| {
                let term = match (self.fold, f64::from(x[at])) {
                    _ if at as u32 >= len => identity,
                    (Norm1 | AbsMax, x) => x.abs(),
                    (Norm2, x) => x * x,
                    (NonzeroProduct, 0.0) => 1.0,
                    (_, x) => x,
                };
                totals = self.combine(totals, [term, 0.0]);
            });
        });
        let [total, giants] = team.share(totals, |a, b| self.combine(a, b));
        let result = match self.fold {
            Mean => total / f64::from(self.rows.len),
            Norm2 => total.sqrt(),
            _ => {
                total
                    * f64::from_bits((1023.0 + 256.0 * giants.clamp(-2.0, 2.0)) as u64 * (1 << 52))
            }
        };
        if team.is_leader() {
            self.out.write_one(team.row, result as f32);
        }
    }

    #[inline(always)]
    fn combine(&self, [a, giants]: Totals, [b, more]: Totals) -> Totals {
        match self.fold {
            Fold::Product | Fold::NonzeroProduct => match a * b {
                product if product.abs() > GIANT => [product * (1.0 / GIANT), giants + more + 1.0],
                product if product.abs() < 1.0 / GIANT => [product * GIANT, giants + more - 1.0],
                product => [product, giants + more],
            },
            Fold::Min => [if a < b || a.is_nan() { a } else { b }, 0.0],
            Fold::Max | Fold::AbsMax => [if a > b || a.is_nan() { a } else { b }, 0.0],
            _ => [a + b, 0.0],
        }
    }
}
