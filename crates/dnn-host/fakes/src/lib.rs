//! One fake plugin with many variations: those of hipDNN's own tests, under their IDs, and some
//! that are broken. A copy of this library is the variation that its file is named after. It
//! computes nothing, and appends a line for each plan and execution to `NAME.calls` beside it.

mod entry;

use std::ffi::CStr;

use dnn_plugin::{Constraint, Knob, KnobValue};

/// One variation.
#[derive(Clone, Copy, Debug)]
pub struct Fake {
    /// The stem of its file's name.
    pub name: &'static str,
    /// Its engines.
    pub engines: &'static [i64],
    /// The symbols that must be taken out of its copy.
    pub lacks: &'static [&'static str],
    api_version: &'static CStr,
}

const OVERRIDES: &str = "hipdnnEnginePluginExecuteOpGraphWithOverrides";

const fn fake(name: &'static str, engines: &'static [i64]) -> Fake {
    Fake { name, engines, lacks: &[OVERRIDES], api_version: c"1.0.0" }
}

impl Fake {
    const fn at(self, api_version: &'static CStr) -> Self {
        Self { api_version, lacks: &[], ..self }
    }

    const fn lacking(self, lacks: &'static [&'static str]) -> Self {
        Self { lacks, ..self }
    }
}

/// hipDNN's fakes.
pub const HIPDNN: [Fake; 19] = [
    fake("Good", &[-2]),
    fake("GoodDefault", &[-3]).lacking(&[OVERRIDES, "hipdnnPluginGetApiVersion"]),
    fake("NoApplicableEnginesA", &[-4]),
    fake("NoApplicableEnginesB", &[-5]),
    fake("ExecuteFails", &[-6]),
    fake("DuplicateIdA", &[-7]),
    fake("DuplicateIdB", &[-7]),
    fake("Knobs", &[-8, -9]),
    fake("KnobConstraintValidation", &[-10]),
    fake("IncompatibleVersion", &[-11]).at(c"999.0.0"),
    fake("OverrideImplementing", &[-12]).at(c"1.1.0"),
    fake("OverrideOmitting", &[-13]),
    fake("VersionLiar", &[-14]).at(c"1.1.0").lacking(&[OVERRIDES]),
    fake("SecondOverride", &[-15]).at(c"1.1.0"),
    fake("MalformedVersion", &[-16]).at(c"not.a.version"),
    fake("VersionZero", &[-17]).at(c"0.0.0"),
    fake("Autotune", &[-18, -19, -20, -21, -22, -23]),
    fake("PassByValue", &[-24]).at(c"1.2.0"),
    fake("PassByValueRecorder", &[-25]).at(c"1.2.0"),
];

/// Further variations, nearly all of them broken.
pub const OTHERS: [Fake; 14] = [
    fake("LaterMinor", &[-100]).at(c"1.9.3.abc12"),
    fake("NoDevice", &[-101]).lacking(&["ironstoneEnginePluginGetDevice"]),
    fake("MissingSymbol", &[-102]).lacking(&["hipdnnEnginePluginSetStream"]),
    fake("NullName", &[-103]),
    fake("NullError", &[-104]),
    fake("NoEngines", &[]),
    fake("RepeatedEngine", &[-105, -105]),
    fake("CountsTooMany", &[-106]),
    fake("HugeCount", &[-107]),
    fake("TooManyApplicable", &[-108]),
    fake("ForeignApplicable", &[-109]),
    fake("DamagedDetails", &[-110]),
    fake("NullDetails", &[-111]),
    fake("Misnamed", &[-112]),
];

/// The variation called `name`.
pub fn find(name: &str) -> Option<Fake> {
    HIPDNN.into_iter().chain(OTHERS).find(|fake| fake.name == name)
}

fn knobs(engine: i64) -> Vec<Knob> {
    let knob =
        |id, default: KnobValue, constraint| Knob::new(id, "A test's knob", default, constraint);
    let ints = |max, step| Constraint::Ints { min: 0, max, step };
    let words = |words: &[&str]| Constraint::OneOf(words.iter().map(|&word| word.into()).collect());
    let int = knob("test.int", 50.into(), ints(100, 10));
    let float = knob("test.float", 0.5.into(), Constraint::Floats(0.0, 1.0));
    let string = knob("test.string", "fast".into(), words(&["fast", "accurate", "balanced"]));
    let shared = knob("test.shared", 0.into(), ints(1, 1));
    let algorithm = knob("test.algorithm", "direct".into(), words(&["direct", "winograd"]));
    let block_size = knob(
        "test.block_size",
        16.into(),
        Constraint::OneOf([8, 16, 32, 64].map(Into::into).into()),
    );
    let benchmarking = knob(Knob::BENCHMARKING, 0.into(), ints(1, 1));
    let mut deprecated = knob("test.deprecated", 0.into(), Constraint::Any);
    deprecated.deprecated = true;
    match engine {
        -8 => vec![int, float, string, deprecated, shared],
        -9 => vec![block_size, algorithm, shared],
        -10 => vec![int, float, string],
        -18 => vec![benchmarking, knob("test.variant", 0.into(), ints(3, 1))],
        -19 => vec![algorithm],
        -23..=-21 => vec![benchmarking],
        -100 => vec![knob("test.wide", 0.into(), ints(i64::MAX, 1))],
        _ => Vec::new(),
    }
}
