//! What a record says that it measured: an algorithm, a class and a config.

use super::class::{Argument, Class, Kind, Selector};
use crate::config::{Config, Name};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

/// Benchmarks whose names are not those of the headers that they tune.
const HEADERS: [(&str, &str); 6] = [
    ("device_binary_search_binary_search", "device_binary_search"),
    ("device_binary_search_lower_bound", "device_lower_bound"),
    ("device_binary_search_upper_bound", "device_upper_bound"),
    ("device_run_length_encode_non_trivial_runs", "device_run_length_encode_non_trivial"),
    ("device_segmented_radix_sort_keys", "device_segmented_radix_sort"),
    ("device_segmented_radix_sort_pairs", "device_segmented_radix_sort"),
];

/// A record's keys. Those that are left when the rest have been taken describe its workload.
pub(super) struct Meta(pub(super) Map<String, Value>);

impl Meta {
    /// The header's name, as in `device_histogram`.
    pub(super) fn take_algorithm(&mut self) -> Result<Name> {
        let level = self.take_text("lvl")?.unwrap_or_else(|| "device".into()) + "_";
        let name = self.take_text("algo")?.context("missing field `algo`")?;
        let mut name = format!("{level}{}", name.strip_prefix(&level).unwrap_or(&name));
        // Even and range histograms share their configs.
        if name != "device_histogram"
            && let Some(variant) = self.take_text("subalgo")?
        {
            name = format!("{name}_{variant}");
        }
        if name == "device_adjacent_difference"
            && self.0.remove("inplace").as_ref().and_then(number) == Some(1)
        {
            name += "_inplace";
        }
        // primbench's searches have keys where their headers have values.
        if name.starts_with("device_binary_search")
            && let Some(key_type) = self.0.remove("key_type")
        {
            self.0.entry("value_type").or_insert(key_type);
        }
        let header = HEADERS.iter().find(|(benchmark, _)| *benchmark == name);
        header.map_or(&*name, |(_, header)| header).parse().map_err(|error| anyhow!("{error}"))
    }

    pub(super) fn take_class(&mut self, selectors: &[Selector]) -> Result<Class> {
        let argument = |(index, Selector { name, kind }): (usize, &Selector)| {
            let argument = match kind {
                Kind::Constant => (self.0.remove(&**name))
                    .map(|value| {
                        number(&value).with_context(|| format!("`{name}` is not a number"))
                    })
                    .transpose()?
                    .map(Argument::Constant),
                _ => self.take_text(name)?.as_deref().map(Argument::of_type),
            };
            let absent = (*kind == Kind::Size && index > 0).then_some(Argument::Empty);
            let argument =
                argument.or(absent).with_context(|| format!("missing field `{name}`"))?;
            Ok((name.clone(), argument))
        };
        selectors.iter().enumerate().map(argument).collect::<Result<_>>().map(Class)
    }

    /// Keeps the fields that are numbers or enumerators, so that nothing else can reach a header.
    pub(super) fn take_config(&mut self) -> Result<Config> {
        let mut config = Config::default();
        match self.0.remove("cfg").context("missing field `cfg`")? {
            Value::Object(fields) => add_fields(&mut config, "", fields),
            Value::String(text) if text.starts_with("default") => return Ok(config),
            _ => bail!("`cfg` is neither an object nor \"default_config\""),
        }
        ensure!(!config.is_empty(), "`cfg` has no number and no enumerator");
        Ok(config)
    }

    pub(super) fn into_workload(self) -> String {
        Value::Object(self.0).to_string()
    }

    fn take_text(&mut self, key: &str) -> Result<Option<String>> {
        match self.0.remove(key) {
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => bail!("`{key}` is not a string"),
            None => Ok(None),
        }
    }
}

/// The field `bs` of an inner object `sort` becomes `sort_bs`.
fn add_fields(config: &mut Config, prefix: &str, fields: Map<String, Value>) {
    for (name, value) in fields {
        let Ok(name) = Name::try_from(format!("{prefix}{name}")) else { continue };
        if let Some(number) = number(&value) {
            config.numbers.insert(name, number);
        } else if let Some(word) = value.as_str().and_then(enumerator) {
            config.words.insert(name, word);
        } else if let Value::Object(inner) = value {
            add_fields(config, &format!("{name}_"), inner);
        }
    }
}

fn number(value: &Value) -> Option<u32> {
    match value {
        Value::String(text) => text.parse().ok().or(text.parse::<bool>().ok().map(u32::from)),
        Value::Bool(flag) => Some((*flag).into()),
        _ => value.as_u64()?.try_into().ok(),
    }
}

/// The last part of a path such as `::rocprim::block_scan_algorithm::using_warp_scan`.
fn enumerator(path: &str) -> Option<Name> {
    let mut parts = path.trim_start_matches("::").split("::").map(|part| part.parse().ok());
    parts.try_fold(None, |_, part| part.map(Some))?
}
