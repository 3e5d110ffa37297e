//! Text that remembers where it came from.
//!
//! The record is kept beside the characters, never among them, so a template cannot see it.

use std::ops::Range;

/// A place between two characters.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    /// The text before and the text after are tokenized apart.
    Cut,
    /// A `{% generation %}` block starts.
    Open,
    /// A `{% generation %}` block ends.
    Close,
}

#[derive(Debug, Default)]
pub(crate) struct Marked {
    pub text: String,
    /// The bytes that came from the request, in order.
    pub typed: Vec<Range<usize>>,
    /// Each mark with its byte position, in order.
    pub marks: Vec<(usize, Mark)>,
}

impl Marked {
    /// Records that `bytes`, which follow all typed bytes so far, came from the request.
    pub fn note_typed(&mut self, bytes: Range<usize>) {
        match self.typed.last_mut() {
            _ if bytes.is_empty() => {}
            Some(last) if last.end == bytes.start => last.end = bytes.end,
            _ => self.typed.push(bytes),
        }
    }

    pub fn push_mark(&mut self, mark: Mark) {
        self.marks.push((self.text.len(), mark));
    }

    /// Appends `bytes` of `other`. A mark goes with the character after it, if there is one.
    pub fn push_slice(&mut self, other: &Self, bytes: Range<usize>) {
        let base = self.text.len();
        let moved = |at: usize| at.clamp(bytes.start, bytes.end) - bytes.start + base;
        self.text.push_str(&other.text[bytes.clone()]);
        let first = other.typed.partition_point(|run| run.end <= bytes.start);
        for run in other.typed[first..]
            .iter()
            .take_while(|run| run.start < bytes.end)
        {
            self.note_typed(moved(run.start)..moved(run.end));
        }
        let first = other.marks.partition_point(|&(at, _)| at < bytes.start);
        let inside = |&&(at, _): &&(usize, Mark)| at < bytes.end || bytes.end == other.text.len();
        let marks = other.marks[first..].iter().take_while(inside);
        self.marks
            .extend(marks.map(|&(at, mark)| (moved(at), mark)));
    }

    /// Appends what `rewrite` makes of `other`, which it gets in runs of one origin.
    pub fn push_rewritten(&mut self, other: &Self, mut rewrite: impl FnMut(&str, &mut String)) {
        let (mut typed, mut marks) = (other.typed.iter().peekable(), other.marks.iter().peekable());
        let mut done = 0;
        loop {
            while let Some(&(_, mark)) = marks.next_if(|&&(at, _)| at == done) {
                self.push_mark(mark);
            }
            if done == other.text.len() {
                return;
            }
            typed.next_if(|run| run.end == done);
            let (is_typed, end) = match typed.peek() {
                Some(run) if run.start <= done => (true, run.end),
                Some(run) => (false, run.start),
                None => (false, other.text.len()),
            };
            let end = marks.peek().map_or(end, |&&(at, _)| at.min(end));
            let start = self.text.len();
            rewrite(&other.text[done..end], &mut self.text);
            if is_typed {
                self.note_typed(start..self.text.len());
            }
            done = end;
        }
    }

    /// The bytes of memory that it fills.
    pub fn size(&self) -> usize {
        self.text.len() + size_of_val(&*self.typed) + size_of_val(&*self.marks)
    }
}
