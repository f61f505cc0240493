//! Checks binary and linear searches.

use super::Workload;
use crate::check::reference::rank;
use anyhow::Result;
use prim_jobs::job::Order;
use prim_jobs::job::ordering::Form::{self, *};
use prim_jobs::job::ordering::SOUGHT;
use rayon::prelude::*;

impl Workload {
    /// The items have no NaN.
    pub(super) fn verify_search(&self, form: Form, order: &Order) -> Result<()> {
        let (first, second) = (self.sources[0], self.sources[self.sources.len() - 1]);
        let (len, sought) = (first.len, rank(first.scalar.encode(SOUGHT), first.scalar, order));
        let item = |at| rank(first.item(at), first.scalar, order);
        let other = |at| rank(second.item(at), first.scalar, order);
        let rows = self.job.row_len();
        let expect_bounds = |is_before: fn(&i128, &i128) -> bool| {
            self.expect(0, |at, found| {
                let (needle, found) = (item(at), found as usize);
                let table = at / (len / rows) * second.len;
                let other = |at| other(table + at);
                found <= second.len
                    && (found == 0 || is_before(&other(found - 1), &needle))
                    && (found == second.len || !is_before(&other(found), &needle))
            })
        };
        let wanted = match form {
            LowerBound(..) | RowBounds { .. } => return expect_bounds(i128::lt),
            UpperBound(..) => return expect_bounds(i128::le),
            SearchN(count) => vec![sought; count],
            BinarySearch(_) | FindFirstOf(_) | Search(_) | FindEnd(_) => {
                (0..second.len).into_par_iter().map(other).collect()
            }
            _ => Vec::new(),
        };
        let starts = (0..len).into_par_iter();
        let matches = |&at: &usize| {
            at + wanted.len() <= len && (at..).zip(&wanted).all(|(at, &it)| item(at) == it)
        };
        let position = match form {
            BinarySearch(_) => {
                let has = |at| wanted.binary_search(&item(at)).is_ok();
                return self.expect(0, |at, found| found == u64::from(has(at)));
            }
            FindIf(false) => starts.find_first(|&at| item(at) == sought),
            FindIf(true) => starts.find_first(|&at| item(at) > sought),
            AdjacentFind => starts.find_first(|&at| at + 1 < len && item(at) == item(at + 1)),
            FindFirstOf(_) => starts.find_first(|&at| wanted.contains(&item(at))),
            FindEnd(_) => starts.find_last(matches),
            _ => starts.find_first(matches),
        };
        self.expect(0, |_, found| found == position.unwrap_or(len) as u64)
    }
}
