//! Another model needs only a schema. This one forecasts a building's power use.

use tabular_adapters::{Error, Field, Format, Schema, Value};

fn main() -> Result<(), Error> {
    let schema = Schema::new([
        Field::series("history", ["load", "temperature"], 3)
            .with_normalization([40.0, 12.0], [15.0, 8.0]),
        Field::scalars("building", ["area", "floors"]),
        Field::category("use", [("home", 0), ("house", 0), ("office", 1)])
            .with_tensor_name("use_id"),
        Field::integer("hours_ahead", [1, 6, 24]).with_default(24),
    ])?;

    let json = r#"{"use": "Office", "building": {"area": 950, "floors": 4},
                   "history": {"load": [41.5, null, 44], "temperature": [9, 10.5, 11]}}"#;
    println!("{}", schema.read(json.as_bytes(), Format::Json)?.batch);

    let table = "use,area,floors,load_1,load_2,load_3,temperature_1,temperature_2,temperature_3\n\
                 office,950,4,41.5,,44,9,10.5,11";
    println!("{}", schema.read(table.as_bytes(), Format::Table)?.batch);

    let history = [
        ("load", [41.5, f64::NAN, 44.0]),
        ("temperature", [9.0, 10.5, 11.0]),
    ];
    let typed = Value::object([
        ("use", "office".into()),
        ("building", Value::object([("area", 950), ("floors", 4)])),
        ("history", Value::object(history)),
    ]);
    println!("{}", schema.encode([typed])?.batch);
    Ok(())
}
