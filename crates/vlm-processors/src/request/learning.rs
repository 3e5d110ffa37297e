//! Which of a chat's turns get labels.

use serde_json::Value;

use crate::{
    LabelTurns, Message, Request,
    error::{Error, Result},
};

/// The keys by which a turn opts out of the labels.
pub(crate) const WEIGHTS: [&str; 5] = ["weight", "loss", "train", "loss_scale", "loss_weight"];

/// A column of a row that labels cannot do justice to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Objection {
    pub column: &'static str,
    pub problem: &'static str,
}

impl Request {
    /// Whether the message at `index` is to be learnt.
    pub(crate) fn teaches(&self, index: usize, turns: LabelTurns) -> bool {
        let (message, later) = (&self.messages[index], &self.messages[index + 1..]);
        message.is_assistant()
            && !message.is_context
            && !message.weights().any(|(_, weight)| is(weight, false))
            && (turns == LabelTurns::All || !later.iter().any(Message::is_assistant))
    }

    /// Refuses a request whose labels would teach something other than it means.
    pub(crate) fn check_learnable(&self) -> Result<()> {
        if let Some(Objection { column, problem }) = self.objection {
            return Err(Error::request(column, problem));
        }
        let turns = self.messages.iter().enumerate();
        for (index, message) in turns.filter(|(_, it)| it.is_assistant()) {
            let mut weights = message.weights();
            if let Some((key, weight)) = weights.find(|it| !is(it.1, false) && !is(it.1, true)) {
                return Err(Error::request(
                    format!("messages[{index}].{key}"),
                    format!(
                        "is {:.60}, and labels carry no weight: it must be 0, 1, false or true",
                        weight.to_string()
                    ),
                ));
            }
        }
        Ok(())
    }
}

impl Message {
    /// Whether both have weights, and those differ.
    pub(crate) fn is_weighed_unlike(&self, other: &Self) -> bool {
        let least = |message: &Self| {
            let weights = message
                .weights()
                .map(|(_, it)| number(it).unwrap_or(f64::MIN));
            weights.reduce(f64::min)
        };
        least(self).zip(least(other)).is_some_and(|(a, b)| a != b)
    }

    fn weights(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        let given = WEIGHTS.map(|key| Some((key, self.fields.get(key)?)));
        given.into_iter().flatten().filter(|it| !it.1.is_null())
    }
}

fn is(weight: &Value, on: bool) -> bool {
    number(weight) == Some(on.into())
}

fn number(weight: &Value) -> Option<f64> {
    weight.as_f64().or(weight.as_bool().map(f64::from))
}
