//! The rows of finished prompts, whose images and videos are given beside them.

use text_encoder::Prompt;

use super::{
    Row,
    draft::{Draft, Script},
    item,
};
use crate::{
    ImagePart, Part, Processor,
    error::{Error, Result},
    family::Kind,
    reader::Videos,
    request::Opener,
};

impl Row {
    pub(super) fn of_prompts(
        processor: &Processor,
        prompts: &[&str],
        groups: &[Vec<ImagePart>],
        videos: &Videos,
        add_special_tokens: bool,
    ) -> Result<Vec<Self>> {
        let (model, options) = (&processor.model, processor.options());
        model.require_text("a prompt")?;
        if options.labels {
            return Err(Error::Option {
                name: "labels",
                problem: "need a chat, not a finished prompt".into(),
            });
        }
        // A placeholder that is no token is ordinary text, unless videos are given.
        let with_videos = !videos.0.is_empty() || model.plain_placeholder().is_none();
        let script = |text: &&str| {
            let prompt = Prompt::trusted(*text);
            let placeholders = model.placeholders(&prompt, with_videos);
            let count = |kind: Kind| kind.count_in(&placeholders);
            options.limits.check_request(count, text.len())?;
            Ok(Script {
                prompt,
                placeholders,
                targets: None,
                is_framed: add_special_tokens,
            })
        };
        let scripts = prompts.iter().map(script).collect::<Result<Vec<_>>>()?;
        let given = [groups.iter().map(Vec::len).sum(), videos.0.len()];
        for (kind, given) in Kind::ALL.into_iter().zip(given) {
            let found = scripts
                .iter()
                .map(|it| kind.count_in(&it.placeholders))
                .sum();
            if given > 0 && model.modality(kind).is_none() {
                return Err(model.not_taken(kind, format!("{}s[0]", kind.name())));
            } else if found != given {
                return Err(Error::placeholders(kind, found, given));
            }
        }

        // Each image comes with the number of those in its group.
        let mut images = (groups.iter())
            .flat_map(|group| (group.iter()).map(|it| (Part::Image(it.clone()), group.len())));
        let (mut videos, mut opener) = (videos.parts().map(|it| (it, 0)), Opener::new(processor));
        let open = |script: &Script| {
            let own = script.placeholders.iter().filter_map(|it| match it.1 {
                Kind::Image => images.next(),
                Kind::Video => videos.next(),
            });
            let (parts, group_sizes): (Vec<_>, Vec<_>) = own.unzip();
            Ok((opener.open(&parts)?, group_sizes))
        };
        let sources = scripts.iter().map(open).collect::<Result<Vec<_>>>()?;
        let row = |(index, (script, (sources, group_sizes))): (_, (_, (Vec<_>, _)))| {
            let planned = processor.cancel.guard(|| {
                let (items, notices) =
                    item::of_row(processor, sources.iter().zip(group_sizes), false)?;
                let draft = Draft::new(processor, script, items, notices)?;
                Self::expand(draft.within_budget(processor, None)?, processor)
            });
            planned.map_err(|error| error.in_batch(index, prompts.len()))
        };
        (scripts.into_iter().zip(sources).enumerate())
            .map(row)
            .collect()
    }
}
