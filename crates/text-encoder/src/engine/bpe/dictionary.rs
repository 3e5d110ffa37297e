//! A vocabulary's tokens, by id and by their bytes.

use std::{hash::BuildHasher, mem, ops::Range};

use hashbrown::{HashTable, hash_table::Entry};
use rustc_hash::FxBuildHasher;

/// The place of an id that has no token.
const UNUSED: Range<u32> = u32::MAX..u32::MAX;

pub(in crate::engine) struct Dictionary {
    /// All tokens, end to end.
    bytes: Vec<u8>,
    /// Where each id's token is.
    places: Vec<Range<u32>>,
    ids: HashTable<u32>,
}

impl Dictionary {
    /// Ids index a list, so a damaged file must not be able to name a huge one.
    pub const ID_LIMIT: u32 = 1 << 21;

    /// `None` if an id is huge, or an id or a token comes twice.
    pub fn new<'a>(tokens: impl ExactSizeIterator<Item = (&'a [u8], u32)>) -> Option<Self> {
        let (mut bytes, mut places) = (Vec::new(), Vec::with_capacity(tokens.len()));
        let mut ids = HashTable::with_capacity(tokens.len());
        for (token, id) in tokens {
            if id >= Self::ID_LIMIT {
                return None;
            }
            places.resize(places.len().max(id as usize + 1), UNUSED);
            let start = u32::try_from(bytes.len()).ok()?;
            bytes.extend_from_slice(token);
            let place = start..u32::try_from(bytes.len()).ok()?;
            if mem::replace(&mut places[id as usize], place) != UNUSED {
                return None;
            }
            let held = |&id: &u32| slice(&bytes, &places[id as usize]).unwrap_or_default();
            match ids.entry(hash(token), |id| held(id) == token, |id| hash(held(id))) {
                Entry::Vacant(entry) => entry.insert(id),
                Entry::Occupied(_) => return None,
            };
        }
        bytes.shrink_to_fit();
        Some(Self { bytes, places, ids })
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (self.places.iter()).filter_map(|place| slice(&self.bytes, place))
    }

    #[inline]
    pub fn id(&self, token: &[u8]) -> Option<u32> {
        let is_it = |&id: &u32| self.token(id) == Some(token);
        self.ids.find(hash(token), is_it).copied()
    }

    #[inline]
    pub fn token(&self, id: u32) -> Option<&[u8]> {
        slice(&self.bytes, self.places.get(id as usize)?)
    }
}

#[inline]
fn slice<'a>(bytes: &'a [u8], place: &Range<u32>) -> Option<&'a [u8]> {
    bytes.get(place.start as usize..place.end as usize)
}

#[inline]
fn hash(token: &[u8]) -> u64 {
    FxBuildHasher.hash_one(token)
}
