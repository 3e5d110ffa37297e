//! Chooses for each message whether its content reaches the template as a string or as parts.
//!
//! It keeps the form that it was given in, unless the template fails on that, leaves its text out
//! or prints the list as a list. Templates treat like messages alike, so forms are tried for whole
//! groups of messages, and the number of renderings does not grow with the chat.

use std::{collections::BTreeMap, fmt::Write};

use super::{
    coverage::Coverage,
    stand_ins::thoughts,
    view::{View, is_failure},
};
use crate::{
    Message, Part,
    error::{Error, Result},
    request::Form,
};

/// The roles that templates tell apart. Any other counts as a fourth.
const ROLES: [&[&str]; 3] = [&["system", "developer"], &["user"], &["assistant"]];

impl View<'_> {
    /// The view that shows most of the chat, and what it does not show.
    pub(super) fn settled(&self) -> Result<(Self, Coverage)> {
        let shape = self.shape();
        if let Some(forms) = shape.as_ref().and_then(|it| self.template.recall(it)) {
            return Ok((self.with_forms(forms), Coverage::default()));
        }
        let (mut view, mut coverage) = self.first_that_renders()?;
        if view.forms != self.forms || coverage.flaws() > 0 {
            for group in self.groups() {
                let given = |index| Some(self.forms[index]);
                (view, coverage) = view.try_forms(coverage, &group, given, true)?;
                let flawed = coverage.flawed_messages();
                let forms = view.forms.clone();
                let other = |index| flawed.contains(&index).then(|| other(forms[index]));
                (view, coverage) = view.try_forms(coverage, &group, other, false)?;
            }
        }
        if let Some(shape) = shape.filter(|_| coverage.holds_for_any_text()) {
            self.template.remember(shape, &view.forms);
        }
        Ok((view, coverage))
    }

    /// Tries the given forms, then strings for each choice of roles with parts for the rest.
    fn first_that_renders(&self) -> Result<(Self, Coverage)> {
        let strings_for = |roles: u8| {
            let form = |message| match roles >> role(message) & 1 {
                1 => Form::Text,
                _ => Form::Parts,
            };
            self.request.messages.iter().map(form).collect()
        };
        let choices = [0b1111].into_iter().chain(0..0b1111).map(strings_for);
        let (mut tried, mut errors) = (Vec::new(), Vec::new());
        for forms in [self.forms.clone()].into_iter().chain(choices) {
            if tried.contains(&forms) {
                continue;
            }
            let view = self.with_forms(forms);
            match view.probe() {
                Ok(coverage) => return Ok((view, coverage)),
                Err(error) if is_failure(&error) => errors.push(error),
                Err(error) => return Err(error),
            }
            tried.push(view.forms);
        }
        // A template that got as far as its own refusal has said what is wrong.
        let is_raised = |it: &Error| matches!(it, Error::Text(text_encoder::Error::Raised { .. }));
        Err(errors.swap_remove(errors.iter().position(is_raised).unwrap_or(0)))
    }

    /// Changes the forms of a group if the template then shows more, or as much if that is enough.
    fn try_forms(
        self,
        coverage: Coverage,
        group: &[usize],
        form: impl Fn(usize) -> Option<Form>,
        as_much_is_enough: bool,
    ) -> Result<(Self, Coverage)> {
        let mut changed = self.clone();
        for &index in group {
            changed.forms[index] = form(index).unwrap_or(self.forms[index]);
        }
        let allowed = coverage.flaws() + usize::from(as_much_is_enough);
        match (changed.forms != self.forms).then(|| changed.probe()) {
            Some(Ok(found)) if found.flaws() < allowed => Ok((changed, found)),
            Some(Err(error)) if !is_failure(&error) => Err(error),
            _ => Ok((self, coverage)),
        }
    }

    /// The messages that a template has no reason to treat differently.
    fn groups(&self) -> impl Iterator<Item = Vec<usize>> {
        let messages = &self.request.messages;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, message) in messages.iter().enumerate() {
            let place = (index == 0, index + 1 == messages.len());
            let content = (self.forms[index], message.content.len().min(2));
            let key = (role(message), place, content, message.calls().is_empty());
            groups.entry(key).or_default().push(index);
        }
        groups.into_values()
    }

    fn with_forms(&self, forms: Vec<Form>) -> Self {
        Self { forms, ..*self }
    }

    /// All that a probe depends on, for a chat of nothing but roles, parts and variables.
    fn shape(&self) -> Option<String> {
        let request = self.request;
        let variables = &request.chat_template_kwargs;
        if request.tools.is_some() || variables.contains_key("documents") {
            return None;
        }
        let mut shape = String::from(if self.add_generation_prompt { "+" } else { "-" });
        for (name, value) in variables {
            write!(shape, "{name:?}{value}").ok()?;
        }
        for (index, (message, &form)) in request.messages.iter().zip(&self.forms).enumerate() {
            if !message.fields.is_empty() || message.role.contains('\0') {
                return None;
            }
            shape.extend(["\0", &message.role, "\0", ["[", "\"", "_"][form as usize]]);
            shape.extend(message.content.iter().map(|part| match part {
                Part::Text(text) if text.is_empty() => 'e',
                Part::Text(_) => 't',
                Part::Image(_) => 'i',
                Part::Video(_) => 'v',
            }));
            for (part, text) in message
                .texts()
                .enumerate()
                .filter(|_| self.is_learnt(index))
            {
                for (thought, tag) in thoughts(text) {
                    write!(shape, "{part}{}{tag}", thought.trim().is_empty()).ok()?;
                }
            }
        }
        Some(shape)
    }
}

fn role(message: &Message) -> usize {
    let is_own = |names: &&[&str]| names.contains(&message.role.as_str());
    ROLES.iter().position(is_own).unwrap_or(ROLES.len())
}

fn other(form: Form) -> Form {
    match form {
        Form::Parts => Form::Text,
        Form::Text | Form::Absent => Form::Parts,
    }
}
