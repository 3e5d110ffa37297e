//! The columns in which a training row has its chat, if it has no list of turns.

use super::{
    input::{Input, Node},
    object::{Field, Object},
    parts::Seen,
    turns::{self, Roles},
};
use crate::{Message, error::Result, request::WEIGHTS};

/// The chat of the one form whose columns the row has, if there is such a form.
pub(super) fn chat<V: Input>(row: &mut Object<V>, roles: Roles) -> Result<Option<Vec<Message>>> {
    let forms = [
        ("prompt", prompt_and_completion(row, roles)?),
        ("texts", texts(row)?),
        (
            "instruction",
            exchange(row, &["instruction", "input"], "output")?,
        ),
        ("query", exchange(row, &["query"], "response")?),
    ];
    let mut found = (forms.into_iter()).filter_map(|(name, chat)| Some((name, chat?)));
    match (found.next(), found.next()) {
        (Some((first, _)), Some((second, _))) => Err(row.refuse(second, beside(first))),
        (only, _) => Ok(only.map(|(_, chat)| chat)),
    }
}

pub(super) fn beside(first: &str) -> String {
    format!("is given beside {first}; keep one of them")
}

/// What is wrong with a row that has these columns and no chat.
pub(super) fn no_chat(columns: &str) -> String {
    format!(
        "is missing: the row has no messages or conversations; {columns}. \
         These would do too: prompt and completion as lists of messages, texts, \
         instruction and output, or query and response"
    )
}

fn prompt_and_completion<V: Input>(
    row: &mut Object<V>,
    roles: Roles,
) -> Result<Option<Vec<Message>>> {
    if !row.has("completion") {
        return Ok(None);
    }
    let mut seen = Seen::default();
    let mut read = |column| match row.filled(column)? {
        Some(turns) if matches!(turns.node, Node::List(_)) => {
            turns::messages(turns, roles, &mut seen).map(Some)
        }
        _ => Ok(None),
    };
    let Some((mut messages, completion)) = read("prompt")?.zip(read("completion")?) else {
        return Ok(None);
    };
    messages.iter_mut().for_each(|it| it.is_context = true);
    messages.extend(completion);
    Ok(Some(messages))
}

fn texts<V: Input>(row: &mut Object<V>) -> Result<Option<Vec<Message>>> {
    let Some(exchanges) = row.filled("texts")? else {
        return Ok(None);
    };
    let mut messages = Vec::new();
    exchanges.each("a list", |exchange| {
        let mut exchange = exchange.object()?;
        let [question, mut answer] = pair(exchange.text("user")?, exchange.text("assistant")?);
        for key in WEIGHTS {
            let weight = exchange.take(key)?.map(Field::json).transpose()?;
            answer.fields.extend(weight.map(|it| (key.into(), it)));
        }
        messages.extend([question, answer]);
        Ok(())
    })?;
    Ok(Some(messages))
}

/// The `history`, then a question that is spread over the columns `asked`, and its `answer`.
fn exchange<V: Input>(
    row: &mut Object<V>,
    asked: &[&str],
    answer: &str,
) -> Result<Option<Vec<Message>>> {
    if !row.has(asked[0]) || !row.has(answer) {
        return Ok(None);
    }
    let mut lines = Vec::new();
    for column in asked {
        lines.extend(row.filled(column)?.map(Field::text).transpose()?);
    }
    let answer = row.text(answer)?;
    if lines.is_empty() && answer.is_empty() {
        return Ok(None);
    }
    let mut messages = Vec::new();
    if let Some(history) = row.filled("history")? {
        history.each("a list", |earlier| {
            let (question, answer) = earlier.read("a question and its answer", |json| {
                serde::Deserialize::deserialize(json).ok()
            })?;
            messages.extend(pair(question, answer));
            Ok(())
        })?;
    }
    messages.extend(pair(lines.join("\n"), answer));
    Ok(Some(messages))
}

fn pair(question: String, answer: String) -> [Message; 2] {
    [
        Message::text("user", question),
        Message::text("assistant", answer),
    ]
}
