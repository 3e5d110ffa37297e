//! From a folder to everything that is fixed about a model.

use std::{num::NonZeroUsize, path::PathBuf};

use serde::Deserialize;
use serde_json::Value;
use text_encoder::{Folder, Tokenizer};

use crate::{
    error::{Error, Result},
    family::{FAMILIES, Spec, Vision},
    settings::{self, IMAGE_CLASS, Section, Settings, whole},
};

const TEMPLATE_JSON: &str = "chat_template.json";
const TEMPLATE_JINJA: &str = "chat_template.jinja";

/// The files that are read here, beside the tokenizer's.
pub(crate) const FILES: [&str; 4] = [
    settings::PROCESSOR,
    settings::IMAGE,
    TEMPLATE_JSON,
    TEMPLATE_JINJA,
];

/// Keywords of a tokenizer's call which, saved in its config, make transformers give other tensors.
const UNSUPPORTED_KEYWORDS: [&str; 9] = [
    "split_special_tokens",
    "sanitize_control_tokens",
    "is_split_into_words",
    "return_token_type_ids",
    "return_overflowing_tokens",
    "return_special_tokens_mask",
    "return_offsets_mapping",
    "return_length",
    "return_text_replacement_offsets",
];

#[derive(Debug)]
pub(crate) struct Model {
    pub folder: PathBuf,
    pub spec: &'static Spec,
    pub vision: Vision,
    pub tokenizer: Tokenizer,
    /// The source of its chat template.
    pub template: Option<String>,
    pub image_token: String,
    pub image_id: u32,
    /// The length at which transformers would cut a row, because the tokenizer was saved so.
    pub saved_max_length: Option<usize>,
    /// The multiple to which transformers would pad a batch, for the same reason.
    pub saved_multiple: Option<NonZeroUsize>,
}

impl Model {
    pub fn load(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        let spec = identify(&settings, folder)?;
        check_image_processor(&settings.image, spec)?;
        check_call_keywords(&settings.tokenizer, spec)?;
        let vision = (spec.load)(&settings)?;

        let tokenizer = Tokenizer::from_folder(folder)?;
        check_tokens(&tokenizer, &settings.tokenizer, spec)?;
        let named = tokenizer
            .named_token("image_token")
            .or(settings.processor.text("image_token")?);
        let image_token = named.unwrap_or(spec.image_token).to_owned();
        let not_a_token = || {
            settings.tokenizer.refuse(
                "image_token",
                format!("{image_token} is not in the vocabulary"),
            )
        };
        let (keywords, in_vocabulary) = (&settings.tokenizer, tokenizer.saved());
        Ok(Self {
            folder: folder.path().into(),
            spec,
            vision,
            template: template(folder, &settings, spec)?,
            image_id: tokenizer
                .token_to_id(&image_token)
                .ok_or_else(not_a_token)?,
            image_token,
            saved_max_length: cut(keywords, in_vocabulary.max_length),
            saved_multiple: saved(
                keywords,
                "pad_to_multiple_of",
                in_vocabulary.pad_to_multiple_of,
            )
            .and_then(NonZeroUsize::new),
            tokenizer,
        })
    }
}

/// A number in the tokenizer's config, which wins over that of `tokenizer.json` even if `null`.
fn saved(keywords: &Section, key: &str, in_vocabulary: Option<usize>) -> Option<usize> {
    match keywords.get(key) {
        Some(value) => whole(value)?.try_into().ok(),
        None => in_vocabulary.filter(|_| !keywords.is_null(key)),
    }
}

/// The length at which transformers cuts a row. A `max_length` alone is enough to make it.
fn cut(keywords: &Section, in_vocabulary: Option<usize>) -> Option<usize> {
    let max_length = saved(keywords, "max_length", in_vocabulary);
    match keywords.get("truncation") {
        Some(off) if off == false || off == "do_not_truncate" => None,
        Some(_) => max_length.or(saved(keywords, "model_max_length", None)),
        None => max_length.filter(|_| !always_pads(keywords)),
    }
}

fn always_pads(keywords: &Section) -> bool {
    keywords.get("padding").is_some_and(|on| on != false)
}

/// The family, by the first `processor_class` in the order that transformers looks, else `model_type`.
fn identify(settings: &Settings, folder: &Folder) -> Result<&'static Spec> {
    let sections = [
        &settings.processor,
        &settings.image,
        &settings.tokenizer,
        &settings.model,
    ];
    let class = sections
        .into_iter()
        .find_map(|section| section.get("processor_class"));
    let name = class
        .or(settings.model.get("model_type"))
        .and_then(Value::as_str);
    let names = |spec: &Spec| {
        if class.is_some() {
            spec.processor_classes
        } else {
            spec.model_types
        }
    };
    FAMILIES
        .into_iter()
        .find(|spec| name.is_some_and(|name| names(spec).contains(&name)))
        .ok_or_else(|| {
            let describe = |spec: &Spec| format!("{} ({})", spec.name, spec.model_types.join(", "));
            Error::UnknownFamily {
                folder: folder.path().into(),
                name: name.map_or(
                    "(no file gives a processor_class or model_type)".into(),
                    |name| format!("{name:?}"),
                ),
                known: FAMILIES.map(describe).join("; "),
            }
        })
}

fn check_image_processor(image: &Section, spec: &Spec) -> Result<()> {
    let known = spec.image_processors;
    match image
        .text(IMAGE_CLASS)?
        .map(|class| class.trim_end_matches("Fast").trim_end_matches("Pil"))
    {
        _ if known.is_empty() => Ok(()),
        None if image.is_empty() => {
            Err(image.refuse(IMAGE_CLASS, "is absent: the file is missing or empty"))
        }
        Some(class) if !known.contains(&class) => Err(image.refuse_value(
            IMAGE_CLASS,
            format!("{} is supported with {}", spec.name, known.join(", ")),
        )),
        _ => Ok(()),
    }
}

fn check_tokens(tokenizer: &Tokenizer, config: &Section, spec: &Spec) -> Result<()> {
    for &(name, text) in spec.fixed_tokens {
        if let Some(other) = tokenizer.named_token(name).filter(|&named| named != text) {
            return Err(config.refuse(name, format!("is {other}: it must be {text}")));
        }
    }
    let is_missing = |token: &&&str| tokenizer.token_to_id(token).is_none();
    match spec.needed_tokens.iter().find(is_missing) {
        Some(token) => Err(config.refuse("extra_special_tokens", format!("must have {token}"))),
        None => Ok(()),
    }
}

fn check_call_keywords(tokenizer: &Section, spec: &Spec) -> Result<()> {
    let differs = |key: &str, usual: bool| tokenizer.get(key).is_some_and(|value| *value != usual);
    let input_names = tokenizer.get("model_input_names").and_then(Value::as_array);
    let lists = |name: &str| input_names.map(|names| names.iter().any(|listed| listed == name));
    let faults = UNSUPPORTED_KEYWORDS
        .map(|key| (key, differs(key, false)))
        .into_iter()
        .chain([
            ("add_special_tokens", differs("add_special_tokens", true)),
            (
                "return_attention_mask",
                differs("return_attention_mask", true),
            ),
            (
                "return_mm_token_type_ids",
                differs("return_mm_token_type_ids", spec.has_grid_positions),
            ),
            (
                "padding",
                tokenizer
                    .get("padding")
                    .is_some_and(|padding| padding == "max_length")
                    || always_pads(tokenizer) && tokenizer.get("pad_to_multiple_of").is_some(),
            ),
            (
                "model_input_names",
                lists("token_type_ids") == Some(true) || lists("attention_mask") == Some(false),
            ),
        ]);
    match faults.into_iter().find(|&(_, at_fault)| at_fault) {
        Some((key, _)) => Err(tokenizer.refuse_value(key, "it is not supported; remove it")),
        None => Ok(()),
    }
}

/// The processor's template. The one in `tokenizer_config.json` is for text alone, and
/// transformers does not fall back on it either.
fn template(folder: &Folder, settings: &Settings, spec: &Spec) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct TemplateFile {
        chat_template: String,
    }

    if let Some(inline) = spec.template.or(settings.processor.text("chat_template")?) {
        return Ok(Some(inline.into()));
    }
    match folder.json::<TemplateFile>(TEMPLATE_JSON)? {
        Some(file) => Ok(Some(file.chat_template)),
        None => Ok(folder.text(TEMPLATE_JINJA)?.map(String::from)),
    }
}
