//! hipDNN's enumerations, each with its wire code and JSON spelling.

use std::fmt;

/// An enumeration as the formats see it.
pub(crate) trait Coded: Copy + 'static {
    const VARIANTS: &[Self];
    fn code(&self) -> i8;
    fn name(&self) -> &'static str;
}

macro_rules! coded {
    ($($(#[$meta:meta])* $type:ident {
        $($variant:ident = $code:literal $name:literal: $doc:literal,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = $doc] $variant = $code,)*
        }

        impl $type {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl Coded for $type {
            const VARIANTS: &[Self] = Self::ALL;

            fn code(&self) -> i8 {
                *self as i8
            }

            fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

coded! {
    /// The type of a tensor's elements.
    DataType {
        F32 = 1 "float": "32-bit float.",
        F16 = 2 "half": "IEEE 16-bit float.",
        Bf16 = 3 "bfloat16": "16-bit float with the range of `F32`.",
        F64 = 4 "double": "64-bit float.",
        U8 = 5 "uint8": "8-bit unsigned integer.",
        I32 = 6 "int32": "32-bit integer.",
        I8 = 7 "int8": "8-bit integer.",
        F8E4M3 = 8 "fp8_e4m3": "8-bit float with 4 bits of exponent, and no infinity.",
        F8E5M2 = 9 "fp8_e5m2": "8-bit float with 5 bits of exponent.",
        F8E8M0 = 10 "fp8_e8m0": "A power of two, as a block's scale.",
        F4E2M1 = 11 "fp4_e2m1": "4-bit float, packed.",
        F6E2M3 = 12 "fp6_e2m3": "6-bit float with 2 bits of exponent, packed.",
        F6E3M2 = 13 "fp6_e3m2": "6-bit float with 3 bits of exponent, packed.",
        I4 = 14 "int4": "4-bit integer, packed.",
        I64 = 15 "int64": "64-bit integer.",
        Bool = 16 "boolean": "One byte, 0 or 1.",
        F8E4M3Fnuz = 17 "fp8_e4m3_fnuz": "AMD's form of `F8E4M3`, with no negative zero.",
        F8E5M2Fnuz = 18 "fp8_e5m2_fnuz": "AMD's form of `F8E5M2`, with no negative zero or infinity.",
    }

    /// A function of the elements `a`, `b` and `c` of up to three tensors. Truth is 1 or 0, and
    /// all but 0 is true. A `Backward` mode is `a` times the activation's derivative at `b`.
    PointwiseMode {
        Abs = 1 "abs": "`|a|`",
        Add = 2 "add": "`a + b`",
        AddSquare = 3 "add_square": "`a + b²`",
        Select = 4 "binary_select": "`a` where `c` is true, else `b`",
        Ceil = 5 "ceil": "`⌈a⌉`",
        Equal = 6 "cmp_eq": "`a = b`",
        GreaterEqual = 7 "cmp_ge": "`a ≥ b`",
        Greater = 8 "cmp_gt": "`a > b`",
        LessEqual = 9 "cmp_le": "`a ≤ b`",
        Less = 10 "cmp_lt": "`a < b`",
        NotEqual = 11 "cmp_neq": "`a ≠ b`",
        Div = 12 "div": "`a / b`",
        EluBackward = 13 "elu_bwd": "The gradient of `Elu`",
        Elu = 14 "elu_fwd": "`a` if positive, else `α(eᵃ − 1)`",
        Erf = 15 "erf": "The error function",
        Exp = 16 "exp": "`eᵃ`",
        Floor = 17 "floor": "`⌊a⌋`",
        GeluTanhBackward = 18 "gelu_approx_tanh_bwd": "The gradient of `GeluTanh`",
        GeluTanh = 19 "gelu_approx_tanh_fwd": "`Gelu`, approximated with tanh",
        GeluBackward = 20 "gelu_bwd": "The gradient of `Gelu`",
        Gelu = 21 "gelu_fwd": "`a Φ(a)`",
        Index = 22 "gen_index": "The element's position along an axis",
        Identity = 23 "identity": "`a`",
        Log = 24 "log": "`ln a`",
        And = 25 "logical_and": "`a ∧ b`",
        Not = 26 "logical_not": "`¬a`",
        Or = 27 "logical_or": "`a ∨ b`",
        Max = 28 "max_op": "`max(a, b)`",
        Min = 29 "min_op": "`min(a, b)`",
        Mul = 30 "mul": "`a b`",
        Neg = 31 "neg": "`−a`",
        Reciprocal = 32 "reciprocal": "`1 / a`",
        ReluBackward = 33 "relu_bwd": "The gradient of `Relu`",
        Relu = 34 "relu_fwd": "`a` clipped above, and sloping below the lower clip",
        Rsqrt = 35 "rsqrt": "`1 / √a`",
        SigmoidBackward = 36 "sigmoid_bwd": "The gradient of `Sigmoid`",
        Sigmoid = 37 "sigmoid_fwd": "`1 / (1 + e⁻ᵃ)`",
        Sin = 38 "sin": "`sin a`",
        SoftplusBackward = 39 "softplus_bwd": "The gradient of `Softplus`",
        Softplus = 40 "softplus_fwd": "`ln(1 + exp(βa)) / β`",
        Sqrt = 41 "sqrt": "`√a`",
        Sub = 42 "sub": "`a − b`",
        SwishBackward = 43 "swish_bwd": "The gradient of `Swish`",
        Swish = 44 "swish_fwd": "`a sigmoid(βa)`",
        Tan = 45 "tan": "`tan a`",
        TanhBackward = 46 "tanh_bwd": "The gradient of `Tanh`",
        Tanh = 47 "tanh_fwd": "`tanh a`",
    }

    /// How a reduction combines elements.
    ReductionMode {
        Sum = 1 "add": "The sum.",
        Product = 2 "mul": "The product.",
        Min = 3 "min": "The least.",
        Max = 4 "max": "The greatest.",
        AbsMax = 5 "amax": "The greatest magnitude.",
        Mean = 6 "avg": "The mean.",
        Norm1 = 7 "norm1": "The sum of magnitudes.",
        Norm2 = 8 "norm2": "The root of the sum of squares.",
        NonzeroProduct = 9 "mul_no_zeros": "The product of all but zeros.",
    }

    /// Whether a convolution mirrors its filter.
    ConvolutionMode {
        Flipped = 1 "CONVOLUTION": "Mirrored, as in mathematics.",
        CrossCorrelation = 2 "CROSS_CORRELATION": "As stored, as in neural networks.",
    }

    /// How pooling combines a window.
    PoolingMode {
        Max = 1 "maxpool": "The greatest element.",
        Mean = 2 "avgpool_exclude_padding": "The mean of the elements inside the tensor.",
        PaddedMean = 3 "avgpool_include_padding": "The mean, counting padding as zeros.",
    }

    /// What max pooling finds in the padding.
    Padding {
        Unset = 0 "padding_not_set": "Zero, as in hipDNN's reference.",
        NegativeInfinity = 1 "neg_inf_pad": "Nothing that can win.",
        Zero = 2 "zero_pad": "Zero.",
    }

    /// The corner of the attention scores through which the diagonal runs.
    Diagonal {
        TopLeft = 0 "TOP_LEFT": "The first query meets the first key.",
        BottomRight = 1 "BOTTOM_RIGHT": "The last query meets the last key.",
    }

    /// What a norm is run for.
    NormPhase {
        Unset = 0 "NOT_SET": "Training if it has statistics to save, and otherwise inference.",
        Inference = 1 "INFERENCE": "Inference.",
        Training = 2 "TRAINING": "Training.",
    }

    /// How an engine is asked to compute attention.
    AttentionForm {
        Auto = 0 "AUTO": "As it likes.",
        Composite = 1 "COMPOSITE": "From products and a softmax.",
        Unified = 2 "UNIFIED": "As one operation.",
    }

    /// How tokens reach the experts of a grouped matmul.
    Routing {
        None = 0 "none": "They are already in order of expert.",
        Gather = 1 "gather": "Inputs are read through an index.",
        Scatter = 2 "scatter": "Results are written through an index.",
    }

    /// What the gate of linear attention holds.
    GateDomain {
        Log = 0 "log": "The logarithm of the decay.",
        Linear = 1 "linear": "The decay.",
    }
}

impl PointwiseMode {
    /// How many tensors it takes.
    pub fn arity(self) -> usize {
        use PointwiseMode::*;
        match self {
            Select => 3,
            Add | AddSquare | Div | Max | Min | Mul | Sub | And | Or => 2,
            Equal | NotEqual | Greater | GreaterEqual | Less | LessEqual => 2,
            mode if mode.is_backward() => 2,
            _ => 1,
        }
    }

    /// Whether it is the gradient of an activation.
    pub fn is_backward(self) -> bool {
        self.name().ends_with("_bwd")
    }
}
