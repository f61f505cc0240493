//! Gather along one axis.

use dnn_plugin::EngineError;
use dnn_plugin::schema::Gather;
use rayon::prelude::*;

use crate::layout::Operand;
use crate::{GRAIN, Result};

pub(crate) fn gather(op: &Gather, x: &Operand, indices: &[i32], out: &mut [f32]) -> Result<()> {
    let axis = op.axis_in(x.dims.len()).expect("the graph has checked the axis");
    let (len, inner) = (x.dims[axis], x.dims[axis + 1..].iter().product::<usize>());
    if let Some(position) = indices.iter().position(|&index| index < 0 || index as usize >= len) {
        let (index, last) = (indices[position], len - 1);
        return Err(EngineError::Invalid(format!(
            "gather's index at position {position} is {index}, not 0 to {last}"
        )));
    }
    let slices = out.par_chunks_mut(inner).with_min_len(GRAIN.div_ceil(inner));
    slices.enumerate().for_each(|(slice, out)| {
        let (outer, index) = (slice / indices.len(), indices[slice % indices.len()] as usize);
        out.copy_from_slice(&x.data[(outer * len + index) * inner..][..inner]);
    });
    Ok(())
}
