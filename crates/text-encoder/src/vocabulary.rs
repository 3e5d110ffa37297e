//! The added tokens of a tokenizer, by id and by text.

use std::collections::{BTreeMap, HashMap};

use crate::{added::AddedToken, engine::Engine};

#[derive(Debug, Default)]
pub(crate) struct AddedVocabulary {
    by_id: BTreeMap<u32, AddedToken>,
    ids: HashMap<String, u32>,
    /// How many of them the engine does not know.
    pub beyond_engine: usize,
}

impl AddedVocabulary {
    /// Adds a token, or replaces its flags. As in tokenizers, the id that a file states is not
    /// consulted: a new token takes the next free one.
    pub fn insert(&mut self, mut token: AddedToken, engine: &dyn Engine) {
        if token.content.is_empty() {
            return;
        }
        token.id = self
            .id(&token.content)
            .or_else(|| engine.token_to_id(&token.content))
            .unwrap_or_else(|| {
                self.beyond_engine += 1;
                let after_last = self
                    .by_id
                    .last_key_value()
                    .map_or(0, |(id, _)| id.saturating_add(1));
                after_last.max(engine.vocab_size() as u32)
            });
        token.special |= self.get(token.id).is_some_and(|old| old.special);
        self.ids.insert(token.content.clone(), token.id);
        self.by_id.insert(token.id, token);
    }

    pub fn id(&self, content: &str) -> Option<u32> {
        self.ids.get(content).copied()
    }

    pub fn get(&self, id: u32) -> Option<&AddedToken> {
        self.by_id.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &AddedToken> {
        self.by_id.values()
    }
}
