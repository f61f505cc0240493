//! Engine details and configurations as FlatBuffers.

use super::slots::{
    constraint, engine_config, engine_details, float_constraint, float_value, int_constraint,
    int_value, knob, knob_value, setting, string_constraint, string_value,
};
use super::table::{Offset, Reader, Slot, Table, WireError, Writer};
use crate::{Constraint, EngineConfig, EngineDetails, Knob, KnobValue};

type Result<T> = std::result::Result<T, WireError>;

impl EngineDetails {
    /// The details as a host receives them.
    pub fn to_wire(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let knobs = Vec::from_iter(self.knobs.iter().map(|knob| write_knob(&mut writer, knob)));
        let root = [
            (engine_details::ENGINE, Slot::Long(self.engine_id)),
            (engine_details::KNOBS, writer.vector(&knobs)),
        ];
        writer.finish(&root)
    }

    /// Verifies and reads a plugin's details.
    pub fn from_wire(bytes: &[u8]) -> Result<Self> {
        let reader = Reader::new(bytes);
        let root = reader.root()?;
        let knobs = root.tables(engine_details::KNOBS)?.map(read_knob).collect::<Result<_>>()?;
        Ok(Self { engine_id: root.scalar(engine_details::ENGINE)?, knobs })
    }
}

impl EngineConfig {
    /// The configuration as a plugin receives it.
    pub fn to_wire(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let settings = Vec::from_iter(self.settings.iter().map(|(id, value)| {
            let [tag, value] = write_value(&mut writer, value);
            let id = Slot::Pointer(writer.string(id));
            writer.table(&[(setting::ID, id), (setting::VALUE_TAG, tag), (setting::VALUE, value)])
        }));
        let root = [
            (engine_config::ENGINE, Slot::Long(self.engine_id)),
            (engine_config::SETTINGS, writer.vector(&settings)),
        ];
        writer.finish(&root)
    }

    /// Verifies and reads a host's configuration.
    pub fn from_wire(bytes: &[u8]) -> Result<Self> {
        let reader = Reader::new(bytes);
        let root = reader.root()?;
        let read = |table: Table| {
            Ok((table.string(setting::ID)?, read_value(table, setting::VALUE_TAG, setting::VALUE)?))
        };
        let settings = root.tables(engine_config::SETTINGS)?.map(read).collect::<Result<_>>()?;
        Ok(Self { engine_id: root.scalar(engine_config::ENGINE)?, settings })
    }
}

/// A union's tag and member.
fn write_value(writer: &mut Writer, value: &KnobValue) -> [Slot; 2] {
    let (tag, content) = match value {
        KnobValue::Int(value) => (knob_value::INT_VALUE, (int_value::VALUE, Slot::Long(*value))),
        KnobValue::Float(value) => {
            (knob_value::FLOAT_VALUE, (float_value::VALUE, Slot::Double(*value)))
        }
        KnobValue::String(value) => {
            (knob_value::STRING_VALUE, (string_value::VALUE, Slot::Pointer(writer.string(value))))
        }
    };
    [Slot::Byte(tag), Slot::Pointer(writer.table(&[content]))]
}

fn write_constraint(writer: &mut Writer, limits: &Constraint) -> [Slot; 2] {
    use constraint::{FLOAT_CONSTRAINT, INT_CONSTRAINT, STRING_CONSTRAINT};
    let (tag, slots) = match *limits {
        Constraint::Any => return [Slot::Absent; 2],
        Constraint::Ints { min, max, step } => {
            use int_constraint::{MAX, MIN, STEP};
            let slots = [(MIN, min), (MAX, max), (STEP, step)];
            (INT_CONSTRAINT, slots.map(|(slot, value)| (slot, Slot::Long(value))).to_vec())
        }
        Constraint::Floats(min, max) => {
            use float_constraint::{MAX, MIN};
            (FLOAT_CONSTRAINT, vec![(MIN, Slot::Double(min)), (MAX, Slot::Double(max))])
        }
        Constraint::MaxLength(bytes) => {
            let bytes = Slot::Int(bytes.try_into().unwrap_or(i32::MAX));
            (STRING_CONSTRAINT, vec![(string_constraint::MAX_LENGTH, bytes)])
        }
        Constraint::OneOf(ref values) => {
            let (mut ints, mut strings) = (Vec::new(), Vec::new());
            for value in values {
                match value {
                    KnobValue::Int(value) => ints.push(*value),
                    KnobValue::String(value) => strings.push(writer.string(value)),
                    // The format cannot list real numbers; the engine's own check still does.
                    KnobValue::Float(_) => return [Slot::Absent; 2],
                }
            }
            if strings.is_empty() {
                (INT_CONSTRAINT, vec![(int_constraint::LISTED, writer.vector(&ints))])
            } else {
                (STRING_CONSTRAINT, vec![(string_constraint::LISTED, writer.vector(&strings))])
            }
        }
    };
    [Slot::Byte(tag), Slot::Pointer(writer.table(&slots))]
}

fn write_knob(writer: &mut Writer, each: &Knob) -> Offset {
    let [id, description] =
        [&each.id, &each.description].map(|text| Slot::Pointer(writer.string(text)));
    let [default_tag, default] = write_value(writer, &each.default);
    let [constraint_tag, constraint] = write_constraint(writer, &each.constraint);
    writer.table(&[
        (knob::ID, id),
        (knob::DESCRIPTION, description),
        (knob::DEFAULT_VALUE_TAG, default_tag),
        (knob::DEFAULT_VALUE, default),
        (knob::CONSTRAINT_TAG, constraint_tag),
        (knob::CONSTRAINT, constraint),
        (knob::IS_DEPRECATED, Slot::Byte(each.deprecated.into())),
    ])
}

fn read_value(table: Table, tag_slot: u16, slot: u16) -> Result<KnobValue> {
    let content = table.table(slot)?;
    match table.scalar(tag_slot)? {
        knob_value::INT_VALUE => content.scalar(int_value::VALUE).map(KnobValue::Int),
        knob_value::FLOAT_VALUE => content.scalar(float_value::VALUE).map(KnobValue::Float),
        knob_value::STRING_VALUE => content.string(string_value::VALUE).map(KnobValue::String),
        tag => Err(WireError(format!("a knob value has tag {tag}"))),
    }
}

fn read_constraint(owner: Table) -> Result<Constraint> {
    let tag = owner.scalar(knob::CONSTRAINT_TAG)?;
    if tag == constraint::NONE {
        return Ok(Constraint::Any);
    }
    let table = owner.table(knob::CONSTRAINT)?;
    let (listed, limits): (Vec<KnobValue>, _) = match tag {
        constraint::INT_CONSTRAINT => {
            use int_constraint::{LISTED, MAX, MIN, STEP};
            let (min, max) = (table.scalar(MIN)?, table.scalar(MAX)?);
            let step = table.get::<i64>(STEP)?.unwrap_or(1);
            let listed = table.vector::<i64>(LISTED)?.map(Into::into).collect();
            (listed, Constraint::Ints { min, max, step })
        }
        constraint::FLOAT_CONSTRAINT => {
            use float_constraint::{MAX, MIN};
            (Vec::new(), Constraint::Floats(table.scalar(MIN)?, table.scalar(MAX)?))
        }
        constraint::STRING_CONSTRAINT => {
            use string_constraint::{LISTED, MAX_LENGTH};
            let limits = match table.scalar::<i32>(MAX_LENGTH)? {
                ..=0 => Constraint::Any,
                bytes => Constraint::MaxLength(bytes as usize),
            };
            (table.strings(LISTED)?.into_iter().map(KnobValue::String).collect(), limits)
        }
        tag => return Err(WireError(format!("a knob constraint has tag {tag}"))),
    };
    Ok(if listed.is_empty() { limits } else { Constraint::OneOf(listed) })
}

fn read_knob(table: Table) -> Result<Knob> {
    Ok(Knob {
        id: table.string(knob::ID)?,
        description: table.string(knob::DESCRIPTION)?,
        default: read_value(table, knob::DEFAULT_VALUE_TAG, knob::DEFAULT_VALUE)?,
        constraint: read_constraint(table)?,
        deprecated: table.flag(knob::IS_DEPRECATED)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Details that list one knob, and in that one allowed value, so many times each.
    fn shared(value: KnobValue, knobs: usize, values: usize) -> Result<EngineDetails> {
        let mut writer = Writer::default();
        let (tag, list) = match &value {
            KnobValue::String(text) => {
                let text = writer.string(text);
                let list = writer.vector(&vec![text; values]);
                (constraint::STRING_CONSTRAINT, (string_constraint::LISTED, list))
            }
            _ => {
                let list = writer.vector(&vec![0i64; values]);
                (constraint::INT_CONSTRAINT, (int_constraint::LISTED, list))
            }
        };
        let limits = Slot::Pointer(writer.table(&[list]));
        let [default_tag, default] = write_value(&mut writer, &value);
        let one = writer.table(&[
            (knob::DEFAULT_VALUE_TAG, default_tag),
            (knob::DEFAULT_VALUE, default),
            (knob::CONSTRAINT_TAG, Slot::Byte(tag)),
            (knob::CONSTRAINT, limits),
        ]);
        let root = [(engine_details::KNOBS, writer.vector(&vec![one; knobs]))];
        EngineDetails::from_wire(&writer.finish(&root))
    }

    #[test]
    fn parts_may_be_shared_but_not_without_end() {
        let long = || KnobValue::String("x".repeat(9999));
        let allowed = &shared(long(), 2, 3).unwrap().knobs[1].constraint;
        assert_eq!(*allowed, Constraint::OneOf(vec![long(); 3]));
        for (value, knobs, values) in
            [(long(), 999, 0), (long(), 1, 999), ("".into(), 999, 999), (0.into(), 999, 999)]
        {
            let message = shared(value, knobs, values).unwrap_err().to_string();
            assert!(message.ends_with("expand to over 16 times its size"), "{message}");
        }
    }
}
