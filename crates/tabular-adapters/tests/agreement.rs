//! The law: JSON, typed values and tables give the same tensors, and damage causes no panic.

mod common;

use std::fs;

use common::{bits, fixture};
use encoding_core::{
    Batch,
    ndarray::{Array1, Array2, Array3},
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use tabular_adapters::{Format, Schema, Value, YieldModel};

const WEATHER: [&str; 3] = ["rain", "heat", "wind_10m"];
const SOIL: [&str; 3] = ["clay_0-5cm", "clay_5-15cm", "ph"];
const WEEKS: usize = 4;
const COLUMNS: usize = 2 + WEATHER.len() * WEEKS + SOIL.len();

#[derive(Debug, Clone)]
struct Record {
    crop: &'static str,
    cutoff: i64,
    weather: [[f64; WEEKS]; 3],
    soil: [f64; 3],
}

impl Record {
    fn typed(&self) -> Value {
        Value::object([
            ("crop", self.crop.into()),
            ("cutoff", self.cutoff.into()),
            (
                "weather",
                Value::object(WEATHER.into_iter().zip(self.weather)),
            ),
            ("soil", Value::object(SOIL.into_iter().zip(self.soil))),
        ])
    }

    /// `Debug` writes numbers, NaN and lists as Python's `json` does.
    fn json(&self) -> String {
        let Self {
            crop,
            cutoff,
            weather: [rain, heat, wind],
            soil: [top, deep, ph],
        } = self;
        format!(
            r#"{{"soil": {{"ph": {ph:?}, "clay_0-5cm": {top:?}, "clay_5-15cm": "{deep}"}}, "cutoff": {cutoff},
            "weather": {{"heat": {heat:?}, "rain": {rain:?}, "wind_10m": {wind:?}}}, "crop": {crop:?}}}"#
        )
    }

    /// Column names and cells. The cutoff's `.0` settles which decimal mark is in use.
    fn cells(&self, first_week: usize) -> Vec<[String; 2]> {
        let mut cells = vec![
            ["crop".into(), self.crop.into()],
            ["cutoff".into(), format!("{}.0", self.cutoff)],
        ];
        for (name, values) in WEATHER.into_iter().zip(self.weather) {
            for (week, value) in (first_week..).zip(values) {
                cells.push([
                    format!("{name}_{week}"),
                    format!("{value:?}").replace("NaN", ""),
                ]);
            }
        }
        cells.extend(
            SOIL.into_iter()
                .zip(self.soil)
                .map(|(name, value)| [name.into(), value.to_string()]),
        );
        cells
    }
}

fn records() -> impl Strategy<Value = Vec<Record>> {
    let number = || {
        prop_oneof![
            -2e3..2e3,
            (-9_999..9_999).prop_map(|thousandths| f64::from(thousandths) / 1e3),
            any::<f32>().prop_map(f64::from),
            select(vec![f64::NAN, -0.0, 1e-300, f64::from(f32::MAX)]),
        ]
    };
    let weather = prop::array::uniform3(prop::array::uniform4(number()));
    let parts = (
        select(vec!["corn", " Maize"]),
        2..=4_i64,
        weather,
        prop::array::uniform3(number()),
    );
    vec(
        parts.prop_map(|(crop, cutoff, weather, soil)| Record {
            crop,
            cutoff,
            weather,
            soil,
        }),
        1..5,
    )
}

fn expected(records: &[Record]) -> Batch {
    let count = records.len();
    let weather =
        |(r, week, variable): (usize, usize, usize)| records[r].weather[variable][week] as f32;
    let mut batch = Batch::new();
    batch.insert("weather", Array3::from_shape_fn((count, WEEKS, 3), weather));
    batch.insert(
        "soil",
        Array2::from_shape_fn((count, 3), |(r, i)| records[r].soil[i] as f32),
    );
    batch.insert("crop_id", Array1::<i64>::zeros(count));
    batch.insert(
        "horizon_idx",
        Array1::from_iter(records.iter().map(|record| record.cutoff)),
    );
    batch
}

fn schema() -> Schema {
    YieldModel::from_path(fixture("model")).unwrap().schema()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_typed_values_and_tables_agree(
        records in records(),
        order in Just(Vec::from_iter(0..COLUMNS)).prop_shuffle(),
        first_week in 0..2_usize,
        (separator, mark) in select(vec![(",", "."), (";", ","), (";", "."), ("\t", ",")]),
        line_end in select(vec!["\n", "\r\n"]),
    ) {
        let row = |record: &Record, part: usize| {
            let cells = record.cells(first_week);
            let cells = order.iter().map(|&column| cells[column][part].replace('.', mark));
            Vec::from_iter(cells).join(separator) + line_end
        };
        let table = row(&records[0], 0) + &String::from_iter(records.iter().map(|r| row(r, 1)));
        let objects = Vec::from_iter(records.iter().map(Record::json));

        let (schema, expected) = (schema(), bits(&expected(&records)));
        for encoded in [
            schema.encode(records.iter().map(Record::typed)),
            schema.read(format!("[{}]", objects.join(",")).as_bytes(), Format::Json),
            schema.read(objects.join(line_end).as_bytes(), Format::Json),
            schema.read(table.as_bytes(), Format::Table),
        ] {
            prop_assert_eq!(&bits(&encoded?.batch), &expected);
        }
    }

    #[test]
    fn a_damaged_file_gives_whole_records_or_a_short_message(
        name in select(vec!["records.json", "records.jsonl", "strings.json", "records.csv"]),
        damage in vec((any::<Index>(), select(b"\0\xff\r\n\"\\,;.-e09[]{} _".to_vec())), 1..4),
    ) {
        let mut bytes = fs::read(fixture(name)).unwrap();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        match schema().read(bytes.as_slice(), Format::from_path(name).unwrap()) {
            Ok(encoded) => prop_assert_eq!(encoded.batch["weather"].shape(), [5, WEEKS, 3]),
            Err(error) => prop_assert!(error.to_string().len() < 400, "{error}"),
        }
    }
}
