//! What transformers' tokenizer classes assume where a folder's files are silent.

use encoding_core::Side;

/// The defaults of one class.
pub(crate) struct Class {
    /// Its names, without `Fast`.
    names: &'static [&'static str],
    /// The `model_type`s that get it if the folder declares no class.
    default_for: &'static str,
    /// The `model_type`s that get it whatever the folder declares.
    forced_on: &'static str,
    pub padding_side: Side,
    pub named: &'static [(&'static str, &'static str)],
}

const END: &str = "<|endoftext|>";
const LLAMA: &str = "LlamaTokenizer";

/// `TokenizersBackend`, which assumes nothing.
const PLAIN: Class = Class {
    names: &[],
    default_for: "",
    forced_on: "beam ernie4_5 ernie4_5_moe flex_olmo glm glm4 glm4_moe glm4_moe_lite glm4v glm4v_moe \
        gpt_bigcode granite granitemoe granitemoehybrid granitemoeshared hyperclovax internlm3 \
        iquestcoder jamba kimi_k25 kimi_linear llava llava_next mimo_v2_flash minicpm3 minicpmv4_6 \
        minimax_m2 ministral ministral3 mistral mistral3 mistral_large4 mixtral nemotron olmo2 \
        olmo3 olmo_hybrid paddleocr_vl persimmon phi3 phimoe pixtral smolvlm stablelm vipllava",
    padding_side: Side::Right,
    named: &[],
};

const CLASSES: [Class; 8] = [
    PLAIN,
    Class {
        names: &["Qwen2Tokenizer", "Qwen3_5Tokenizer"],
        default_for: "internvl qwen2_moe qwen2_vl qwen2_5_vl qwen3 qwen3_moe qwen3_next qwen3_vl \
            qwen3_vl_moe qwen3_5_text qwen4 qwen4_moe qwen4_moe_text qwen4_text",
        forced_on: "qwen2 qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen4_exp",
        padding_side: Side::Right,
        named: &[("eos_token", END), ("unk_token", END), ("pad_token", END)],
    },
    Class {
        names: &["GPT2Tokenizer"],
        default_for: "codegen dbrx gpt2 gpt_neo gptj jais2 opt phi starcoder2",
        forced_on: "",
        padding_side: Side::Right,
        named: &[("bos_token", END), ("eos_token", END), ("unk_token", END)],
    },
    Class {
        names: &["GPTNeoXTokenizer"],
        default_for: "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm",
        forced_on: "",
        padding_side: Side::Right,
        named: &[
            ("bos_token", END),
            ("eos_token", END),
            ("unk_token", END),
            ("pad_token", "<|padding|>"),
        ],
    },
    Class {
        names: &[LLAMA, "CodeLlamaTokenizer"],
        default_for: "",
        forced_on: "",
        padding_side: Side::Left,
        named: &[
            ("bos_token", "<s>"),
            ("eos_token", "</s>"),
            ("unk_token", "<unk>"),
        ],
    },
    Class {
        names: &["GemmaTokenizer"],
        default_for: "diffusion_gemma gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text \
            recurrent_gemma zaya",
        forced_on: "",
        padding_side: Side::Left,
        named: &[
            ("bos_token", "<bos>"),
            ("eos_token", "<eos>"),
            ("unk_token", "<unk>"),
            ("pad_token", "<pad>"),
            ("mask_token", "<mask>"),
        ],
    },
    Class {
        names: &["ErgoTokenizer"],
        default_for: "ergo",
        forced_on: "",
        padding_side: Side::Left,
        named: &[
            ("bos_token", "<bos>"),
            ("eos_token", "<ctrl100>"),
            ("unk_token", "<unk>"),
            ("pad_token", "<pad>"),
        ],
    },
    Class {
        names: &["CohereTokenizer"],
        default_for: "cohere cohere2",
        forced_on: "",
        padding_side: Side::Left,
        named: &[
            ("bos_token", "<BOS_TOKEN>"),
            ("eos_token", "<|END_OF_TURN_TOKEN|>"),
            ("unk_token", "<UNK>"),
            ("sep_token", "<SEP>"),
            ("pad_token", "<PAD>"),
            ("cls_token", "<CLS>"),
            ("mask_token", "<MASK_TOKEN>"),
        ],
    },
];

impl Class {
    /// The class that `AutoTokenizer` 5.27 picks. It disbelieves a folder that declares Llama's
    /// class for a byte-level vocabulary, as DeepSeek's do.
    pub fn of(
        declared: Option<&str>,
        model_type: Option<&str>,
        is_byte_level: impl FnOnce() -> bool,
    ) -> &'static Self {
        let lists = |types: &str| types.split_whitespace().any(|it| Some(it) == model_type);
        let find = |is_it: &dyn Fn(&Self) -> bool| CLASSES.iter().find(|class| is_it(class));
        let by_name = || match declared.map(|name| name.trim_end_matches("Fast")) {
            None => find(&|class| lists(class.default_for)),
            Some(LLAMA) if is_byte_level() => None,
            Some(name) => find(&|class| class.names.contains(&name)),
        };
        find(&|class| lists(class.forced_on))
            .or_else(by_name)
            .unwrap_or(&PLAIN)
    }
}
