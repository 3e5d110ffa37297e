//! Mutations that leave JSON valid, so that most inputs get past the parser.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;

const EDGES: &str = r#"[
    null, true, false, "", [], {}, 0, 1, 2, 3, -1, 0.5, 1e-30, 1e300, 1000, 65536, 2147483648,
    4294967295, 4294967296, 9223372036854775807, 18446744073709551615, "1/0", "\ufdd0\ufdd1",
    "<|im_end|>", "<|image_", "pad|>", "<image>", "<", "</s>", "<imgpad>", "system", "tool"
]"#;

/// Changes one value of the JSON in `data`, or at times its bytes. Returns the new size.
pub fn mutate_json(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    if rng.u8(..8) > 0
        && let Ok(mut root) = serde_json::from_slice::<Value>(&data[..size])
    {
        let donor = match rng.bool() {
            true => pick(&mut root, &mut rng).clone(),
            false => {
                let edges: Vec<Value> = serde_json::from_str(EDGES).unwrap();
                rng.choice(edges).unwrap()
            }
        };
        change(pick(&mut root, &mut rng), donor, &mut rng);
        let text = root.to_string();
        if text.len() <= max_size {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(data, size, max_size)
}

/// Walks down at random, so that a setting is picked as often as a whole vocabulary.
fn pick<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let count = match &*value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    };
    if count == 0 || rng.u8(..8) == 0 {
        return value;
    }
    let child = match value {
        Value::Object(fields) => fields.values_mut().nth(rng.usize(..count)).unwrap(),
        items => &mut items[rng.usize(..count)],
    };
    pick(child, rng)
}

fn change(value: &mut Value, donor: Value, rng: &mut Rng) {
    match (rng.u8(..3), value) {
        (0, Value::Array(items)) if !items.is_empty() => {
            let at = rng.usize(..items.len());
            match rng.bool() {
                true => items.push(items[at].clone()),
                false => drop(items.remove(at)),
            }
        }
        (0, Value::Object(fields)) => fields.retain(|_, _| rng.u8(..4) > 0),
        (0, Value::String(text)) => *text += donor.as_str().unwrap_or(" "),
        (1, Value::String(text)) => {
            let mut bytes = [text.as_bytes(), &[0; 32]].concat();
            let size = fuzzer_mutate(&mut bytes, text.len(), text.len() + 32);
            *text = String::from_utf8_lossy(&bytes[..size]).into();
        }
        (0, number @ Value::Number(_)) => *number = rng.u8(..100).into(),
        (_, value) => *value = donor,
    }
}
