//! Brings a chat within `max_tokens` by leaving out whole exchanges.

use std::ops::Range;

use super::draft::{Draft, Wanted};
use crate::{
    Message, Notice, Processor, Request, chat::Chat, error::Result, family::Kind, request::Opened,
};

/// What the draft of a chat was made from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub request: &'a Request,
    pub items: &'a [Opened],
    pub wanted: Wanted,
}

/// The messages that stay: those of this range, and the system messages before it.
type Kept = Range<usize>;

impl Source<'_> {
    /// The chat from the earliest exchange that lets it fit, or else from its last one.
    pub fn without_oldest(self, processor: &Processor, budget: u64) -> Result<Draft> {
        let end = self.request.messages.len();
        let choices = self.gaps().into_iter().map(|gap| gap.end..end);
        let kept = self.longest_that_fits(processor, choices, budget);
        let notice = |messages, images| Notice::DroppedTurns { messages, images };
        let (mut draft, notices) = self.shortened(processor, &kept, notice)?;
        let is_blind = !self.items.is_empty() && draft.items.is_empty();
        let blind = is_blind.then_some(Notice::NoMediaLeft);
        draft.notices.splice(..0, notices.chain(blind));
        Ok(draft)
    }

    /// The chat up to the latest exchange that lets it fit, or else its first one.
    pub fn without_latest(self, processor: &Processor, budget: u64) -> Result<Draft> {
        let choices = self.gaps().into_iter().rev().map(|gap| 0..gap.start);
        let kept = self.longest_that_fits(processor, choices, budget);
        let notice = |messages, images| Notice::DroppedLastTurns { messages, images };
        let (mut draft, notices) = self.shortened(processor, &kept, notice)?;
        draft.notices.splice(..0, notices);
        Ok(draft)
    }

    /// What lies between two exchanges: nothing, or system messages. An exchange starts where the
    /// user speaks after someone else.
    fn gaps(self) -> Vec<Range<usize>> {
        let messages = self.request.messages.iter().enumerate();
        let spoken = Vec::from_iter(messages.filter(|(_, message)| !is_system(message)));
        let turns = spoken.windows(2);
        let changes = turns.filter(|pair| pair[0].1.role != "user" && pair[1].1.role == "user");
        changes.map(|pair| pair[0].0 + 1..pair[1].0).collect()
    }

    /// Each choice keeps less than the one before, and so gives a shorter row, except that
    /// OneVision gives an image more tokens once it is alone. So the search is by halves, within
    /// runs of choices that leave several, one or no image.
    fn longest_that_fits(
        self,
        processor: &Processor,
        choices: impl Iterator<Item = Kept>,
        budget: u64,
    ) -> Kept {
        let choices = Vec::from_iter(choices.map(|kept| (self.count(&kept, Kind::Image), kept)));
        let too_long = |(_, kept): &(usize, Kept)| {
            !(self.draft(processor, kept, false)).is_ok_and(|draft| draft.len() <= budget)
        };
        let mut runs = choices.chunk_by(|a, b| a.0.min(2) == b.0.min(2));
        let fitting = runs.find_map(|run| run.get(run.partition_point(too_long)));
        let all = 0..self.request.messages.len();
        fitting.or(choices.last()).map_or(all, |it| it.1.clone())
    }

    /// The draft of what is kept, and the notices of what is not.
    fn shortened(
        self,
        processor: &Processor,
        kept: &Kept,
        notice: impl FnOnce(Vec<usize>, usize) -> Notice,
    ) -> Result<(Draft, impl Iterator<Item = Notice>)> {
        let mut draft = self.draft(processor, kept, self.wanted.labels)?;
        let (original, dropped): (Vec<_>, Vec<_>) =
            (0..self.request.messages.len()).partition(|&index| self.keeps(kept, index));
        for message in draft.notices.iter_mut().filter_map(Notice::message_mut) {
            *message = original[*message];
        }
        let [images, videos] =
            Kind::ALL.map(|kind| self.request.count(kind) - self.count(kept, kind));
        let videos = (videos > 0).then_some(Notice::DroppedVideos { videos });
        Ok((draft, [notice(dropped, images)].into_iter().chain(videos)))
    }

    fn draft(self, processor: &Processor, kept: &Kept, labels: bool) -> Result<Draft> {
        let mut shorter = self.request.clone();
        shorter.continue_final_message &= kept.end == shorter.messages.len();
        let mut stays = (0..).map(|index| self.keeps(kept, index));
        shorter.messages.retain(|_| stays.next() == Some(true));
        let items = Vec::from_iter(self.kept_items(kept).cloned());
        let wanted = Wanted {
            labels,
            ..self.wanted
        };
        Draft::of_chat(processor, Chat::new(processor, &shorter)?, &items, wanted)
    }

    fn keeps(self, kept: &Kept, index: usize) -> bool {
        kept.contains(&index) || index < kept.start && is_system(&self.request.messages[index])
    }

    fn kept_items(&self, kept: &Kept) -> impl Iterator<Item = &Opened> {
        let owners = self.request.item_places().map(|(message, ..)| message);
        (owners.zip(self.items)).filter_map(|(owner, it)| self.keeps(kept, owner).then_some(it))
    }

    fn count(self, kept: &Kept, kind: Kind) -> usize {
        self.kept_items(kept).filter(|it| it.kind() == kind).count()
    }
}

fn is_system(message: &Message) -> bool {
    matches!(message.role.as_str(), "system" | "developer")
}
