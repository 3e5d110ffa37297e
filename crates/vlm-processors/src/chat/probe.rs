//! Renders a chat with stand-ins, to find what its template leaves out.

use std::ops::Range;

use super::{
    coverage::Coverage,
    stand_ins::{Label, Shown},
    view::{Variables, View, is_failure},
};
use crate::{Message, error::Result};

/// The renderings spent on finding the messages whose real text a template insists on.
const MAX_RETRIES: usize = 64;

impl View<'_> {
    /// Fails if the template takes neither the stand-ins nor the real chat in these forms.
    pub(super) fn probe(&self) -> Result<Coverage> {
        let messages = &self.request.messages;
        let (all, mut given, mut shown) = (0..messages.len() + 1, Vec::new(), Shown::default());
        let variables = self.with_texts(all.clone(), true, &mut |label, _| {
            given.push(label);
            label.stand_in()
        });
        let mut has_rendered = self.try_stand_ins(variables, &mut shown)?;
        // Some templates take or write calls only from a message that has no content.
        let hides_calls = |(message, own): (usize, &Message)| {
            own.content.is_empty() && !own.is_blank() && !shown.has_calls_of(message)
        };
        if messages.iter().enumerate().any(hides_calls) {
            let variables = self.with_texts(all.clone(), false, &mut stand_in);
            has_rendered |= self.try_stand_ins(variables, &mut shown)?;
        }
        if !has_rendered {
            let real = self.render(self.variables(self.messages()))?;
            self.probe_by_halves(all, real.text(), &mut shown)?;
        }
        Ok(Coverage::new(self.request, &given, &shown, !has_rendered))
    }

    /// Narrows down the messages whose real text the template insists on. Of those, the texts
    /// themselves must be in the real prompt.
    fn probe_by_halves(&self, all: Range<usize>, real: &str, shown: &mut Shown) -> Result<()> {
        let (mut failed, mut retries) = (vec![all], 0);
        while let Some(range) = failed.pop() {
            if range.len() == 1 || retries >= MAX_RETRIES {
                self.with_texts(range, false, &mut |label, text| {
                    if real.contains(text.trim()) {
                        shown.insert(label);
                    }
                    String::new()
                });
                continue;
            }
            let middle = range.start.midpoint(range.end);
            for half in [range.start..middle, middle..range.end] {
                retries += 1;
                let variables = self.with_texts(half.clone(), false, &mut stand_in);
                if !self.try_stand_ins(variables, shown)? {
                    failed.push(half);
                }
            }
        }
        Ok(())
    }

    /// Whether the template renders these variables.
    fn try_stand_ins(&self, mut variables: Variables, shown: &mut Shown) -> Result<bool> {
        let messages = variables["messages"].as_array_mut().into_iter().flatten();
        for (message, json) in messages.enumerate() {
            if let Some(part) = json.get_mut("content").and_then(|parts| parts.get_mut(0)) {
                part[Label::WholePart { message }.stand_in()] = true.into();
                json[Label::WholeMessage { message }.stand_in()] = true.into();
            }
        }
        match self.render(variables) {
            Ok(prompt) => shown.find_in(prompt.text()),
            Err(error) if is_failure(&error) => return Ok(false),
            Err(error) => return Err(error),
        }
        Ok(true)
    }
}

fn stand_in(label: Label, _: &str) -> String {
    label.stand_in()
}
