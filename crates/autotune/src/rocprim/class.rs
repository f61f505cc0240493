//! rocPRIM's classes of types, and the C++ conditions that tell them apart.

use crate::config::Name;
use anyhow::{Context, Result};
use std::fmt;

/// Stands for its class in merge sorts alone.
const PAIR: &str = "custom_type<char,double>";

/// The types that are measured, with their other spellings, their class's sizes (above the first, up
/// to the second), and whether they are floats.
const TYPES: &[(&str, &[&str], [u32; 2], bool)] = &[
    ("double", &["f64"], [4, 8], true),
    ("float", &["f32"], [2, 4], true),
    ("rocprim::half", &["half", "__half", "f16"], [0, 2], true),
    ("rocprim::int128_t", &["int128_t", "i128"], [8, 16], false),
    (PAIR, &["common::custom_type<char,double>", "custom<i8,f64>"], [8, 16], false),
    ("int64_t", &["long long", "i64"], [4, 8], false),
    ("int", &["int32_t", "i32"], [2, 4], false),
    ("short", &["int16_t", "i16"], [1, 2], false),
    ("int8_t", &["i8"], [0, 1], false),
];

/// A template parameter of a picker.
pub(super) struct Selector {
    pub(super) name: Name,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A type, told apart by its size and by whether it is a float.
    Type,
    /// A type, told apart by its size alone.
    Size,
    Constant,
}

/// What a record has for a selector.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Argument {
    /// A place in [`TYPES`].
    Type(usize),
    Empty,
    /// A type that no class is based on.
    Other(String),
    Constant(u32),
}

/// The arguments of all of an algorithm's selectors.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Class(pub(super) Vec<(Name, Argument)>);

/// From a C++ parameter list, as in `class value_type, unsigned int channels`. The types in
/// `by_size`, or if it is empty all but the first, go by size alone.
pub(super) fn selectors(parameters: &str, by_size: &str) -> Result<Vec<Selector>> {
    let parse = |(index, parameter): (usize, &str)| {
        let (kind, name) = parameter.trim().rsplit_once(' ')?;
        let is_listed = by_size.split([',', ' ']).any(|listed| listed == name);
        let kind = match kind.trim() {
            "class" | "typename" if is_listed || (by_size.is_empty() && index > 0) => Kind::Size,
            "class" | "typename" => Kind::Type,
            _ => Kind::Constant,
        };
        Some(Selector { name: name.parse().ok()?, kind })
    };
    let selectors: Option<_> = parameters.split(',').enumerate().map(parse).collect();
    selectors.with_context(|| format!("`{parameters}` is not a list of template parameters"))
}

impl Argument {
    pub(super) fn of_type(name: &str) -> Self {
        let known =
            TYPES.iter().position(|(own, others, ..)| *own == name || others.contains(&name));
        match name {
            "empty" | "empty_type" | "rocprim::empty_type" => Self::Empty,
            _ => known.map_or_else(|| Self::Other(name.into()), Self::Type),
        }
    }
}

impl Class {
    /// The C++ condition for the class, unless the measured types stand for none.
    pub(super) fn condition(&self, algorithm: &str, selectors: &[Selector]) -> Option<String> {
        let mut terms = Vec::new();
        for ((name, argument), Selector { kind, .. }) in self.0.iter().zip(selectors) {
            let is_empty = format!("std::is_same<{name}, rocprim::empty_type>::value");
            match *argument {
                Argument::Constant(value) => terms.push(format!("({name} == {value})")),
                Argument::Empty => terms.push(format!("({is_empty})")),
                Argument::Other(_) => return None,
                Argument::Type(place) => {
                    let (measured, _, [above, most], is_float) = TYPES[place];
                    if measured == PAIR && !algorithm.starts_with("device_merge_sort") {
                        return None;
                    }
                    let not = if is_float { "" } else { "!" };
                    match kind {
                        Kind::Type => terms
                            .push(format!("{not}bool(rocprim::is_floating_point<{name}>::value)")),
                        _ if is_float => return None,
                        // The empty type has one byte too.
                        _ => terms.extend((above == 0).then(|| format!("(!{is_empty})"))),
                    }
                    terms.push(format!("(sizeof({name}) <= {most})"));
                    terms.extend((above > 0).then(|| format!("(sizeof({name}) > {above})")));
                }
            }
        }
        Some(terms.join(" && "))
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.0.iter().map(|(name, argument)| match argument {
            Argument::Type(place) => format!("{name} = {}", TYPES[*place].0),
            Argument::Empty => format!("{name} = empty_type"),
            Argument::Other(text) => format!("{name} = {text}"),
            Argument::Constant(value) => format!("{name} = {value}"),
        });
        out.write_str(&Vec::from_iter(terms).join(", "))
    }
}
