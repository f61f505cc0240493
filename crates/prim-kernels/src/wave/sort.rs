//! Bitonic sorting, in registers alone.

use super::Group;

impl Group {
    /// [`sort_pairs`](Self::sort_pairs) without values.
    #[inline(always)]
    pub fn sort<K: Copy, const N: usize>(
        self,
        keys: &mut [K; N],
        len: usize,
        less: impl Fn(K, K) -> bool,
    ) {
        self.sort_pairs(keys, &mut [(); N], len, less);
    }

    /// Sorts the first `len` items of the group's tile, in which each lane holds `N` consecutive
    /// items: 1, 2, 4 or 8. The rest stay as they are.
    ///
    /// It is not stable; [`MergeSort::in_groups`](crate::block::MergeSort::in_groups) is. Whatever
    /// order `less` describes, no item is lost.
    #[inline(always)]
    pub fn sort_pairs<K: Copy, V: Copy, const N: usize>(
        self,
        keys: &mut [K; N],
        values: &mut [V; N],
        len: usize,
        less: impl Fn(K, K) -> bool,
    ) {
        const { assert!(matches!(N, 1 | 2 | 4 | 8), "a lane must hold 1, 2, 4 or 8 items") };
        let mut network = Network { group: self, keys, values, len: len as u32, less };

        // Each merge first pairs its runs mirrored, so that lesser items always move down, and
        // padding never has to move.
        network.within_lane::<1>();
        if N >= 4 {
            network.within_lane::<3>();
            network.within_lane::<1>();
        }
        if N >= 8 {
            network.within_lane::<7>();
            network.within_lane::<2>();
            network.within_lane::<1>();
        }
        for level in 0..self.width().ilog2() {
            network.across_lanes::<true>((2 << level) - 1);
            for step in (0..level).rev() {
                network.across_lanes::<false>(1 << step);
            }
            network.within_lane::<4>();
            network.within_lane::<2>();
            network.within_lane::<1>();
        }
    }
}

struct Network<'a, K, V, F, const N: usize> {
    group: Group,
    keys: &'a mut [K; N],
    values: &'a mut [V; N],
    len: u32,
    less: F,
}

impl<K: Copy, V: Copy, F: Fn(K, K) -> bool, const N: usize> Network<'_, K, V, F, N> {
    /// Whether a pair is out of order, given where its `high` item is.
    #[inline(always)]
    fn swaps(&self, low: K, high: K, lane: usize, item: usize) -> bool {
        ((lane * N + item) as u32) < self.len && (self.less)(high, low)
    }

    /// Orders each item with the one whose number differs in the bits of `MASK`, if there is one.
    #[inline(always)]
    fn within_lane<const MASK: usize>(&mut self) {
        for low in 0..N {
            let high = low ^ MASK;
            if low < high && high < N {
                let a = (self.keys[low], self.values[low]);
                let b = (self.keys[high], self.values[high]);
                let swaps = self.swaps(a.0, b.0, self.group.lane(), high);
                (self.keys[low], self.values[low]) = if swaps { b } else { a };
                (self.keys[high], self.values[high]) = if swaps { a } else { b };
            }
        }
    }

    /// Orders each item with one of the lane whose number differs in the bits of `mask`.
    #[inline(always)]
    fn across_lanes<const MIRRORED: bool>(&mut self, mask: usize) {
        let (lane, partner) = (self.group.lane(), self.group.lane() ^ mask);
        let (keys, values) = (*self.keys, *self.values);
        for item in 0..N {
            let opposite = if MIRRORED { N - 1 - item } else { item };
            let key = self.group.broadcast(keys[opposite], partner);
            let value = self.group.broadcast(values[opposite], partner);
            let (low, high, high_item) =
                if lane < partner { (keys[item], key, opposite) } else { (key, keys[item], item) };
            if self.swaps(low, high, lane.max(partner), high_item) {
                (self.keys[item], self.values[item]) = (key, value);
            }
        }
    }
}
