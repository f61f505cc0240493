//! A batch's sequences of words, laid out for this processor's vectors.

use super::bitonic::{InstructionSet, LANES};

/// Consecutive words of one sequence.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Piece(pub(super) [u32; LANES]);

impl Piece {
    /// What follows the end of every sequence.
    pub(super) const PADDING: Self = Self([u32::MAX; LANES]);
}

/// [`LANES`] equally long sequences, in groups of as many as a vector has lanes. Those of a group take
/// turns, piece by piece.
pub(super) struct Sequences {
    instructions: InstructionSet,
    pieces: Vec<Piece>,
}

impl Default for Sequences {
    fn default() -> Self {
        let instructions = InstructionSet::all().next().expect("the portable set is always there");
        Self { instructions, pieces: Vec::new() }
    }
}

impl Sequences {
    pub(super) fn are_vectorised(&self) -> bool {
        !self.instructions.is_portable()
    }

    /// Gives each room for `len` words, which are then to be written.
    pub(super) fn resize(&mut self, len: usize) {
        self.pieces.resize(len.max(1).next_multiple_of(LANES), Piece::PADDING);
    }

    fn group_len(&self) -> usize {
        self.pieces.len() / LANES * self.instructions.width()
    }

    #[inline(always)]
    pub(super) fn pieces(&mut self, sequence: usize) -> impl Iterator<Item = &mut Piece> {
        let (width, group_len) = (self.instructions.width(), self.group_len());
        let group = &mut self.pieces[(sequence >> width.ilog2()) * group_len..][..group_len];
        group[sequence & (width - 1)..].chunks_mut(width).map(|pieces| &mut pieces[0])
    }

    /// Returns, for each, a word that no exclusive or of two neighbours is less than, padding aside.
    pub(super) fn sort(&mut self) -> [u32; LANES] {
        let (mut least, group_len) = ([0; LANES], self.group_len());
        let shares = least.chunks_mut(self.instructions.width());
        for (group, least) in self.pieces.chunks_mut(group_len).zip(shares) {
            self.instructions.sort(bytemuck::cast_slice_mut(group), least);
        }
        least
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_sorts_each_sequence() {
        let mut rng = fastrand::Rng::with_seed(1);
        let words_of = |batch: &mut Sequences, sequence| {
            Vec::from_iter(batch.pieces(sequence).flat_map(|piece| piece.0))
        };
        for instructions in InstructionSet::all() {
            for count in (1..=20).chain([33, 64, 100]) {
                let mut batch = Sequences { instructions, pieces: Vec::new() };
                batch.resize(count * LANES);
                batch.pieces.fill_with(|| Piece([(); LANES].map(|()| rng.u32(..))));
                let given = Vec::from_iter((0..LANES).map(|at| words_of(&mut batch, at)));
                for (at, (mut expected, least)) in given.into_iter().zip(batch.sort()).enumerate() {
                    expected.sort_unstable();
                    assert_eq!(expected.len(), count * LANES);
                    assert_eq!(words_of(&mut batch, at), expected, "{instructions:?}, {count}");
                    assert_eq!(expected.array_windows().map(|[a, b]| a ^ b).min(), Some(least));
                }
            }
        }
    }
}
