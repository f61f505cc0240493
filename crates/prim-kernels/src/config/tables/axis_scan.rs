//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::AxisConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<AxisConfig>] = &[
];
