//! A row of Arrow's arrays as a record.

use arrow_array::{
    Array, ArrowPrimitiveType, RecordBatch, cast::AsArray, temporal_conversions as time, types::*,
};
use arrow_schema::{DataType, Field, TimeUnit};
use serde_json::{Map, Value, json};

use super::BYTES;
use crate::{
    text::beyond_json,
    vision::bindings::{Fault, parse_json},
};

pub(super) fn record(rows: &RecordBatch, index: usize) -> Vec<u8> {
    let mut binary = Binary::default();
    let columns = rows.schema_ref().fields().iter().zip(rows.columns());
    let cells = columns.map(|(field, all)| (field.name().clone(), binary.cell(field, all, index)));
    let mut record = Value::from(Map::from_iter(cells)).to_string().into_bytes();
    record.reserve_exact(1 + binary.bytes);
    record.push(0);
    (binary.values.iter()).for_each(|value| record.extend_from_slice(value));
    record
}

/// The binary values of a row so far.
#[derive(Default)]
struct Binary<'a> {
    values: Vec<&'a [u8]>,
    bytes: usize,
}

impl<'a> Binary<'a> {
    fn cell(&mut self, field: &Field, array: &'a dyn Array, at: usize) -> Value {
        match array.data_type() {
            _ if array.is_null(at) => Value::Null,
            DataType::Utf8 => text(field, array.as_string::<i32>().value(at)),
            DataType::Binary => self.tag(array.as_binary::<i32>().value(at)),
            DataType::FixedSizeBinary(_) => self.tag(array.as_fixed_size_binary().value(at)),
            DataType::List(item) => {
                let list = array.as_list::<i32>();
                let items = span(list.value_offsets(), at);
                items.map(|at| self.cell(item, list.values(), at)).collect()
            }
            // Arrow gives each object the keys of all others in its column, as nulls. In a tool's
            // schema or a call's arguments they would reach the prompt.
            DataType::Struct(fields) => {
                let columns = fields.iter().zip(array.as_struct().columns());
                let cells = columns.map(|(own, all)| (own.name(), self.cell(own, all, at)));
                cells.filter(|(_, cell)| !cell.is_null()).collect()
            }
            DataType::Map(..) => {
                let map = array.as_map();
                let (key, value) = map.entries_fields();
                let pair = |at| {
                    let key = self.cell(key, map.keys(), at);
                    (key, self.cell(value, map.values(), at))
                };
                beyond_json::dict(span(map.value_offsets(), at).map(pair).collect())
            }
            other => scalar(array, at).unwrap_or_else(|| {
                Fault::new(format!("cannot be read: it is a {other}")).into_value()
            }),
        }
    }

    fn tag(&mut self, value: &'a [u8]) -> Value {
        let start = self.bytes;
        self.values.push(value);
        self.bytes += value.len();
        json!({BYTES: [start, self.bytes]})
    }
}

fn span(offsets: &[i32], at: usize) -> std::ops::Range<usize> {
    offsets[at] as usize..offsets[at + 1] as usize
}

/// `datasets` keeps values whose type varies, such as a message's content, as JSON.
fn text(field: &Field, text: &str) -> Value {
    match field.extension_type_name() {
        Some("arrow.json") => parse_json(text.as_bytes())
            .unwrap_or_else(|error| Fault::new(format!("is {error}")).into_value()),
        _ => text.into(),
    }
}

fn scalar(array: &dyn Array, at: usize) -> Option<Value> {
    fn get<T: ArrowPrimitiveType>(array: &dyn Array, at: usize) -> T::Native {
        array.as_primitive::<T>().value(at)
    }
    fn moment<T: ArrowTimestampType>(array: &dyn Array, at: usize) -> Option<Value> {
        Some(
            time::as_datetime::<T>(get::<T>(array, at))?
                .to_string()
                .into(),
        )
    }
    Some(match array.data_type() {
        DataType::Null => Value::Null,
        DataType::Boolean => array.as_boolean().value(at).into(),
        DataType::Int8 => get::<Int8Type>(array, at).into(),
        DataType::Int16 => get::<Int16Type>(array, at).into(),
        DataType::Int32 => get::<Int32Type>(array, at).into(),
        DataType::Int64 => get::<Int64Type>(array, at).into(),
        DataType::UInt8 => get::<UInt8Type>(array, at).into(),
        DataType::UInt16 => get::<UInt16Type>(array, at).into(),
        DataType::UInt32 => get::<UInt32Type>(array, at).into(),
        DataType::UInt64 => get::<UInt64Type>(array, at).into(),
        DataType::Float16 => beyond_json::float(get::<Float16Type>(array, at).into()),
        DataType::Float32 => beyond_json::float(get::<Float32Type>(array, at).into()),
        DataType::Float64 => beyond_json::float(get::<Float64Type>(array, at)),
        DataType::Date32 => {
            let day = array.as_primitive::<Date32Type>().value_as_date(at)?;
            day.to_string().into()
        }
        DataType::Timestamp(unit, _) => match unit {
            TimeUnit::Second => moment::<TimestampSecondType>(array, at)?,
            TimeUnit::Millisecond => moment::<TimestampMillisecondType>(array, at)?,
            TimeUnit::Microsecond => moment::<TimestampMicrosecondType>(array, at)?,
            TimeUnit::Nanosecond => moment::<TimestampNanosecondType>(array, at)?,
        },
        _ => return None,
    })
}
