//! A model folder, as a JSON object of its files: it is refused, or it encodes as planned.

#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use modelfeed::tabular::Format;
use modelfeed::vision::Folder;
use modelfeed::{Processor, Request, YieldModel};
use modelfeed_fuzz::{check_plan, confined, let_dependencies_panic, mutate_json};
use serde_json::Value;

const RECORDS: &[u8] = include_bytes!("../../crates/tabular-adapters/tests/fixtures/records.csv");
const REQUESTS: &str = r#"[
    {"messages": [{"role": "user", "content": [
        {"type": "image", "path": "wide.png"}, {"type": "text", "text": "Café 图片 <image>?"}]}]},
    {"messages": [{"role": "user", "content": [
        {"type": "image", "path": "dot.png"}, {"type": "image", "path": "strip.png"}]}]}
]"#;

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});

fuzz_target!(init: let_dependencies_panic(), |json: &[u8]| {
    let Ok(files) = serde_json::from_slice::<BTreeMap<String, Value>>(json) else {
        return;
    };
    let text = |file: Value| file.as_str().map_or_else(|| file.to_string(), String::from);
    let files = files.into_iter().map(|(name, file)| (name, text(file)));
    let files = BTreeMap::from_iter(files);

    let [tokenizer, config] = YieldModel::FILES.map(|name| files.get(name).map(String::as_bytes));
    if let Ok(model) = YieldModel::from_configs(tokenizer, config) {
        let schema = model.normalizing_schema().unwrap_or(model.schema());
        let _ = schema
            .with_max_output_bytes(1 << 22)
            .read(RECORDS, Format::Table);
    }

    let Ok(processor) = Processor::from_folder(&Folder::in_memory("model", files)) else {
        return;
    };
    let (processor, requests) = (confined(processor), Request::from_json(REQUESTS).unwrap());
    if let Ok(plan) = processor.plan(&requests[..1 + json.len() % 2]) {
        check_plan(&plan);
        let _ = processor.tokenizer().decode(plan.rows()[0].ids());
    }
});
