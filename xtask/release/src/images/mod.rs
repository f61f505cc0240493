//! Container images: built parents first, smoke-tested, uploaded by digest, and only then tagged.

mod context;
mod engine;
mod pin;
mod pipeline;
mod reference;
mod runner;
mod table;

pub use engine::EngineKind;
pub use pin::{PinnedTable, pin};
pub use pipeline::{Options, Published, Source, build, publish};
pub use table::{Arch, Image, Selection, TABLE, Table};
