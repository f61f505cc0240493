//! Vector clocks that share structure.
//!
//! A chain of look-backs gives each of n blocks a clock with n entries. As tries with common
//! subtrees they cost what they differ by, rather than n² in all.

use core::array;
use std::rc::Rc;

const DIGIT_BITS: u32 = 4;
const FANOUT: usize = 1 << DIGIT_BITS;

/// A time for each key, 0 unless set.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

enum Node {
    Leaf([u32; FANOUT]),
    Branch { shift: u32, children: [Clock; FANOUT] },
}

fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % FANOUT
}

impl Clock {
    /// A clock with one entry. Clocks that are joined must agree on `key_bits`.
    pub(super) fn single(key: u64, key_bits: u32, time: u32) -> Self {
        let mut times = [0; FANOUT];
        times[digit(key, 0)] = time;
        let shifts = (DIGIT_BITS..key_bits).step_by(DIGIT_BITS as usize);
        shifts.fold(Self::of(Node::Leaf(times)), |child, shift| {
            let mut children: [Self; FANOUT] = Default::default();
            children[digit(key, shift)] = child;
            Self::of(Node::Branch { shift, children })
        })
    }

    fn of(node: Node) -> Self {
        Self(Some(Rc::new(node)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn get(&self, key: u64) -> u32 {
        match self.0.as_deref() {
            None => 0,
            Some(Node::Leaf(times)) => times[digit(key, 0)],
            Some(Node::Branch { shift, children }) => children[digit(key, *shift)].get(key),
        }
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// The later time for each key. Reuses either side's nodes wherever they hold the result.
    pub(super) fn join(&self, other: &Self) -> Self {
        match (self.0.as_deref(), other.0.as_deref()) {
            _ if self.is(other) => self.clone(),
            (Some(Node::Leaf(ours)), Some(Node::Leaf(theirs))) => {
                match array::from_fn(|digit| ours[digit].max(theirs[digit])) {
                    times if times == *theirs => other.clone(),
                    times if times == *ours => self.clone(),
                    times => Self::of(Node::Leaf(times)),
                }
            }
            (
                Some(Node::Branch { shift, children: ours }),
                Some(Node::Branch { children: theirs, .. }),
            ) => {
                let children: [Self; FANOUT] = array::from_fn(|at| ours[at].join(&theirs[at]));
                let equals = |side: &[Self]| children.iter().zip(side).all(|(a, b)| a.is(b));
                if equals(theirs) {
                    other.clone()
                } else if equals(ours) {
                    self.clone()
                } else {
                    Self::of(Node::Branch { shift: *shift, children })
                }
            }
            (None, _) => other.clone(),
            (Some(_), _) => self.clone(),
        }
    }
}
