//! The total of a run of items that is cut into pieces, each reduced by another wave or block.

use super::Mailboxes;
use crate::operator::Operator;
use crate::wave::Group;
use simt::wave;

/// One of a run's consecutive pieces. Those before it must already be running.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// Its own mailbox. Earlier pieces have the ones just before.
    pub(super) mailbox: usize,
    /// How many pieces come before it.
    pub(super) index: usize,
    pub(super) is_last: bool,
}

impl Piece {
    /// Given the piece's `total`, the last piece gets that of the run, and any other posts once. A whole
    /// wave must call it, with the total on lane 0.
    ///
    /// The pieces are the leaves of a tree with a branch for each lane, and a node is worked out by its
    /// last leaf. So the grouping depends on the number of pieces alone, and few pieces wait at all.
    #[inline(always)]
    pub(super) fn join<Op: Operator>(
        self,
        mut total: Op::Total,
        mailboxes: Mailboxes<Op::Total>,
        operator: Op,
    ) -> Option<Op::Total> {
        let (lane, lanes) = (wave::lane(), wave::lanes());
        let (mut node, mut leaves) = (self.index, 1);
        while node % lanes == lanes - 1 || self.is_last && node != 0 {
            let place = node % lanes;
            total = wave::shuffle(total, 0);
            if lane < place {
                let last_leaf = (node - place + lane + 1) * leaves - 1;
                total = mailboxes.wait(self.mailbox - self.index + last_leaf);
            }
            total = Group::WAVE.reduce_first(total, place + 1, |a, b| operator.combine(a, b));
            (node, leaves) = (node / lanes, leaves * lanes);
        }
        if !self.is_last && lane == 0 {
            mailboxes.post(self.mailbox, total);
        }
        (self.is_last && lane == 0).then_some(total)
    }
}
