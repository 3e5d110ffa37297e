//! What a post-processor does, worked out once as a list of slots to fill.
//!
//! Every kind, and every sequence of them, comes down to the same thing:
//!
//! ```text
//! Bert, for a pair:   [CLS]:0  A:0  [SEP]:0  |  B:1  [SEP]:1
//! ```
//!
//! The bar divides the parts that `tokenizers` hands from one post-processor to the next. They
//! matter only while the layout is built, in a sequence of post-processors.

use std::mem;

use encoding_core::{Encoding, Offset};

use crate::settings::Settings;
use crate::template::{Input, Piece};
use crate::trim::{Trim, Unit};
use crate::windows::check_memory;
use crate::{ProcessError, SpecialToken, Template};

#[derive(Clone, Debug)]
struct Slot {
    content: Content,
    type_id: u32,
}

#[derive(Clone, Debug)]
enum Content {
    Special(SpecialToken),
    Sequence(Input, Vec<Trim>),
}

impl Slot {
    fn special(token: impl Into<SpecialToken>, type_id: u32) -> Self {
        let content = Content::Special(token.into());
        Self { content, type_id }
    }

    fn holds(&self, input: Input) -> bool {
        matches!(self.content, Content::Sequence(held, _) if held == input)
    }
}

/// The slots of the output for one shape of call.
#[derive(Debug)]
pub(crate) struct Layout {
    slots: Vec<Slot>,
}

impl Layout {
    pub(crate) fn new(
        settings: &Settings,
        is_pair: bool,
        add_special_tokens: bool,
    ) -> Result<Self, ProcessError> {
        let inputs = if is_pair {
            &[Input::A, Input::B][..]
        } else {
            &[Input::A]
        };
        let parts = inputs.iter().map(|&input| {
            let content = Content::Sequence(input, Vec::new());
            vec![Slot {
                content,
                type_id: input as u32,
            }]
        });
        let mut draft = Draft {
            parts: parts.collect(),
            add_special_tokens,
        };
        draft.apply(settings)?;
        Ok(Self {
            slots: draft.parts.concat(),
        })
    }

    /// Every combination of the slots' windows becomes a window, which lists others in turn. Two
    /// slots make a pair's worth; with more, the number grows faster than exponentially.
    fn check_windows<U: Offset>(&self, inputs: &[Encoding<U>; 2]) -> Result<(), ProcessError> {
        const MOST_WINDOWS: usize = 1 << 21;
        let (mut uses, mut windows) = (0, 1_usize);
        for slot in &self.slots {
            if let Content::Sequence(input, _) = slot.content
                && let further @ 1.. = inputs[input as usize].overflowing().len()
            {
                uses += 1;
                windows = windows.saturating_mul(further + 1).saturating_mul(uses);
            }
        }
        match uses > 2 && windows > MOST_WINDOWS {
            true => Err(ProcessError::TooManyWindows { uses }),
            false => Ok(()),
        }
    }

    /// Fills the slots. Overflow windows go through the same steps as the first window.
    pub(crate) fn fill<U: Offset>(
        &self,
        mut inputs: [Encoding<U>; 2],
        unit: Unit,
    ) -> Result<Encoding<U>, ProcessError> {
        self.check_windows(&inputs)?;
        check_memory(&inputs[0], &inputs[1])?;
        let mut output = match self.slots.len() {
            1 => None,
            slots => Some(Encoding::with_capacity(
                slots + inputs[0].len() + inputs[1].len(),
            )),
        };
        for (index, slot) in self.slots.iter().enumerate() {
            match &slot.content {
                Content::Special(token) => {
                    output.get_or_insert_default().push_special(
                        token.id,
                        &token.text,
                        slot.type_id,
                    );
                }
                Content::Sequence(input, trims) => {
                    let source = &mut inputs[*input as usize];
                    let used_again = self.slots[index + 1..]
                        .iter()
                        .any(|later| later.holds(*input));
                    let mut sequence = if used_again {
                        source.clone()
                    } else {
                        mem::take(source)
                    };
                    for trim in trims {
                        trim.apply(&mut sequence, unit);
                    }
                    sequence.set_type_id(slot.type_id);
                    sequence.set_sequence_id(*input as usize);
                    match &mut output {
                        Some(output) => output.append(&sequence, false),
                        None => output = Some(sequence),
                    }
                }
            }
        }
        Ok(output.unwrap_or_default())
    }
}

/// A layout part of the way through a sequence of post-processors.
struct Draft {
    parts: Vec<Vec<Slot>>,
    add_special_tokens: bool,
}

impl Draft {
    fn apply(&mut self, settings: &Settings) -> Result<(), ProcessError> {
        match settings {
            Settings::Bert(bert) => self.surround(&bert.cls, None, &bert.sep, 1),
            Settings::Roberta(roberta) => {
                if roberta.trim_offsets {
                    self.trim(roberta.add_prefix_space);
                }
                self.parts
                    .iter_mut()
                    .flatten()
                    .for_each(|slot| slot.type_id = 0);
                self.surround(&roberta.cls, Some(&roberta.sep), &roberta.sep, 0);
            }
            Settings::ByteLevel(byte_level) => {
                if byte_level.trim_offsets {
                    self.trim(byte_level.add_prefix_space);
                }
            }
            Settings::Template(template) => self.arrange(template)?,
            Settings::Sequence { processors } => {
                for processor in processors {
                    self.apply(processor.settings())?;
                }
            }
        }
        Ok(())
    }

    /// Opens the first part and each later one, and closes them all.
    fn surround(
        &mut self,
        open_first: &SpecialToken,
        open_later: Option<&SpecialToken>,
        close: &SpecialToken,
        later_type_id: u32,
    ) {
        if !self.add_special_tokens {
            return;
        }
        for (index, part) in self.parts.iter_mut().enumerate() {
            let (open, type_id) = match index {
                0 => (Some(open_first), 0),
                _ => (open_later, later_type_id),
            };
            if let Some(open) = open {
                part.insert(0, Slot::special(open.clone(), type_id));
            }
            part.push(Slot::special(close.clone(), type_id));
        }
    }

    fn trim(&mut self, add_prefix_space: bool) {
        for (index, slot) in self
            .parts
            .iter_mut()
            .flat_map(|part| part.iter_mut().enumerate())
        {
            if let Content::Sequence(_, trims) = &mut slot.content {
                trims.push(Trim {
                    add_prefix_space,
                    follows_special: index > 0,
                });
            }
        }
    }

    /// Makes a part of each piece of the template.
    fn arrange(&mut self, template: &Template) -> Result<(), ProcessError> {
        let inputs = mem::take(&mut self.parts);
        let is_pair = match inputs.len() {
            1 => false,
            2 => true,
            count => return Err(ProcessError::SequenceCount { count }),
        };
        for piece in template.checked_pieces(is_pair)? {
            match piece {
                Piece::Sequence { id, type_id } => {
                    let mut part = inputs[*id as usize].clone();
                    part.iter_mut().for_each(|slot| slot.type_id = *type_id);
                    self.parts.push(part);
                }
                Piece::SpecialToken { id, type_id } if self.add_special_tokens => {
                    let slots = template
                        .expand(id)
                        .map(|token| Slot::special(token, *type_id));
                    self.parts.push(slots.collect());
                }
                Piece::SpecialToken { .. } => {}
            }
        }
        Ok(())
    }
}
