//! The turns of a chat: `role` and `content`, or ShareGPT's `from` and `value`.

use std::mem;

use serde_json::Value;

use super::{
    input::{Input, Node},
    object::{At, Field, Object},
    parts::{self, Block, Seen},
    tools,
};
use crate::{Message, error::Result, request::Form};

/// Whether a `role` may be one of the names that datasets have for a speaker, such as `human`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Roles {
    /// It may, as in a request or a row.
    OfDatasets,
    /// It reaches the template as it is, as in a bare list of messages given to transformers.
    AsGiven,
}

/// Stands for an assistant's message whose content is calls.
const CALL: &str = "function_call";

/// Each role, with the names that datasets have for it.
const SPEAKERS: [(&str, &str); 5] = [
    ("user", "human user"),
    ("assistant", "gpt assistant chatgpt model bot bing bard"),
    ("system", "system"),
    (
        "tool",
        "observation tool function function_response tool_response",
    ),
    (CALL, "function_call tool_call"),
];

pub(super) fn messages<V: Input>(
    turns: Field<V>,
    roles: Roles,
    seen: &mut Seen,
) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    turns.each("a list", |turn| {
        read(turn.object()?, roles, &mut messages, seen)
    })?;
    Ok(messages)
}

/// Appends the turn's message, after those of the tool results that it holds.
fn read<V: Input>(
    mut turn: Object<V>,
    roles: Roles,
    messages: &mut Vec<Message>,
    seen: &mut Seen,
) -> Result<()> {
    let at = turn.at;
    let is_sharegpt = !turn.has("role") && turn.has("from");
    let (words, other_words) = match is_sharegpt {
        true => ("value", "content"),
        false => ("content", "value"),
    };
    if turn.has(other_words) {
        let problem = "would be lost: a turn has from and value, or role and content";
        return Err(turn.refuse(other_words, problem));
    }
    let mut message = Message::new(role(&mut turn, is_sharegpt, roles)?, []);
    let mut calls = turn.take("tool_calls")?.map(Field::objects).transpose()?;
    if let Some(call) = turn.filled("function_call")? {
        calls
            .get_or_insert_default()
            .extend(tools::functions(call)?);
    }

    let holds_calls = message.role == CALL && (is_sharegpt || roles == Roles::OfDatasets);
    let mut reasoning = Vec::new();
    let earlier = messages.len();
    match turn.take(words)? {
        Some(mut content) if holds_calls && calls.is_none() => {
            reasoning.extend(take_thought(&mut content.node));
            (message.role, message.form) = ("assistant".into(), Form::Absent);
            calls = Some(tools::functions(content)?);
        }
        _ if holds_calls => return Err(At::Key(&at, words).refuse("must hold the turn's calls")),
        None if is_sharegpt && calls.is_none() => {
            return Err(At::Key(&at, words).must_be(CONTENT, &Value::Null));
        }
        None => message.form = Form::Absent,
        Some(content) if matches!(content.node, Node::Text(_)) => {
            message = Message::text(message.role, content.text()?);
        }
        Some(content) => content.each(CONTENT, |block| {
            match parts::block(block, seen)? {
                Block::Part(part) => message.content.push(part),
                Block::Reasoning(text) => reasoning.push(text),
                Block::Call(call) => calls.get_or_insert_default().push(call),
                Block::Result(result) => {
                    let before = Message::new(&message.role, mem::take(&mut message.content));
                    messages.extend(Some(before).filter(|it| !it.content.is_empty()));
                    messages.push(result);
                }
            }
            Ok(())
        })?,
    }
    // OpenAI gives what an assistant says in refusing under a key of its own.
    if message.content.is_empty()
        && let Some(refusal) = turn.filled("refusal")?
    {
        message = Message::text(message.role, refusal.text()?);
    }

    message.fields = turn.rest()?;
    if !reasoning.is_empty() {
        (message.fields).insert("reasoning_content".into(), reasoning.join("\n").into());
    }
    if let Some(calls) = calls {
        let calls = calls.into_iter().map(tools::with_parsed_arguments);
        message.fields.insert("tool_calls".into(), calls.collect());
    }
    if holds_calls && let Some(earlier) = messages.last_mut().filter(|it| it.is_assistant()) {
        return join(earlier, message, at);
    }
    let held_only_results = messages.len() > earlier && message.is_blank();
    messages.extend((!held_only_results).then_some(message));
    Ok(())
}

const CONTENT: &str = "a string or a list of parts";

fn role<V: Input>(turn: &mut Object<V>, is_sharegpt: bool, roles: Roles) -> Result<String> {
    let key = if is_sharegpt { "from" } else { "role" };
    let name = turn.text(key)?;
    let is_among = |names: &str| (names.split(' ')).any(|it| it.eq_ignore_ascii_case(name.trim()));
    let takes_speakers = is_sharegpt || roles == Roles::OfDatasets || name == "function";
    match SPEAKERS.iter().find(|(_, names)| is_among(names)) {
        Some(&(role, _)) if takes_speakers => Ok(role.into()),
        _ if is_sharegpt => {
            let expected = "human, gpt, system, function_call or observation";
            Err(At::Key(&turn.at, key).must_be(expected, &name.into()))
        }
        _ if name.is_empty() => Err(turn.refuse(key, "is empty")),
        // A template may know roles of its own.
        _ => Ok(name),
    }
}

/// Adds a turn of calls to the assistant's turn before it.
fn join(earlier: &mut Message, calls: Message, at: At) -> Result<()> {
    if earlier.is_weighed_unlike(&calls) {
        return Err(at.refuse("has another weight than the assistant's turn which its calls end"));
    }
    for (key, value) in calls.fields {
        match (key.as_str(), earlier.fields.get_mut(&key), value) {
            ("tool_calls", Some(Value::Array(all)), Value::Array(more)) => all.extend(more),
            ("reasoning_content", Some(Value::String(all)), Value::String(more)) => {
                all.extend(["\n", &more]);
            }
            (_, Some(_), _) => {}
            (_, None, value) => drop(earlier.fields.insert(key, value)),
        }
    }
    Ok(())
}

/// Takes a leading `<think>…</think>` off a text, and gives what it holds, if anything.
fn take_thought<V>(content: &mut Node<V>) -> Option<String> {
    let Node::Text(text) = content else {
        return None;
    };
    let opened = text.trim_start().strip_prefix("<think>")?;
    let (thought, rest) = opened.split_once("</think>")?;
    let thought = thought.trim().to_owned();
    *text = rest.into();
    Some(thought).filter(|it| !it.is_empty())
}
