//! The settings that an engine offers, and those chosen for a plan.

use std::collections::BTreeMap;
use std::fmt;

/// The value of a knob.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum KnobValue {
    /// An integer; also a switch, as 0 or 1.
    Int(i64),
    /// A real number.
    Float(f64),
    /// Text.
    String(String),
}

impl KnobValue {
    #[doc(hidden)]
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Int(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::String(value) => value.as_str().into(),
        }
    }
}

impl From<i64> for KnobValue {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for KnobValue {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<&str> for KnobValue {
    fn from(value: &str) -> Self {
        Self::String(value.into())
    }
}

impl fmt::Display for KnobValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::String(value) => f.write_str(value),
        }
    }
}

/// Knob values by knob ID.
pub type Settings = BTreeMap<String, KnobValue>;

/// The values that a knob takes. Ranges include both ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constraint {
    /// Any value of the default's type.
    Any,
    /// One of these values.
    OneOf(Vec<KnobValue>),
    /// An integer in a range.
    Ints {
        /// The least value, from which steps count.
        min: i64,
        /// The greatest value.
        max: i64,
        /// The distance between values.
        step: i64,
    },
    /// A real number from the first to the second.
    Floats(f64, f64),
    /// Text of at most this many bytes.
    MaxLength(usize),
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any value"),
            Self::OneOf(values) => {
                let values: Vec<_> = values.iter().map(KnobValue::to_string).collect();
                write!(f, "one of {}", values.join(", "))
            }
            Self::Ints { min, max, step: ..=1 } => write!(f, "{min} to {max}"),
            Self::Ints { min, max, step } => write!(f, "{min} to {max} in steps of {step}"),
            Self::Floats(min, max) => write!(f, "{min:?} to {max:?}"),
            Self::MaxLength(bytes) => write!(f, "at most {bytes} bytes"),
        }
    }
}

/// A setting that an engine offers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Knob {
    /// Its name.
    pub id: String,
    /// What it does.
    pub description: String,
    /// Its value when unset, which also gives its type.
    pub default: KnobValue,
    /// The values that it takes.
    pub constraint: Constraint,
    /// Whether setting it earns a warning.
    pub deprecated: bool,
}

impl Knob {
    /// Set to 1 in a throwaway plan, so that an engine can search and remember its own choices.
    pub const BENCHMARKING: &str = "global.benchmarking";
    /// The most workspace, in bytes, that a plan may need.
    pub const WORKSPACE_LIMIT: &str = "global.workspace_size_limit";
    /// Starts the ID of a knob that affects speed alone, which tuning may therefore vary unasked.
    pub const TUNABLE_PREFIX: &str = "tune.";

    /// A knob that is not deprecated.
    pub fn new(
        id: &str,
        description: &str,
        default: impl Into<KnobValue>,
        constraint: Constraint,
    ) -> Self {
        let (id, description, default) = (id.into(), description.into(), default.into());
        Self { id, description, default, constraint, deprecated: false }
    }

    /// Checks a value's type and range, or says what the knob takes.
    pub fn check(&self, value: &KnobValue) -> Result<(), String> {
        use KnobValue::{Float, Int, String};
        if std::mem::discriminant(value) != std::mem::discriminant(&self.default) {
            let kind = match self.default {
                Int(_) => "an integer",
                Float(_) => "a real number, such as 1.0",
                String(_) => "text",
            };
            return Err(format!("knob `{}` takes {kind}, not `{value}`", self.id));
        }
        let allowed = match (&self.constraint, value) {
            (_, Float(value)) if value.is_nan() => false,
            (Constraint::Any, _) => true,
            (Constraint::OneOf(values), _) => values.contains(value),
            (&Constraint::Ints { min, max, step }, &Int(value)) => {
                (min..=max).contains(&value) && value.abs_diff(min) % step.max(1) as u64 == 0
            }
            (Constraint::Floats(min, max), Float(value)) => (min..=max).contains(&value),
            (&Constraint::MaxLength(bytes), String(value)) => value.len() <= bytes,
            _ => false,
        };
        let complaint = || format!("knob `{}` takes {}, not {value}", self.id, self.constraint);
        allowed.then_some(()).ok_or_else(complaint)
    }
}

/// What an engine says of itself for one graph.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct EngineDetails {
    /// The engine.
    pub engine_id: i64,
    /// Its knobs.
    pub knobs: Vec<Knob>,
}

/// An engine and the knob values chosen for it.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct EngineConfig {
    /// The engine.
    pub engine_id: i64,
    /// Knobs that are left out keep their defaults.
    pub settings: Settings,
}
