//! Finding a type's entry in a generated table. Which targets an entry serves is settled by the
//! generator.
//!
//! It is public for the tables of `dnn-kernels`, and may change in any release.

#![allow(missing_docs, reason = "a field that its name explains has none")]

/// The GPU model to prefer among those of the target that were measured, such as `nvidia_h200`.
const MODEL: &str = match option_env!("PRIM_GPU") {
    Some(model) => model,
    None => "none",
};

/// What a config is chosen by.
#[derive(Clone, Copy, Debug)]
pub struct Items {
    pub bytes: usize,
    pub float: bool,
    /// The size of a value that moves with each item.
    pub value_bytes: usize,
    /// A histogram's channels and active channels, if its kernel is compiled for them.
    pub channels: Option<[usize; 2]>,
}

impl Items {
    pub const fn of(bytes: usize) -> Self {
        Self { bytes, float: false, value_bytes: 0, channels: None }
    }
}

/// The winner of a class of types on one GPU. Sizes are ranges, and `None` matches anything.
#[derive(Debug)]
pub struct Entry<C> {
    /// The target and the model that it was measured on.
    pub gpu: [&'static str; 2],
    /// The targets that take it unless their model has its own.
    pub targets: &'static [&'static str],
    pub bytes: [usize; 2],
    pub value_bytes: [usize; 2],
    pub float: Option<bool>,
    pub channels: Option<[usize; 2]>,
    /// `None` where nothing beat the default.
    pub config: Option<C>,
}

impl<C> Entry<C> {
    const fn covers(&self, items: Items) -> bool {
        const fn within([least, most]: [usize; 2], size: usize) -> bool {
            least <= size && size <= most
        }
        let has_channels = match (self.channels, items.channels) {
            (Some(own), Some(its)) => own[0] == its[0] && own[1] == its[1],
            (own, _) => own.is_none(),
        };
        has_channels
            && !matches!(self.float, Some(float) if float != items.float)
            && within(self.bytes, items.bytes)
            && within(self.value_bytes, items.value_bytes)
    }
}

/// The measured config for `items` on the GPU that this is compiled for.
pub const fn find<C: Copy>(table: &[Entry<C>], items: Items) -> Option<C> {
    find_on([simt::target::NAME, MODEL], table, items)
}

const fn find_on<C: Copy>(
    [target, model]: [&str; 2],
    table: &[Entry<C>],
    items: Items,
) -> Option<C> {
    let (mut found, mut rest) = (None, table);
    while let [entry, others @ ..] = rest {
        if entry.covers(items) {
            if contains(&[entry.gpu[0]], target) && contains(&[entry.gpu[1]], model) {
                return entry.config;
            }
            if found.is_none() && contains(entry.targets, target) {
                found = Some(entry.config);
            }
        }
        rest = others;
    }
    found.flatten()
}

const fn contains(names: &[&str], name: &str) -> bool {
    match names {
        [first, rest @ ..] => first.eq_ignore_ascii_case(name) || contains(rest, name),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANY: Entry<u8> = Entry {
        gpu: ["sm_90", "h200"],
        targets: &["sm_90", "sm_100"],
        bytes: [3, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(1),
    };
    const TABLE: &[Entry<u8>] = &[
        Entry { channels: Some([4, 3]), config: Some(2), ..ANY },
        Entry { float: Some(true), config: None, ..ANY },
        ANY,
        Entry { gpu: ["sm_90", "h100"], targets: &[], config: Some(3), ..ANY },
    ];

    #[test]
    fn a_model_comes_before_its_target() {
        let on = |gpu| find_on(gpu, TABLE, Items::of(4));
        assert_eq!([on(["sm_90", "h100"]), on(["sm_90", "h20"])], [Some(3), Some(1)]);
        assert_eq!([on(["sm_100", "h100"]), on(["gfx942", "h100"])], [Some(1), None]);
    }

    #[test]
    fn the_first_class_that_covers_a_type_decides() {
        let of = |items| find_on(["sm_90", "none"], TABLE, items);
        assert_eq!([2, 3, 4, 5].map(|bytes| of(Items::of(bytes))), [None, Some(1), Some(1), None]);
        assert_eq!(of(Items { float: true, ..Items::of(4) }), None);
        assert_eq!(of(Items { value_bytes: 4, ..Items::of(4) }), None);
        assert_eq!(of(Items { channels: Some([4, 3]), ..Items::of(4) }), Some(2));
        assert_eq!(of(Items { channels: Some([4, 4]), ..Items::of(4) }), Some(1));
    }
}
