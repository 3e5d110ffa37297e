//! A stand-in for an inference engine. It runs no model, and describes what it is given.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use modelfeed::{Batch, vision::Key};
use serde_json::{Value, json};

/// One request, as an engine takes it.
pub struct Inputs {
    /// `input_ids`, `position_ids` and the like.
    tokens: Batch,
    stop_ids: Vec<u32>,
    items: Vec<Item>,
}

struct Item {
    key: Key,
    offset: usize,
    /// For each token from `offset` on, whether it takes one of the item's embeddings.
    mask: Vec<bool>,
    /// None if the engine has the embeddings already.
    tensors: Option<Arc<Batch>>,
}

impl Inputs {
    pub fn new(tokens: Batch, stop_ids: Vec<u32>) -> Self {
        Self {
            tokens,
            stop_ids,
            items: Vec::new(),
        }
    }

    pub fn add(&mut self, key: Key, offset: usize, mask: Vec<bool>, tensors: Option<Arc<Batch>>) {
        self.items.push(Item {
            key,
            offset,
            mask,
            tensors,
        });
    }
}

#[derive(Default)]
pub struct Engine {
    /// A real engine keeps the embeddings under these keys, and evicts old ones.
    embedded: Mutex<HashSet<Key>>,
}

impl Engine {
    pub fn holds(&self, key: Key) -> bool {
        self.embedded.lock().unwrap().contains(&key)
    }

    pub fn submit(&self, inputs: Inputs) -> Value {
        let keys = inputs.items.iter().map(|item| item.key);
        self.embedded.lock().unwrap().extend(keys);
        let describe = |item: &Item| {
            json!({
                "key": item.key.to_string(),
                "offset": item.offset,
                "length": item.mask.len(),
                "embeddings": item.mask.iter().filter(|&&takes_one| takes_one).count(),
                "tensors": item.tensors.as_deref().map(shapes),
            })
        };
        json!({
            "tensors": shapes(&inputs.tokens),
            "stop_ids": inputs.stop_ids,
            "items": inputs.items.iter().map(describe).collect::<Value>(),
        })
    }
}

fn shapes(tensors: &Batch) -> Value {
    let each = tensors.iter().map(|(name, it)| (name, it.shape().to_vec()));
    each.collect()
}
