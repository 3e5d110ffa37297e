//! What a plan changed or noticed without refusing.

use std::fmt;

use pixel_ops::Size;

/// Something about a row that its caller should hear of. Indices are those of the request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The oldest exchanges were removed to fit the budget.
    DroppedTurns {
        /// The messages removed.
        messages: Vec<usize>,
        /// The number of images that went with them.
        images: usize,
    },
    /// An image was given fewer tokens to fit the budget.
    ShrankImage {
        /// The image.
        image: usize,
        /// The tokens it would have had.
        from: u64,
        /// The tokens it has.
        to: u64,
    },
    /// The template ends an assistant's turn with no special token, so the labels cannot teach the
    /// model to stop there.
    NoClosingToken {
        /// The message.
        message: usize,
    },
    /// The request has tools, and the template does not show them to the model.
    ToolsIgnored,
    /// A message has tool calls, and the template does not show all of them to the model.
    ToolCallsIgnored {
        /// The message.
        message: usize,
    },
    /// The request has documents, and the template does not show all of them to the model.
    DocumentsIgnored,
    /// A turn that is to be learnt has reasoning, and the template does not show it to the model.
    ReasoningIgnored {
        /// The message.
        message: usize,
    },
    /// A message has text beside its tool calls, and the template does not show it to the model.
    TextIgnored {
        /// The message.
        message: usize,
    },
    /// The template writes the text beside a message's tool calls outside the turn, where it has no
    /// labels.
    TextNotLearnt {
        /// The message.
        message: usize,
    },
    /// The template prints a message's list of parts as a list, and takes no string in its place.
    PartsPrinted {
        /// The message.
        message: usize,
    },
    /// A message asks for an image with `detail: "low"`, which means nothing to these models.
    DetailIgnored {
        /// The message.
        message: usize,
    },
    /// A video was given a lower resolution, and perhaps fewer frames, to fit the budget.
    #[non_exhaustive]
    ShrankVideo {
        /// The video.
        video: usize,
        /// The tokens it would have had, and those it has.
        tokens: [u64; 2],
        /// The same for the size of a frame.
        sizes: [Size; 2],
        /// The same for the number of frames.
        frames: [usize; 2],
    },
    /// Videos went with the exchanges that were removed to fit the budget.
    #[non_exhaustive]
    DroppedVideos {
        /// How many.
        videos: usize,
    },
    /// A setting has no effect on a video, as in transformers.
    #[non_exhaustive]
    VideoSettingIgnored {
        /// The video.
        video: usize,
        /// The setting, such as `fps` for frames that have been chosen already.
        name: &'static str,
    },
    /// The latest exchanges were removed to fit the budget.
    #[non_exhaustive]
    DroppedLastTurns {
        /// The messages removed.
        messages: Vec<usize>,
        /// The number of images that went with them.
        images: usize,
    },
    /// Every image and video went with the oldest exchanges, so the questions that stay may be
    /// about something that the model does not see.
    NoMediaLeft,
}

impl Notice {
    /// The index of the message that it is about.
    pub(crate) fn message_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::NoClosingToken { message }
            | Self::ToolCallsIgnored { message }
            | Self::ReasoningIgnored { message }
            | Self::TextIgnored { message }
            | Self::TextNotLearnt { message }
            | Self::PartsPrinted { message }
            | Self::DetailIgnored { message } => Some(message),
            Self::DroppedTurns { .. }
            | Self::DroppedLastTurns { .. }
            | Self::NoMediaLeft
            | Self::ShrankImage { .. }
            | Self::ShrankVideo { .. }
            | Self::DroppedVideos { .. }
            | Self::VideoSettingIgnored { .. }
            | Self::ToolsIgnored
            | Self::DocumentsIgnored => None,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DroppedTurns { messages, images }
            | Self::DroppedLastTurns { messages, images } => {
                let which = match self {
                    Self::DroppedTurns { .. } => "oldest",
                    _ => "last",
                };
                write!(
                    f,
                    "dropped the {which} {} messages and their {images} images to fit the budget",
                    messages.len()
                )
            }
            Self::NoMediaLeft => write!(
                f,
                "no image or video is left for the questions that stay; the overflow drop-last-turns keeps the oldest exchanges instead"
            ),
            Self::ShrankImage { image, from, to } => {
                write!(
                    f,
                    "shrank image [{image}] from {from} to {to} tokens to fit the budget"
                )
            }
            Self::NoClosingToken { message } => write!(
                f,
                "the template closes messages[{message}] with no special token, so the labels do not teach the model to stop"
            ),
            Self::ToolsIgnored => {
                write!(f, "the chat template does not show the tools to the model")
            }
            Self::ToolCallsIgnored { message } => {
                write!(
                    f,
                    "the chat template does not show all the tool calls of messages[{message}] to the model"
                )
            }
            Self::DocumentsIgnored => {
                write!(
                    f,
                    "the chat template does not show the documents to the model"
                )
            }
            Self::ReasoningIgnored { message } => write!(
                f,
                "the chat template does not show the reasoning of messages[{message}], so it is not learnt"
            ),
            Self::TextIgnored { message } => write!(
                f,
                "the chat template does not show the text beside the tool calls of messages[{message}] to the model"
            ),
            Self::TextNotLearnt { message } => write!(
                f,
                "the chat template writes the text beside the tool calls of messages[{message}] outside that turn, so it is not learnt"
            ),
            Self::PartsPrinted { message } => write!(
                f,
                "the chat template prints the parts of messages[{message}] as a list, not as their text"
            ),
            Self::DetailIgnored { message } => write!(
                f,
                "detail \"low\" in messages[{message}] has no effect; use mm_processor_kwargs or max_tokens for smaller images"
            ),
            Self::ShrankVideo {
                video,
                tokens,
                sizes,
                frames,
            } => {
                let [from, to] = [0, 1].map(|at| {
                    format!(
                        "{} tokens ({} frames of {})",
                        tokens[at], frames[at], sizes[at]
                    )
                });
                write!(
                    f,
                    "shrank video [{video}] from {from} to {to} to fit the budget"
                )
            }
            Self::DroppedVideos { videos } => {
                write!(f, "dropped {videos} videos with their messages")
            }
            Self::VideoSettingIgnored { video, name } => {
                let why = match *name {
                    "fps" => {
                        ", whose frames are taken as they are; their rate goes in video_metadata"
                    }
                    "min_pixels" | "max_pixels" => "; use size in videos_kwargs, or max_tokens",
                    _ => "",
                };
                write!(f, "{name} has no effect on video [{video}]{why}")
            }
        }
    }
}
