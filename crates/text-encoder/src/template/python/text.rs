//! Strings that know which of their characters came from the request.

use std::{
    mem,
    ops::{Deref, Range},
    rc::Rc,
};

use crate::{
    marks::{Mark, Marked},
    template::{budget::Budget, fault::Result},
};

#[derive(Clone)]
pub enum Text<'a> {
    /// From the template or its tokenizer.
    Own(&'a str),
    /// From the request.
    Typed(&'a str),
    Built(Rc<Marked>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Own(text) | Self::Typed(text) => text,
            Self::Built(built) => &built.text,
        }
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Self::Built(Rc::new(Marked {
            text,
            ..Marked::default()
        }))
    }
}

impl<'a> Text<'a> {
    pub fn slice(&self, budget: &'a Budget, bytes: Range<usize>) -> Result<Self> {
        match self {
            Self::Own(text) => Ok(Self::Own(&text[bytes])),
            Self::Typed(text) => Ok(Self::Typed(&text[bytes])),
            Self::Built(_) if bytes.len() == self.len() => Ok(self.clone()),
            Self::Built(_) => {
                let mut out = Builder::new(budget);
                out.push_slice(self, bytes)?;
                out.finish()
            }
        }
    }

    /// Both strings as one. This one grows in place if nothing else holds it.
    pub fn followed_by(mut self, budget: &'a Budget, next: &Text) -> Result<Self> {
        if let Self::Built(built) = &mut self
            && let Some(own) = Rc::get_mut(built)
        {
            let mut builder = Builder {
                out: mem::take(own),
                budget,
            };
            builder.push(next)?;
            *own = builder.out;
            return Ok(self);
        }
        let mut builder = Builder::new(budget);
        builder.push(&self)?;
        builder.push(next)?;
        builder.finish()
    }

    /// A slice that keeps the marks of what it leaves out.
    pub fn trimmed(&self, budget: &'a Budget, bytes: Range<usize>) -> Result<Self> {
        if !matches!(self, Self::Built(built) if !built.marks.is_empty()) {
            return self.slice(budget, bytes);
        }
        let mut at = 0;
        self.rewritten(budget, |c, out| {
            out.extend(bytes.contains(&at).then_some(c));
            at += c.len_utf8();
        })
    }

    /// The string with each character replaced by what `rewrite` appends for it.
    pub fn rewritten(
        &self,
        budget: &'a Budget,
        rewrite: impl FnMut(char, &mut String),
    ) -> Result<Self> {
        let mut out = Builder::new(budget);
        out.push_rewritten(self, rewrite)?;
        out.finish()
    }

    /// The number of characters.
    pub fn count(&self, budget: &Budget) -> Result<usize> {
        budget.bytes(self.len())?;
        Ok(self.chars().count())
    }

    /// The byte at which the character `index` starts, or the length if there is none.
    pub fn byte_of(&self, index: usize) -> usize {
        self.char_indices()
            .nth(index)
            .map_or(self.len(), |(at, _)| at)
    }
}

/// Room for a turn's opening, which would otherwise grow several times.
const FIRST_CAPACITY: usize = 64;

/// Writes a string, and pays for it as it grows.
pub struct Builder<'a> {
    out: Marked,
    budget: &'a Budget,
}

impl<'a> Builder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            out: Marked {
                text: String::with_capacity(FIRST_CAPACITY),
                ..Marked::default()
            },
            budget,
        }
    }

    /// Pays for what `write` adds, which is at most a few times a string that is paid for.
    fn grow(&mut self, write: impl FnOnce(&mut Marked)) -> Result<()> {
        let before = self.out.size();
        write(&mut self.out);
        self.budget.bytes(self.out.size() - before)
    }

    /// Appends text that does not come from the request.
    pub fn push_str(&mut self, text: &str) -> Result<()> {
        self.budget.bytes(text.len())?;
        self.out.text.push_str(text);
        Ok(())
    }

    pub fn push_mark(&mut self, mark: Mark) -> Result<()> {
        self.grow(|out| out.push_mark(mark))
    }

    pub fn push(&mut self, text: &Text) -> Result<()> {
        self.push_slice(text, 0..text.len())
    }

    pub fn push_slice(&mut self, text: &Text, bytes: Range<usize>) -> Result<()> {
        self.grow(|out| match text {
            Text::Own(text) => out.text.push_str(&text[bytes]),
            Text::Typed(text) => {
                out.note_typed(out.text.len()..out.text.len() + bytes.len());
                out.text.push_str(&text[bytes]);
            }
            Text::Built(built) => out.push_slice(built, bytes),
        })
    }

    pub fn push_repeated(&mut self, text: &Text, times: usize) -> Result<()> {
        if !text.is_empty() {
            self.budget.bytes(times.saturating_mul(4))?;
            (0..times).try_for_each(|_| self.push(text))?;
        }
        Ok(())
    }

    /// Appends what `rewrite` appends for each character, with that character's origin.
    pub fn push_rewritten(
        &mut self,
        text: &Text,
        mut rewrite: impl FnMut(char, &mut String),
    ) -> Result<()> {
        self.budget.scan(text)?;
        let mut run = |run: &str, out: &mut String| run.chars().for_each(|c| rewrite(c, out));
        self.grow(|out| match text {
            Text::Own(text) => run(text, &mut out.text),
            Text::Typed(text) => {
                let start = out.text.len();
                run(text, &mut out.text);
                out.note_typed(start..out.text.len());
            }
            Text::Built(built) => out.push_rewritten(built, run),
        })
    }

    pub fn finish(self) -> Result<Text<'a>> {
        self.budget.bytes(size_of::<Marked>() + FIRST_CAPACITY)?;
        Ok(Text::Built(Rc::new(self.out)))
    }

    pub fn into_marked(self) -> Marked {
        self.out
    }
}
