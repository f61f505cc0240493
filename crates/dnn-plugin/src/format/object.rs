//! JSON objects in which no key may go unread.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::field::Value;

pub(super) type Result<T> = std::result::Result<T, String>;

/// An object, and the keys that have been asked of it.
pub(super) struct Object<'a> {
    json: &'a Json,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Object<'a> {
    /// Null counts as an empty object.
    pub(super) fn new(json: &'a Json, what: &str) -> Result<Self> {
        match json {
            Json::Null | Json::Object(_) => Ok(Self { json, asked: RefCell::default() }),
            _ => Err(format!("{what} must be an object, not {:.80}", json.to_string())),
        }
    }

    /// The value at `key`, which is null if there is none.
    pub(super) fn raw(&self, key: &'static str) -> &'a Json {
        self.asked.borrow_mut().push(key);
        &self.json[key]
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.json.get(key).is_some()
    }

    /// Reads `key` into `value`, and returns whether it is there and not null.
    pub(super) fn read(&self, key: &'static str, value: &mut dyn Value) -> Result<bool> {
        match self.raw(key) {
            Json::Null => Ok(false),
            json => value
                .read_json(json)
                .map(|()| true)
                .map_err(|kind| format!("`{key}` must be {kind}, not {:.80}", json.to_string())),
        }
    }

    /// The value at `key`, or the type's default.
    pub(super) fn get<T: Value + Default>(&self, key: &'static str) -> Result<T> {
        let mut value = T::default();
        self.read(key, &mut value).map(|_| value)
    }

    /// A key that has not been asked for. Any object may have a `_comment`.
    pub(super) fn stray(&self) -> Option<&'a str> {
        let keys = self.json.as_object().into_iter().flat_map(|object| object.keys());
        keys.map(String::as_str)
            .find(|key| *key != "_comment" && !self.asked.borrow().contains(key))
    }

    /// The keys that have been asked for, as a list in words.
    pub(super) fn known(&self) -> String {
        Vec::from_iter(self.asked.borrow().iter().map(|key| format!("`{key}`"))).join(", ")
    }

    /// Refuses a key that has not been asked for.
    pub(super) fn finish(&self) -> Result<()> {
        let refuse = |key| Err(format!("it has no key `{key:.80}`; its keys are {}", self.known()));
        self.stray().map_or(Ok(()), refuse)
    }
}

/// Any JSON in which no object has a key twice. A `Value` would keep only the last.
pub(super) struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($type:ty)?),)*) => {$(
        fn $method<E>(self $(, _: $type)?) -> std::result::Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept! {
        visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64),
        visit_str(&str),
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<Self, A::Error> {
        while list.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> std::result::Result<Self, A::Error> {
        let mut keys = BTreeSet::new();
        while let Some((key, Self)) = object.next_entry::<String, Self>()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format!("`{key:.80}` is given twice")));
            }
        }
        Ok(self)
    }
}
