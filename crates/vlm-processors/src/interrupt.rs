//! What a binding needs to answer Ctrl-C: a way to stop a call that leaves the caller's own
//! [`Cancel`] alone, and a guess at which calls are long enough to need it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{
    Cancel, ImageSource, Plan, PlannedImage, Processor, Request,
    family::Kind,
    reader::{Images, Videos},
    request::is_web_url,
};

/// Stops calls as a [`Cancel`] does, but can be lowered again.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// The same processor, whose calls and whose plans' calls this stops too.
    pub fn stopping(&self, processor: &Processor) -> Processor {
        processor.with_cancel(&processor.cancel.clone().or(self))
    }

    /// A [`Cancel`] that only this stops.
    pub fn to_cancel(&self) -> Cancel {
        Cancel::new().or(self)
    }

    /// Raises or lowers it.
    pub fn set(&self, is_raised: bool) {
        self.0.store(is_raised, Relaxed);
    }

    /// Whether it is raised.
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// About how many microseconds a call takes with the slowest tokenizer, template and decoder.
#[derive(Clone, Copy, Debug)]
pub struct Effort(u64);

impl Effort {
    /// A call that waits for the network or for FFmpeg, or whose size is not known.
    pub const UNBOUNDED: Self = Self(u64::MAX);

    /// Whether a user could notice the wait.
    pub fn is_long(self) -> bool {
        self.0 > 400_000
    }

    /// To read so many bytes of text, or so many ids.
    pub fn of_text(len: usize) -> Self {
        Self(len as u64)
    }

    /// To render or plan these.
    pub fn of_requests(requests: &[Request]) -> Self {
        let of_request = |request: &Request| {
            let images = request.images().map(|it| Self::of_header(&it.source));
            let has_video = request.count(Kind::Video) > 0;
            let text = Self::of_text(request.text_bytes() + 500 * request.messages.len());
            Self::sum(images.chain([text, Self::of_videos(has_video)]))
        };
        Self::sum(requests.iter().map(of_request))
    }

    /// To plan finished prompts with their items.
    pub fn of_prompts(prompts: &[String], images: &Images, videos: &Videos) -> Self {
        let texts = prompts.iter().map(|it| Self::of_text(it.len()));
        let images = (images.groups.iter().flatten()).map(|it| Self::of_header(&it.source));
        let videos = Self::of_videos(!videos.0.is_empty());
        Self::sum(texts.chain(images).chain([videos]))
    }

    /// To hash or encode the items of a plan.
    pub fn of_plan(plan: &Plan) -> Self {
        let videos = Self::of_videos(plan.videos().next().is_some());
        Self::sum(plan.images().map(Self::of_image).chain([videos]))
    }

    /// To hash or encode one image.
    pub fn of_image(image: &PlannedImage) -> Self {
        Self(image.size().area() / 8 + image.pixel_bytes() / 1000)
    }

    fn of_header(source: &ImageSource) -> Self {
        match source {
            ImageSource::Named(name) if is_web_url(name) => Self::UNBOUNDED,
            _ => Self(10_000),
        }
    }

    fn of_videos(has_any: bool) -> Self {
        if has_any { Self::UNBOUNDED } else { Self(0) }
    }

    fn sum(parts: impl Iterator<Item = Self>) -> Self {
        Self(parts.fold(0, |sum, part| sum.saturating_add(part.0)))
    }
}
