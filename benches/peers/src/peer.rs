//! `llm-multimodal`, from JPEG bytes to `f32` pixel values.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, anyhow};
use llm_multimodal::jpeg_turbo::decode_jpeg_rgb;
use llm_multimodal::vision::Qwen2VLProcessor;
use llm_multimodal::{
    EncoderDtype, EncoderInput, LlavaNextProcessor, Parallelism, PreProcessorConfig,
    VisionPreProcessor, configure_parallelism,
};

/// The name of each model's folder, and the peer's processor for it.
pub fn models() -> [(&'static str, Box<dyn VisionPreProcessor>); 2] {
    [
        ("qwen2.5-vl", Box::new(Qwen2VLProcessor::new())),
        ("llava-next-mistral", Box::new(LlavaNextProcessor::new())),
    ]
}

/// A way to `f32` values.
#[derive(Clone, Copy)]
pub enum Route {
    /// Gives floats, or else bytes that a second pass normalises.
    Preprocess,
    /// Lays out and normalises in one pass.
    Wire,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Preprocess => "preprocess",
            Self::Wire => "preprocess_wire",
        })
    }
}

/// One of the peer's processors, set to work on the calling thread.
pub struct Peer {
    vision: Box<dyn VisionPreProcessor>,
    config: PreProcessorConfig,
}

impl Peer {
    pub fn new(vision: Box<dyn VisionPreProcessor>, folder: &Path) -> Result<Self> {
        configure_parallelism(Parallelism::Inline)
            .map_err(|mode| anyhow!("the peer already runs as {mode:?}"))?;
        let config = fs::read_to_string(folder.join("preprocessor_config.json"))?;
        let config = PreProcessorConfig::from_json(&config)?;
        Ok(Self { vision, config })
    }

    pub fn routes(&self) -> &'static [Route] {
        match self.vision.emits_pixel_bytes() {
            true => &[Route::Preprocess, Route::Wire],
            false => &[Route::Preprocess],
        }
    }

    pub fn run(&self, jpeg: &[u8], route: Route) -> Result<EncoderInput> {
        // The peer's loader would fall back to another decoder. This call is libturbojpeg or nothing.
        let images = [decode_jpeg_rgb(jpeg)
            .context("libturbojpeg decoded nothing: is libturbojpeg0 installed?")?];
        let dtype = EncoderDtype::Float32;
        let output = match route {
            Route::Preprocess => self.vision.preprocess(&images, &self.config)?,
            Route::Wire => self
                .vision
                .preprocess_wire(&images, &self.config, dtype)
                .context("the peer has no wire route for this model")??,
        };
        Ok(match &output.encoder_input {
            // `write_as` is the peer's tuned conversion, and `into_f32` a plain loop.
            bytes @ EncoderInput::U8 { patches, norm } => EncoderInput::Wire {
                bytes: bytes.write_as(dtype),
                dtype,
                shape: patches.shape().to_vec(),
                norm: *norm,
            },
            _ => output.encoder_input,
        })
    }
}
