//! rocPRIM's names for GPUs.

use crate::config::Name;
use crate::gpu::{self, Gpu};
use anyhow::{Context, Result};

/// The enumerators of `target_arch`.
const ARCHITECTURES: &str = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1011 gfx1012 \
    gfx1030 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1170 gfx1171 gfx1200 gfx1201";
/// The enumerators of `gpu`.
const MODELS: &str =
    "mi50 mi100 mi210 mi300x mi300a mi308x mi325x mi350x v620 rx6900 rx7900 rx9060 rx9070";

const USUAL_FALLBACK: &str = "mi100";

pub(super) fn identify(arch: &str, product: &str) -> Result<Gpu> {
    let known = ARCHITECTURES.split(' ').find(|known| *known == gpu::without_features(arch));
    let arch = known.with_context(|| {
        format!("{arch:?} is an unknown architecture; rocPRIM's are {ARCHITECTURES}")
    })?;
    let squeezed = product.to_ascii_lowercase().replace(' ', "");
    let model = MODELS.split(' ').find(|model| squeezed.contains(model)).unwrap_or_else(|| {
        eprintln!("warning: rocPRIM has no name for {product:?}, so it counts as a generic {arch}");
        "generic"
    });
    Ok(Gpu { arch: Name::from_text(arch), model: Name::from_text(model) })
}

/// Its type in C++.
pub(super) fn comp_target(Gpu { arch, model }: &Gpu) -> String {
    let generation = gpu::generation(arch).unwrap_or("unknown");
    format!("comp_target<gen::{generation}, target_arch::{arch}, gpu::{model}, rep::amdgcn>")
}

/// What unknown GPUs get in a new header: the MI100, or else the first.
pub(super) fn fallback<'a>(mut measured: impl Iterator<Item = &'a Gpu> + Clone) -> Option<&'a Gpu> {
    measured.clone().find(|gpu| &*gpu.model == USUAL_FALLBACK).or_else(|| measured.next())
}
