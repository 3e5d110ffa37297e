//! Records a second through each way into a schema of the yield model's size.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use serde_json::{Map, Value as Json, json};
use tabular_adapters::{Field, Format, Schema, Value};

const RECORDS: usize = 1_000;
const WEEKS: usize = 52;

fn names(stem: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |index| format!("{stem}{index}"))
}

/// Numbers with all the digits that Python prints for an `f32`, which is the slowest kind.
fn record(seed: usize) -> Json {
    let mut numbers = (seed * 1_000..).map(|n| f64::from((n as f32).sin() * 400.0));
    let weather: Map<_, _> = names("weather", 6)
        .map(|name| (name, numbers.by_ref().take(WEEKS).collect()))
        .collect();
    let soil: Map<_, _> = names("soil", 66).zip(numbers.map(Json::from)).collect();
    json!({"crop": "corn", "cutoff": 28, "weather": weather, "soil": soil})
}

fn typed(json: &Json) -> Value {
    match json {
        Json::Object(entries) => Value::object(entries.iter().map(|(key, v)| (key, typed(v)))),
        Json::Array(items) => items.iter().map(typed).collect(),
        Json::String(text) => text.as_str().into(),
        other => other.as_f64().into(),
    }
}

/// The column names and the cells of a record's row.
fn row(name: &str, json: &Json) -> Vec<(String, String)> {
    match json {
        Json::Object(entries) => entries.iter().flat_map(|(key, v)| row(key, v)).collect(),
        Json::Array(items) => {
            let weeks = items.iter().enumerate();
            weeks
                .flat_map(|(week, v)| row(&format!("{name}_{week}"), v))
                .collect()
        }
        other => vec![(name.to_owned(), other.to_string())],
    }
}

fn table(records: &[Json]) -> String {
    let rows = records
        .iter()
        .map(|record| row("", record).into_iter().unzip());
    let (headers, cells): (Vec<Vec<_>>, Vec<Vec<_>>) = rows.unzip();
    headers[..1]
        .iter()
        .chain(&cells)
        .map(|cells| cells.join(",") + "\n")
        .collect()
}

fn tabular(criterion: &mut Criterion) {
    let schema = Schema::new([
        Field::series("weather", names("weather", 6), WEEKS),
        Field::scalars("soil", names("soil", 66)),
        Field::category("crop", [("corn", 0)]),
        Field::integer("cutoff", (20..=52).step_by(4)),
    ])
    .unwrap();
    let records: Vec<Json> = (0..RECORDS).map(record).collect();
    let values: Vec<Value> = records.iter().map(typed).collect();
    let expected = schema.encode(&values).unwrap().batch;

    let mut group = criterion.benchmark_group("tabular");
    group.throughput(Throughput::Elements(RECORDS as u64));
    group.bench_function("typed", |b| b.iter(|| schema.encode(&values).unwrap()));
    let csv = table(&records);
    for (name, format, text) in [
        ("json", Format::Json, json!(records).to_string()),
        (
            "json-lines",
            Format::Json,
            records.iter().map(|r| format!("{r}\n")).collect(),
        ),
        (
            "csv-decimal-comma",
            Format::Table,
            csv.replace(',', ";").replace('.', ","),
        ),
        ("csv", Format::Table, csv),
    ] {
        let read = || schema.read(text.as_bytes(), format).unwrap().batch;
        assert!(read() == expected, "{name} disagrees with typed values");
        group.bench_function(name, |b| b.iter(read));
    }
    group.finish();
}

criterion_group!(benches, tabular);
criterion_main!(benches);
