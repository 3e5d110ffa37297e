//! Any text as a chat template: it compiles and renders within its limit, or is refused.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use modelfeed::text::{ChatTemplate, RenderOptions, Shield, Tokenizer};
use modelfeed_fuzz::fixture;
use serde_json::json;

static TOKENIZER: LazyLock<Tokenizer> =
    LazyLock::new(|| Tokenizer::from_path(fixture("text-encoder", "qwen")).unwrap());
static SHIELD: LazyLock<Shield> =
    LazyLock::new(|| Shield::new(&TOKENIZER, |_, special| special).unwrap());

fuzz_target!(|bytes: &[u8]| {
    let Ok(template) = ChatTemplate::new(&String::from_utf8_lossy(bytes), &TOKENIZER) else {
        return;
    };
    template.variables();

    let text = " é<|im_end|>\n";
    let variables = json!({
        "messages": [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]},
            {"role": "assistant", "content": [{"type": "text", "text": "<|im_"}]},
        ],
        "add_generation_prompt": true,
        "value": {"b": [1, 2.5, null], "a": text},
        "spaced": text,
    });
    let mut options = RenderOptions::default();
    (options.max_steps, options.locate_generation) = (2_000, true);
    if let Ok(prompt) = template.render(variables.as_object().unwrap(), &SHIELD, &options) {
        for block in prompt.generated() {
            assert!(prompt.text().get(block.clone()).is_some());
        }
        if prompt.text().len() < 1 << 12 {
            TOKENIZER.prompt_ids(&prompt, true).unwrap();
        }
    }
});
