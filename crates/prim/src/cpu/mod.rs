//! The `cpu` device's algorithms. Arguments arrive checked, and scratch is aligned to 256 bytes.
//!
//! Large inputs are shared among the threads of the current rayon pool. Small ones stay on the
//! caller's thread, and allocate nothing.

mod accumulate;
pub(crate) mod axis;
mod batched_copy;
mod bounds;
mod channels;
mod expand;
mod find;
mod histogram;
mod merge;
mod nth;
mod pack;
mod reduce;
mod scan;
pub(crate) mod segmented;
mod select;
mod sets;
mod simd;
mod sort;
mod store;
mod strided;
mod successor;
#[cfg(test)]
mod tests;
mod transform;

pub(crate) use accumulate::{Numbers, scatter_with, sum_by_bin};
pub(crate) use batched_copy::{batched_copy, check_copies};
pub(crate) use bounds::bounds;
pub(crate) use channels::channel_histogram;
pub(crate) use expand::Expansion;
pub(crate) use find::find;
pub(crate) use histogram::{bin_finder, check_edges, computed_histogram, survey};
pub(crate) use merge::{Sides, merge, merge_sort, merge_sort_pairs, top};
pub(crate) use nth::split_at_rank;
pub(crate) use pack::pack_keys;
pub(crate) use reduce::reduce;
pub(crate) use scan::scan;
pub(crate) use select::{HostMarker, Marks, select};
pub(crate) use sets::combine_sets;
pub(crate) use sort::{argsort_scratch, copy, sort, sort_pairs, sort_scratch};
pub(crate) use store::{reduce_computed, store_column, store_results};
pub(crate) use strided::copy_strided;
pub(crate) use successor::tally_rows;
pub(crate) use transform::{gather, generate, scatter, zip};

/// An input and its equally long output. `InPlace` is only made where `I` and `O` have one layout.
pub(crate) enum Io<'a, I, O = I> {
    InPlace(&'a mut [O]),
    Apart(&'a [I], &'a mut [O]),
}

impl<'a, I: bytemuck::Pod, O: bytemuck::Pod> Io<'a, I, O> {
    #[inline(always)]
    fn input(&self) -> &[I] {
        match self {
            Self::InPlace(items) => bytemuck::cast_slice(items),
            Self::Apart(input, _) => input,
        }
    }

    #[inline(always)]
    fn output(&mut self) -> &mut [O] {
        let (Self::InPlace(output) | Self::Apart(_, output)) = self;
        output
    }

    #[inline(always)]
    fn into_output(self) -> &'a mut [O] {
        let (Self::InPlace(output) | Self::Apart(_, output)) = self;
        output
    }

    #[inline(always)]
    fn reborrow(&mut self) -> Io<'_, I, O> {
        match self {
            Self::InPlace(items) => Io::InPlace(items),
            Self::Apart(input, output) => Io::Apart(input, output),
        }
    }

    #[inline(always)]
    fn split_at(self, middle: usize) -> (Self, Self) {
        match self {
            Self::InPlace(items) => {
                let (front, back) = items.split_at_mut(middle);
                (Self::InPlace(front), Self::InPlace(back))
            }
            Self::Apart(input, output) => {
                let (input, output) = (input.split_at(middle), output.split_at_mut(middle));
                (Self::Apart(input.0, output.0), Self::Apart(input.1, output.1))
            }
        }
    }
}

/// Calls `work` on every task and its index, in parallel.
fn for_each<T: Send>(tasks: &mut [T], work: &(dyn Fn(usize, &mut T) + Sync)) {
    fn from<T: Send>(first: usize, tasks: &mut [T], work: &(dyn Fn(usize, &mut T) + Sync)) {
        let middle = tasks.len() / 2;
        if middle == 0 {
            return tasks.iter_mut().for_each(|task| work(first, task));
        }
        let (front, back) = tasks.split_at_mut(middle);
        join(&mut || from(first, front, work), &mut || from(first + middle, back, work));
    }
    from(0, tasks, work);
}

/// Going through `dyn` keeps one copy of rayon's machinery, not one for each type and operator.
fn join(a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    rayon::join(a, b);
}
