//! Engine details and configurations as FlatBuffers.

use super::table::{Offset, Reader, Slot, Table, WireError, Writer};
use crate::{Constraint, EngineConfig, EngineDetails, Knob, KnobValue};

type Result<T> = std::result::Result<T, WireError>;

// The tags of both the value union and the constraint union.
const INT: u8 = 1;
const FLOAT: u8 = 2;
const STRING: u8 = 3;

impl EngineDetails {
    /// The details as a host receives them.
    pub fn to_wire(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let knobs = Vec::from_iter(self.knobs.iter().map(|knob| write_knob(&mut writer, knob)));
        let root = [Slot::Long(self.engine_id), writer.vector(&knobs)];
        writer.finish(&root)
    }

    /// Verifies and reads a plugin's details.
    pub fn from_wire(bytes: &[u8]) -> Result<Self> {
        let reader = Reader::new(bytes);
        let root = reader.root()?;
        let knobs = root.tables(1)?.map(read_knob).collect::<Result<_>>()?;
        Ok(Self { engine_id: root.scalar(0)?, knobs })
    }
}

impl EngineConfig {
    /// The configuration as a plugin receives it.
    pub fn to_wire(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let settings = Vec::from_iter(self.settings.iter().map(|(id, value)| {
            let [tag, value] = write_value(&mut writer, value);
            let id = Slot::Pointer(writer.string(id));
            writer.table(&[id, tag, value])
        }));
        let root = [Slot::Long(self.engine_id), writer.vector(&settings)];
        writer.finish(&root)
    }

    /// Verifies and reads a host's configuration.
    pub fn from_wire(bytes: &[u8]) -> Result<Self> {
        let reader = Reader::new(bytes);
        let root = reader.root()?;
        let setting = |table: Table| Ok((table.string(0)?, read_value(table, 1)?));
        let settings = root.tables(1)?.map(setting).collect::<Result<_>>()?;
        Ok(Self { engine_id: root.scalar(0)?, settings })
    }
}

fn write_value(writer: &mut Writer, value: &KnobValue) -> [Slot; 2] {
    let (tag, content) = match value {
        KnobValue::Int(value) => (INT, Slot::Long(*value)),
        KnobValue::Float(value) => (FLOAT, Slot::Double(*value)),
        KnobValue::String(value) => (STRING, Slot::Pointer(writer.string(value))),
    };
    [Slot::Byte(tag), Slot::Pointer(writer.table(&[content]))]
}

fn write_constraint(writer: &mut Writer, constraint: &Constraint) -> [Slot; 2] {
    let (tag, slots) = match *constraint {
        Constraint::Any => return [Slot::Absent; 2],
        Constraint::Ints { min, max, step } => (INT, [min, max, step].map(Slot::Long).to_vec()),
        Constraint::Floats(min, max) => (FLOAT, [min, max].map(Slot::Double).to_vec()),
        Constraint::MaxLength(bytes) => {
            (STRING, vec![Slot::Int(bytes.try_into().unwrap_or(i32::MAX))])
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
                (INT, vec![Slot::Absent, Slot::Absent, Slot::Absent, writer.vector(&ints)])
            } else {
                (STRING, vec![Slot::Absent, writer.vector(&strings)])
            }
        }
    };
    [Slot::Byte(tag), Slot::Pointer(writer.table(&slots))]
}

fn write_knob(writer: &mut Writer, knob: &Knob) -> Offset {
    let [id, description] =
        [&knob.id, &knob.description].map(|text| Slot::Pointer(writer.string(text)));
    let default = write_value(writer, &knob.default);
    let constraint = write_constraint(writer, &knob.constraint);
    let deprecated = Slot::Byte(knob.deprecated.into());
    writer.table(&[&[id, description][..], &default, &constraint, &[deprecated]].concat())
}

fn read_value(table: Table, slot: u16) -> Result<KnobValue> {
    let content = table.table(slot + 1)?;
    match table.scalar(slot)? {
        INT => content.scalar(0).map(KnobValue::Int),
        FLOAT => content.scalar(0).map(KnobValue::Float),
        STRING => content.string(0).map(KnobValue::String),
        tag => Err(WireError(format!("a knob value has tag {tag}"))),
    }
}

fn read_constraint(knob: Table) -> Result<Constraint> {
    let tag = knob.scalar(4)?;
    if tag == 0 {
        return Ok(Constraint::Any);
    }
    let table = knob.table(5)?;
    let (listed, limits): (Vec<KnobValue>, _) = match tag {
        INT => {
            let (min, max, step) = (table.scalar(0)?, table.scalar(1)?, table.get::<i64>(2)?);
            let listed = table.ints(3)?.into_iter().map(Into::into).collect();
            (listed, Constraint::Ints { min, max, step: step.unwrap_or(1) })
        }
        FLOAT => (Vec::new(), Constraint::Floats(table.scalar(0)?, table.scalar(1)?)),
        STRING => {
            let limits = match table.scalar::<i32>(0)? {
                ..=0 => Constraint::Any,
                bytes => Constraint::MaxLength(bytes as usize),
            };
            (table.strings(1)?.into_iter().map(KnobValue::String).collect(), limits)
        }
        tag => return Err(WireError(format!("a knob constraint has tag {tag}"))),
    };
    Ok(if listed.is_empty() { limits } else { Constraint::OneOf(listed) })
}

fn read_knob(table: Table) -> Result<Knob> {
    Ok(Knob {
        id: table.string(0)?,
        description: table.string(1)?,
        default: read_value(table, 2)?,
        constraint: read_constraint(table)?,
        deprecated: table.flag(6)?,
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
                (STRING, vec![Slot::Absent, writer.vector(&vec![text; values])])
            }
            _ => (INT, [&[Slot::Absent; 3][..], &[writer.vector(&vec![0i64; values])]].concat()),
        };
        let constraint = [Slot::Byte(tag), Slot::Pointer(writer.table(&list))];
        let default = write_value(&mut writer, &value);
        let knob = writer.table(&[[Slot::Absent; 2], default, constraint].concat());
        let root = [Slot::Absent, writer.vector(&vec![knob; knobs])];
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
