//! Brings a row within `max_tokens`, by whole exchanges or by smaller images.

use std::collections::BinaryHeap;

use super::{Notice, PlannedImage, row::Draft};
use crate::{
    Message, Overflow, Processor, Request,
    chat::Chat,
    error::{Error, Result},
    request::Picture,
};

impl Draft {
    /// `chat` is the request with its pictures, unless this is a finished prompt.
    pub fn within_budget(
        self,
        processor: &Processor,
        chat: Option<(&Request, &[Picture])>,
    ) -> Result<Self> {
        let (options, tokens) = (processor.options(), self.len());
        let Some(budget) = options.max_tokens else {
            return match processor.model.saved_max_length {
                Some(cut) if tokens > cut as u64 => Err(Error::Setting {
                    path: processor.model.folder.clone(),
                    key: "max_length".into(),
                    problem: format!(
                        "of {cut} is saved with the tokenizer, so transformers would cut these {tokens} tokens; set max_tokens"
                    ),
                }),
                _ => Ok(self),
            };
        };
        let (draft, remedy) = match (options.overflow, chat) {
            _ if tokens <= budget as u64 => return Ok(self),
            (Overflow::ShrinkImages, _) => (
                self.shrink(processor, budget as u64)?,
                Some("with the smallest images"),
            ),
            (Overflow::DropTurns, Some((request, pictures))) => (
                drop_turns(processor, request, pictures, budget as u64)?,
                Some("with only the last exchange"),
            ),
            _ => (self, None),
        };
        match draft.len() {
            tokens if tokens > budget as u64 => Err(Error::OverBudget {
                tokens,
                budget,
                remedy,
            }),
            _ => Ok(draft),
        }
    }

    /// Takes a step down from the image with most tokens until the row fits, then gives back what
    /// the last step overshot by.
    fn shrink(mut self, processor: &Processor, budget: u64) -> Result<Self> {
        let ladders: Vec<_> = self
            .images
            .iter()
            .map(|image| ladder(processor, image))
            .collect();
        let mut rungs: Vec<_> = ladders.iter().map(|ladder| ladder.len() - 1).collect();
        let tokens = |image: usize, rung: usize| ladders[image][rung].tokens();
        let mut total = self.len();

        let entry = |image: usize, rung: usize| (rung > 0).then(|| (tokens(image, rung), image));
        let mut largest: BinaryHeap<_> = rungs
            .iter()
            .enumerate()
            .filter_map(|(image, &rung)| entry(image, rung))
            .collect();
        while total > budget
            && let Some((before, image)) = largest.pop()
        {
            rungs[image] -= 1;
            total -= before - tokens(image, rungs[image]);
            largest.extend(entry(image, rungs[image]));
        }
        for (image, rung) in rungs.into_iter().enumerate() {
            let others = total - tokens(image, rung);
            let fitting = ladders[image]
                .partition_point(|choice| others.saturating_add(choice.tokens()) <= budget);
            let choice = &ladders[image][fitting.saturating_sub(1)];
            let (from, to) = (self.images[image].tokens(), choice.tokens());
            if to < from {
                self.notices.push(Notice::ShrankImage { image, from, to });
                self.images[image] = choice.clone();
            }
            total = others + to;
        }
        Ok(self)
    }
}

/// The ways to show an image, by rising number of tokens, ending with the usual one.
fn ladder(processor: &Processor, image: &PlannedImage) -> Vec<PlannedImage> {
    let recipes = processor
        .model
        .vision
        .family
        .alternatives(&image.subject)
        .into_iter();
    let plan =
        |recipe| PlannedImage::with_recipe(processor, image.picture.clone(), image.subject, recipe);
    let mut ladder: Vec<_> = recipes
        .flat_map(plan)
        .filter(|smaller| smaller.tokens() < image.tokens())
        .collect();
    ladder.sort_by_key(PlannedImage::tokens);
    ladder.dedup_by_key(|choice| choice.tokens());
    ladder.push(image.clone());
    ladder
}

/// The chat from the earliest exchange that lets it fit, or else from its last one.
fn drop_turns(
    processor: &Processor,
    request: &Request,
    pictures: &[Picture],
    budget: u64,
) -> Result<Draft> {
    let messages = &request.messages;
    let stays = |message: &Message| matches!(message.role.as_str(), "system" | "developer");
    let kept = |cut: usize| {
        (0..messages.len()).filter(move |&index| index >= cut || stays(&messages[index]))
    };
    let owners = messages
        .iter()
        .enumerate()
        .flat_map(|(index, message)| message.images().map(move |_| index));
    let owned: Vec<_> = owners.zip(pictures).collect();
    let kept_pictures = |cut| {
        owned
            .iter()
            .filter(move |&&(owner, _)| owner >= cut || stays(&messages[owner]))
    };
    let draft = |cut, labels| {
        let shorter = Request {
            messages: kept(cut).map(|index| messages[index].clone()).collect(),
            ..request.clone()
        };
        let chat = Chat::new(processor, &shorter)?;
        let pictures: Vec<_> = kept_pictures(cut)
            .map(|&(_, picture)| picture.clone())
            .collect();
        Draft::of_chat(processor, &chat, &chat.prompt()?, &pictures, labels)
    };

    // An exchange starts where the user speaks after someone else.
    let spoken: Vec<_> = messages
        .iter()
        .enumerate()
        .filter(|(_, message)| !stays(message))
        .collect();
    let starts = spoken
        .windows(2)
        .filter(|pair| pair[0].1.role != "user" && pair[1].1.role == "user");
    let cuts: Vec<_> = starts
        .map(|pair| (pair[1].0, kept_pictures(pair[1].0).take(2).count()))
        .collect();
    // A later cut gives a shorter row, except that OneVision gives an image more tokens once it is
    // alone. So the search is by halves, within runs of cuts that leave several, one or no image.
    let too_long =
        |&(cut, _): &(usize, usize)| !draft(cut, false).is_ok_and(|draft| draft.len() <= budget);
    let fitting = cuts
        .chunk_by(|a, b| a.1 == b.1)
        .find_map(|run| run.get(run.partition_point(too_long)));
    let cut = fitting.or(cuts.last()).map_or(0, |&(cut, _)| cut);

    let mut draft = draft(cut, processor.options().labels)?;
    let original: Vec<_> = kept(cut).collect();
    for notice in &mut draft.notices {
        if let Notice::NoClosingToken { message } = notice {
            *message = original[*message];
        }
    }
    let dropped = (0..cut).filter(|&index| !stays(&messages[index])).collect();
    draft.notices.insert(
        0,
        Notice::DroppedTurns {
            messages: dropped,
            images: pictures.len() - draft.images.len(),
        },
    );
    Ok(draft)
}
