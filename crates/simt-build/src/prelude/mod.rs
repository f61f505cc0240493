//! The LLVM IR that each kernel is linked with: its entry point, and the `simt_*` functions that
//! Rust cannot spell. In the `.ll` files, `{{name}}` stands for a value of [`render`].

use crate::link::Entry;
use crate::{Target, Vendor};

/// The one symbol that stays undefined: the launch gives it its size.
pub(crate) const WORKGROUP_MEMORY: &str = "simt_shared";

/// SIMDs in a compute unit (GCN, CDNA) or workgroup processor (RDNA).
const AMD_SIMDS: u32 = 4;

pub(crate) fn render(entry: &Entry, target: &Target) -> String {
    let simt::KernelInfo { threads, min_blocks, params_bytes, .. } = entry.info;
    let (vendor, device, workgroup) = match target.vendor {
        Vendor::Amd => (include_str!("amdgpu.ll"), "agent", "workgroup"),
        Vendor::Nvidia => (include_str!("nvptx.ll"), "device", "block"),
    };
    let copies = match target.vendor {
        Vendor::Amd => "",
        Vendor::Nvidia if target.name == "sm_75" => include_str!("copy_plain.ll"),
        Vendor::Nvidia => include_str!("copy_async.ll"),
    };
    let matrices = match target.vendor {
        Vendor::Nvidia if target.name != "sm_75" => {
            let formats = [("f16", "<2 x half>", "f32.f32"), ("bf16", "i32", "bf16")];
            let products = formats.map(|(format, pair, suffix)| {
                include_str!("multiply.ll")
                    .replace("{{format}}", format)
                    .replace("{{pair}}", pair)
                    .replace("{{suffix}}", suffix)
            });
            include_str!("matrix.ll").to_string() + &products.concat()
        }
        _ => String::new(),
    };
    // No kernel lets the next start before its own blocks end: those then crowd onto the compute units
    // that are free first, which was up to a quarter slower.
    let await_earlier = match target.name.strip_prefix("sm_").map(str::parse) {
        Some(Ok(90u32..)) => {
            format!(r#"call void asm sideeffect "{}", "~{{memory}}"()"#, simt::pack::AWAIT_EARLIER)
        }
        _ => String::new(),
    };
    let occupancy = match target.vendor {
        _ if min_blocks == 0 => String::new(),
        Vendor::Amd => {
            let waves =
                min_blocks.saturating_mul(threads.div_ceil(target.wave)).div_ceil(AMD_SIMDS);
            format!(r#""amdgpu-waves-per-eu"="{waves}""#)
        }
        Vendor::Nvidia => format!(r#""nvvm.minctasm"="{min_blocks}""#),
    };
    let memories = [("device", "1", device), ("workgroup", "3", workgroup)];
    let atomics = memories.map(|(memory, space, scope)| {
        let text = include_str!("atomics.ll")
            .replace("{{memory}}", memory)
            .replace("{{space}}", space)
            .replace("{{scope}}", scope);
        [("32", "4"), ("64", "8")]
            .map(|(bits, bytes)| text.replace("{{bits}}", bits).replace("{{bytes}}", bytes))
            .concat()
    });

    let values: [(_, &dyn ToString); _] = [
        ("kernel", &entry.name),
        ("threads", &threads),
        ("occupancy", &occupancy),
        ("await_earlier", &await_earlier),
        ("params_bytes", &params_bytes),
        ("params_alignment", &entry.params_alignment),
        ("lanes", &target.wave),
        ("device", &device),
        ("workgroup", &workgroup),
    ];
    let text = [include_str!("common.ll"), &atomics.concat(), vendor, copies, &matrices].concat();
    values.iter().fold(text, |text, (name, value)| {
        text.replace(&format!("{{{{{name}}}}}"), &value.to_string())
    })
}
