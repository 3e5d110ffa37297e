//! The model families. Each is a checked config, a geometry and a token layout.

mod encoder;
mod gemma3;
mod gemma4;
mod glm4v;
mod glm5;
mod idefics3;
mod internvl;
mod kimi;
mod lfm2_vl;
mod llama4;
mod llava;
mod llava_next;
mod minicpm_v;
mod paddleocr_vl;
mod pixtral;
mod qwen2_vl;
mod qwen_vl;
mod spec;
mod steps;
#[cfg(test)]
mod tests;
mod video;
mod vision;

pub(crate) use self::{
    encoder::{ENCODER, is_encoder},
    spec::{Calls, Kind, Positions, Spec, TEXT_ONLY},
    video::{Motion, VideoSpec},
    vision::{
        Companion, Family, PatchForm, Stacking, Subject, Table, Unscaled, Vision, per_item,
        per_piece,
    },
};

/// Every family that takes chats with images.
pub(crate) const FAMILIES: &[&Spec] = &[
    &qwen2_vl::SPEC,
    &gemma3::SPEC,
    &gemma4::SPEC,
    &glm4v::SPEC,
    &glm5::SPEC,
    &pixtral::SPEC,
    &kimi::SPEC,
    &internvl::SPEC,
    &llama4::SPEC,
    &lfm2_vl::SPEC,
    &paddleocr_vl::SPEC,
    &minicpm_v::SPEC,
    &llava_next::LLAVA_NEXT,
    &llava_next::GRANITE_4,
    &llava_next::ONE_VISION,
    &llava::SPEC,
    &idefics3::SPEC,
    &qwen_vl::SPEC,
];
