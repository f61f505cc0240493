//! How the blocks of one launch talk to each other, with no fences and no clearing pass.

use crate::Plain;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use simt::Global;

/// So many mailboxes keep each of their words side by side. Every waiting wave polls the same few
/// rows, and this way a poll touches the fewest cache lines.
pub(super) const ROW: usize = 32;

/// A ticket counter, and words in which blocks post values.
///
/// A posted word carries 32 bits of a value and the launch's stamp, so one relaxed load tells both
/// whether it is there and what it is. What earlier launches posted has other stamps, and the
/// counter puts itself back to zero: a board can be used again as it is, with a new stamp.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Board {
    words: Global<u64>,
    stamp: u32,
}

impl Board {
    /// The counter has a cache line to itself.
    const COUNTER_WORDS: usize = 16;

    /// A board over `words`, which are all zero or were left by boards with other stamps. The stamp
    /// is not zero.
    pub const fn new(words: Global<u64>, stamp: u32) -> Self {
        Self { words, stamp }
    }

    /// The words that a board needs to hold `mailboxes` values of type `T`.
    pub const fn words<T>(mailboxes: usize) -> usize {
        Self::COUNTER_WORDS + mailboxes.next_multiple_of(ROW) * Mailboxes::<T>::WORDS
    }

    /// The board that starts so many words later in the same memory.
    #[inline(always)]
    pub(super) fn skip(self, words: usize) -> Self {
        Self { words: self.words.skip(words), ..self }
    }

    /// The next of the numbers `0..tickets`. A launch must draw all of them, or none.
    #[inline(always)]
    pub fn draw_ticket(self, tickets: usize) -> usize {
        if tickets == 1 {
            return 0;
        }
        let counter = self.words.cast::<u32>();
        let ticket = counter.fetch_add(0, 1);
        if ticket + 1 == tickets as u32 {
            counter.store(0, 0);
        }
        ticket as usize
    }

    /// The board's words, as mailboxes for values of type `T`.
    #[inline(always)]
    pub fn mailboxes<T>(self) -> Mailboxes<T> {
        Mailboxes { board: self, value: PhantomData }
    }
}

/// Places for values, each posted at most once in a launch and read by any block.
#[derive(Clone, Copy, Debug)]
pub struct Mailboxes<T> {
    board: Board,
    value: PhantomData<T>,
}

impl<T> Mailboxes<T> {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    /// The mailboxes from `first` on, which starts a row.
    #[inline(always)]
    pub(super) fn skip(self, first: usize) -> Self {
        let words = self.board.words.skip(first * Self::WORDS);
        Self { board: Board { words, ..self.board }, ..self }
    }

    /// Where a mailbox keeps its `piece`th word.
    #[inline(always)]
    const fn word(mailbox: usize, piece: usize) -> usize {
        Board::COUNTER_WORDS + (mailbox / ROW * Self::WORDS + piece) * ROW + mailbox % ROW
    }
}

/// A value, with room to be read as whole 32-bit pieces.
#[repr(C, align(4))]
struct Pieces<T>(T);

/// What a mailbox held: the pieces of a value, and the stamp of each. No byte is unset.
pub(super) struct Reading<T> {
    pieces: MaybeUninit<Pieces<T>>,
    stamps: MaybeUninit<Pieces<T>>,
}

impl<T: Plain> Reading<T> {
    pub(super) const NOTHING: Self =
        Self { pieces: MaybeUninit::zeroed(), stamps: MaybeUninit::zeroed() };

    /// It means nothing unless the reading is complete.
    #[inline(always)]
    pub(super) fn value(&self) -> T {
        // SAFETY: every byte is set, and any bytes are a valid `T`.
        unsafe { self.pieces.assume_init_ref() }.0
    }
}

impl<T: Plain> Mailboxes<T> {
    /// Posts a value.
    #[inline(always)]
    pub fn post(self, mailbox: usize, value: T) {
        let mut pieces = MaybeUninit::<Pieces<T>>::zeroed();
        // SAFETY: `Pieces<T>` starts with a `T`.
        unsafe { pieces.as_mut_ptr().cast::<T>().write(value) };
        for at in 0..Self::WORDS {
            // SAFETY: `Pieces<T>` is `WORDS` aligned words; `T` has no padding, and the rest is zero.
            let piece = unsafe { pieces.as_ptr().cast::<u32>().add(at).read() };
            let word = u64::from(self.board.stamp) << 32 | u64::from(piece);
            self.board.words.store(Self::word(mailbox, at), word);
        }
    }

    /// Starts reading a mailbox. Nothing waits for the loads until the reading is looked at.
    #[inline(always)]
    pub(super) fn read(self, mailbox: usize) -> Reading<T> {
        let mut reading = Reading::NOTHING;
        let words = self.board.words.skip(Self::word(mailbox, 0));
        for at in 0..Self::WORDS {
            let word = words.load(at * ROW);
            // SAFETY: `Pieces<T>` is `WORDS` aligned words.
            unsafe {
                reading.pieces.as_mut_ptr().cast::<u32>().add(at).write(word as u32);
                reading.stamps.as_mut_ptr().cast::<u32>().add(at).write((word >> 32) as u32);
            }
        }
        reading
    }

    /// Whether all of the value had arrived.
    #[inline(always)]
    pub(super) fn is_complete(self, reading: &Reading<T>) -> bool {
        let mut is_complete = true;
        for at in 0..Self::WORDS {
            // SAFETY: `Pieces<T>` is `WORDS` aligned words, and a reading has them all set.
            is_complete &=
                unsafe { reading.stamps.as_ptr().cast::<u32>().add(at).read() } == self.board.stamp;
        }
        is_complete
    }

    /// The value, if all of it has arrived.
    #[inline(always)]
    pub fn poll(self, mailbox: usize) -> Option<T> {
        let reading = self.read(mailbox);
        self.is_complete(&reading).then_some(reading.value())
    }

    /// The value, once it arrives. Whoever posts it must already be running.
    #[inline(always)]
    pub fn wait(self, mailbox: usize) -> T {
        loop {
            match self.poll(mailbox) {
                Some(value) => return value,
                None => simt::pause(20),
            }
        }
    }
}
