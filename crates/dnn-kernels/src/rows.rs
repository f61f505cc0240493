//! Operations that combine a row: the norms, softmax and reductions.
//!
//! A *team* of threads takes each row, and each thread a *share* of a few runs at a time. The last
//! share stays in registers for the second pass, so most rows are read once. Totals are `f64`, in
//! which no sum of `f32`s or of their squares overflows or loses digits.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use prim_kernels::wave::Group;
use simt::float::rough_reciprocal;
use simt::{Arena, KernelInfo, Shared, wave};

use crate::data::Kind;
use crate::function::exp;
use crate::operand::{Elements, Flat, Operand};
use crate::{RUN, THREADS, grid_thread, rolled, run_len, shifted, unrolled};

/// The runs in a share.
pub const SHARE: usize = 4;

type Share = [[f32; RUN]; SHARE];
type Totals = [f64; 2];

const fn storage() -> (Shared<Totals>, Arena) {
    let mut arena = Arena::new();
    (arena.take(THREADS / wave::MIN_LANES), arena)
}

/// A kernel's shape, with so many blocks to a compute unit where that was measured.
pub(crate) const fn info(blocks: usize) -> KernelInfo {
    let blocks = if simt::target::is("sm_90") { blocks } else { 0 };
    KernelInfo::new(THREADS).with_shared(storage().1).with_min_blocks(blocks)
}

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

    /// How many shares of this thread's have elements.
    #[inline(always)]
    fn shares(&self) -> u32 {
        let rest = self.len.saturating_sub(self.member * RUN as u32);
        (rest.div_ceil((SHARE * RUN) as u32) + self.size - 1) >> self.size.trailing_zeros()
    }

    /// The column and the length of a share's `nth` run.
    #[inline(always)]
    fn run(&self, share: u32, nth: u32) -> (u32, u32) {
        let column = ((share * SHARE as u32 + nth) * self.size + self.member) * RUN as u32;
        (column, run_len(column, self.len))
    }

    /// A share of `x`, with what `filler` makes of its first element past the row's end.
    #[inline(always)]
    fn read(&self, x: &impl Elements, share: u32, filler: impl Fn(f32) -> f32) -> Share {
        // What follows from the member is cheaper to work out again than to keep in registers.
        let team = Self { member: simt::opaque(self.member), ..*self };
        let mut runs: Share = x.read_runs(|nth| {
            let (column, len) = team.run(share, nth);
            ((team.row * team.len).wrapping_add(column), len)
        });
        if team.run(share, SHARE as u32 - 1).1 < RUN as u32 {
            let filler = filler(runs[0][0]);
            for nth in 0..SHARE {
                let len = team.run(share, nth as u32).1;
                runs[nth] = unrolled(|at| if (at as u32) < len { runs[nth][at] } else { filler });
            }
        }
        runs
    }

    /// Calls `body` with the column, the length and the elements of each of this thread's runs of `x`.
    /// The `last` share is not read again.
    #[inline(always)]
    fn revisit<const UNROLLS: bool>(
        &self,
        x: &impl Elements,
        last: Share,
        mut body: impl FnMut(u32, u32, [f32; RUN]),
    ) {
        let (mut runs, shares) = (last, self.shares());
        for turn in rolled(0..shares) {
            let share = shares - 1 - turn;
            if turn > 0 {
                runs = self.read(x, share, |first| first);
            }
            for nth in 0..SHARE as u32 {
                let (column, len) = self.run(share, if UNROLLS { nth } else { simt::rolled(nth) });
                if len > 0 {
                    body(column, len, runs[0]);
                }
                runs = shifted(runs, runs[SHARE - 1]);
            }
        }
    }

    /// Gives each member the team's totals. The whole block calls it, once.
    #[inline(always)]
    fn combine(&self, mut totals: Totals, combine: impl Fn(Totals, Totals) -> Totals) -> Totals {
        let size = self.size as usize;
        let group = if size < wave::lanes() { Group::of(size) } else { Group::WAVE };
        totals = group.broadcast(group.reduce(totals, &combine), 0);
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
    pub inverse_len: f64,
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
        self.run_on::<false>([&self.x, &self.scale, &self.bias, &self.out]);
    }

    /// For input, scale, output and any bias that are all of one `kind`, with identity layouts. That
    /// takes half the instructions.
    #[inline(always)]
    pub(crate) fn run_as(&self, kind: Kind) {
        let [x, scale, bias, out] = [&self.x, &self.scale, &self.bias, &self.out];
        let flat = |operand| Flat::new(operand, kind);
        self.run_on::<true>([&flat(x), &flat(scale), &flat(bias), &flat(out)]);
    }

    #[inline(always)]
    fn run_on<const UNROLLS: bool>(&self, [x, scale, bias, out]: [&impl Elements; 4]) {
        let (team, mut runs) = (Team::of(&self.rows), [[0.0; RUN]; SHARE]);
        let (mut sums, mut pivot, mut count) = ([0.0; 2], 0.0, 0);
        // Moments about one of the row's own elements do not cancel.
        let centre = |element: f32| if self.is_centred { element } else { 0.0 };
        for share in rolled(0..team.shares()) {
            runs = team.read(x, share, centre);
            let own = moments(&runs, centre(runs[0][0]));
            sums = moved(sums, count, [pivot, centre(runs[0][0])]);
            (sums, pivot) = ([sums[0] + own[0], sums[1] + own[1]], centre(runs[0][0]));
            count += (0..SHARE as u32).map(|nth| team.run(share, nth).1).sum::<u32>();
        }
        let origin = if team.len > 0 { centre(x.read_one(team.row * team.len)) } else { 0.0 };
        let sums = moved(sums, count, [pivot, origin]);
        let epsilon = self.epsilon.read_one(0);
        let sums = team.combine(sums, |a, b| [a[0] + b[0], a[1] + b[1]]);
        let shift = if self.is_centred { sums[0] * self.inverse_len } else { 0.0 };
        let variance = (sums[1] * self.inverse_len - shift * shift).abs() + f64::from(epsilon);
        let (mean, fits_f32) = (f64::from(origin) + shift, (1e-36..1e36).contains(&variance));
        let gain = match fits_f32 {
            true => rough_reciprocal((variance as f32).sqrt()).into(),
            false => 1.0 / variance.sqrt(),
        };
        if team.is_leader() {
            self.mean.write_one(team.row, mean as f32);
            self.inv_deviation.write_one(team.row, gain as f32);
        }

        // Far from 1, the gain is applied as two factors, and large elements are halved first.
        let (shrink, coarse) = match fits_f32 {
            true => (1.0, 1.0),
            false if variance > 1.0 => (0.5, two_to(-64)),
            false => (1.0, two_to(64)),
        };
        let fine = (gain * f64::from(1.0 / (shrink * coarse))) as f32;
        let mean = mean * f64::from(shrink);
        let (rounded, rest) = (mean as f32, (mean - f64::from(mean as f32)) as f32);
        team.revisit::<UNROLLS>(x, runs, |column, len, x| {
            let x = unrolled(|at| (x[at].mul_add(shrink, -rounded) - rest) * coarse * fine);
            let scale = scale.read(column, len);
            let scaled = unrolled(|at| x[at] * scale[at]);
            let bias =
                if self.bias.data.is_missing() { [0.0; RUN] } else { bias.read(column, len) };
            let position = team.row * team.len + column;
            out.write(position, len, unrolled(|at| scaled[at] + bias[at]));
        });
    }
}

/// The moments of `count` elements about another pivot.
#[inline(always)]
fn moved([sum, squares]: Totals, count: u32, [from, to]: [f32; 2]) -> Totals {
    let gap = f64::from(from) - f64::from(to);
    let moved = gap.mul_add(count.into(), sum);
    [moved, gap.mul_add(sum + moved, squares)]
}

const fn two_to(power: i32) -> f32 {
    f32::from_bits(((power + f32::MAX_EXP - 1) as u32) << (f32::MANTISSA_DIGITS - 1))
}

/// The sum of a share's distances from `pivot`, which is one of them or 0, and of their squares. They are
/// taken in a unit near the greatest element, in which `f32` has the range.
#[inline(always)]
fn moments(runs: &Share, pivot: f32) -> Totals {
    let (mut greatest, mut sum, mut squares) = (0.0f32, 0.0f32, 0.0f32);
    for nth in 0..SHARE {
        greatest = runs[nth].into_iter().fold(greatest, |most, x| most.max(x.abs()));
    }
    let power = (greatest.to_bits() >> (f32::MANTISSA_DIGITS - 1)) as i32 - (f32::MAX_EXP - 1);
    let power = power.clamp(f32::MIN_EXP, -f32::MIN_EXP);
    let (unit, scale) = (f64::from(two_to(power)), two_to(-power));
    for nth in 0..SHARE {
        let gaps = unrolled(|at| runs[nth][at].mul_add(scale, -pivot * scale));
        sum += gaps.into_iter().sum::<f32>();
        squares += gaps.into_iter().fold(0.0, |sum, gap| gap.mul_add(gap, sum));
    }
    [f64::from(sum) * unit, f64::from(squares) * unit * unit]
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
        let mut runs = [[0.0; RUN]; SHARE];
        for share in rolled(0..team.shares()) {
            runs = team.read(&self.x, share, |_| f32::NEG_INFINITY);
            let (mut raised, mut powers) = (peak, 0.0);
            for nth in 0..SHARE {
                raised = runs[nth].into_iter().fold(raised, f32::max);
            }
            for nth in 0..SHARE {
                powers += unrolled(|at| exp(runs[nth][at] - raised)).into_iter().sum::<f32>();
            }
            (sum, peak) = (sum.mul_add(exp(peak - raised).into(), powers.into()), raised);
        }
        let [peak, sum] = team.combine([peak.into(), sum], |a, b| {
            let (high, low) = if a[0] > b[0] { (a, b) } else { (b, a) };
            [high[0], high[1] + low[1] * f64::from(exp((low[0] - high[0]) as f32))]
        });
        let (peak, sum) = (peak as f32, sum as f32);
        if team.is_leader() && !self.stats.data.is_missing() {
            self.stats.write_one(team.row, (peak + sum.ln()) * self.stats_gain);
        }
        let gain = if sum == 0.0 { 0.0 } else { 1.0 / sum };
        team.revisit::<false>(&self.x, runs, |column, len, x| {
            let position = team.row * team.len + column;
            self.out.write(position, len, unrolled(|at| exp(x[at] - peak) * gain));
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
        for share in rolled(0..team.shares()) {
            let mut runs = team.read(&self.x, share, |first| first);
            for nth in rolled(0..SHARE as u32) {
                let len = team.run(share, nth).1;
                unrolled(|at| {
                    let term = match (self.fold, f64::from(runs[0][at])) {
                        _ if at as u32 >= len => identity,
                        (Norm1 | AbsMax, x) => x.abs(),
                        (Norm2, x) => x * x,
                        (NonzeroProduct, 0.0) => 1.0,
                        (_, x) => x,
                    };
                    totals = self.combine(totals, [term, 0.0]);
                });
                runs = shifted(runs, runs[0]);
            }
        }
        let [total, giants] = team.combine(totals, |a, b| self.combine(a, b));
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
