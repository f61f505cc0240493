//! Turns a stored array into the contents of a tensor's buffer.

use anyhow::{Result, anyhow, bail, ensure};
use dnn_host::{DataType, Graph, Tensor, Uid, strides_in_order};

/// The type of a stored array's elements, which may be one that no tensor has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Element {
    Tensor(DataType),
    I16,
    /// An unsigned integer of this many bytes.
    Unsigned(usize),
}

impl Element {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Tensor(data_type) => data_type.size(),
            Self::I16 => 2,
            Self::Unsigned(bytes) => bytes,
        }
    }

    fn is_integer(self) -> bool {
        !matches!(self, Self::Tensor(data_type) if !data_type.is_integer())
    }

    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::Tensor(data_type) => data_type.read(bytes),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::Unsigned(len) => {
                bytes[..len].iter().rev().fold(0u64, |sum, &byte| sum << 8 | u64::from(byte)) as f64
            }
        }
    }
}

/// A little-endian array from a file.
pub(crate) struct Array<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) element: Element,
    pub(crate) shape: Vec<usize>,
    pub(crate) is_column_major: bool,
}

/// The tensor that an array is for.
#[derive(Clone, Copy)]
pub(crate) struct Destination<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) tensor: &'a Tensor,
    /// Whether the array has the tensor's last two axes swapped.
    pub(crate) is_transposed: bool,
}

impl Destination<'_> {
    pub(crate) fn fill(self, array: &Array<'_>) -> Result<Vec<u8>> {
        let (source, tensor) = (self.layout_of(array)?, self.tensor);
        let (size, target) = (array.element.size(), tensor.passed_type());
        ensure!(
            target.bits() >= 8,
            "{tensor} is {target}, and no array is converted to a packed type"
        );
        let (len, needed) = (array.bytes.len(), source.elements() * size);
        ensure!(len >= needed, "it is cut short: it has {len} of {needed} bytes");
        let is_alike = array.element == Element::Tensor(target);
        if is_alike && source.is_packed() && tensor.is_packed() {
            return Ok(array.bytes[..needed].into());
        }

        let value = |index: usize| array.element.read(&array.bytes[index * size..]);
        let hides = self.hides_keys(array.element, (0..source.elements()).map(value))?;
        let bytes = tensor.extent() * target.size();
        let mut converted: Vec<u8> = bytemuck::try_zeroed_vec(bytes)
            .map_err(|()| anyhow!("there is no memory for the {bytes} bytes of {tensor}"))?;
        for (from, to) in source.offsets().zip(tensor.offsets()) {
            let to = &mut converted[to * target.size()..][..target.size()];
            if is_alike {
                to.copy_from_slice(&array.bytes[from * size..][..size]);
                continue;
            }
            let value = if hides { value(from).ln() } else { value(from) };
            target.write(value, to);
            let fits = !target.is_integer() || target.read(to) == value;
            ensure!(fits, "it holds {value}, but {tensor} is {target}");
        }
        Ok(converted)
    }

    /// The array's strides, at the tensor's dims. Shapes may differ only in dimensions of 1.
    fn layout_of(self, array: &Array<'_>) -> Result<Tensor> {
        let Self { tensor, is_transposed, .. } = self;
        let squeezed =
            |dims: &[usize]| Vec::from_iter(dims.iter().copied().filter(|&dim| dim != 1));
        let swapped = |sizes: &[usize], swaps: bool| {
            let mut sizes = sizes.to_vec();
            if let (true, [.., rows, columns]) = (swaps, &mut sizes[..]) {
                std::mem::swap(rows, columns);
            }
            sizes
        };
        let dims = swapped(&tensor.dims, is_transposed);
        if squeezed(&array.shape) != squeezed(&dims) {
            let hint = match squeezed(&array.shape) == squeezed(&swapped(&dims, true)) {
                true if is_transposed => ", so it fits without --transpose",
                true => "; --transpose reads its transpose",
                false => "",
            };
            bail!("it has shape {:?}, but {tensor} has dims {:?}{hint}", array.shape, tensor.dims);
        }
        let mut order = Vec::from_iter(0..dims.len());
        if array.is_column_major {
            order.reverse();
        }
        let mut source = Tensor::new(Uid(0), "", DataType::U8, &tensor.dims);
        source.strides = swapped(&strides_in_order(&dims, &order), is_transposed);
        Ok(source)
    }

    /// Whether the array says which keys are seen, for a mask that is added to scores: false must
    /// then become −∞. Values that could be meant either way are refused.
    fn hides_keys(self, element: Element, mut values: impl Iterator<Item = f64>) -> Result<bool> {
        let Self { graph, tensor, .. } = self;
        let (as_mask, otherwise) = graph.mask_uses(tensor.uid);
        let is_truth = |value: f64| value == 0.0 || value == 1.0;
        if !as_mask {
            Ok(false)
        } else if tensor.data_type == DataType::Bool {
            let odd = values.find(|&value| !is_truth(value));
            odd.map_or(Ok(false), |odd| bail!("it holds {odd}, but the mask {tensor} is boolean"))
        } else if element == Element::Tensor(DataType::Bool) {
            ensure!(!otherwise, "it is boolean, but {tensor} is both a mask and an operand");
            Ok(true)
        } else {
            ensure!(
                !(element.is_integer() && values.all(is_truth)),
                "it holds only 0 and 1, but the mask {tensor} is added to the scores; save it as \
                 bool to hide keys, or as float to add it"
            );
            Ok(false)
        }
    }
}
