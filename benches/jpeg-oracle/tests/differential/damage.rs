//! Ways to damage a file.

use std::ops::Range;

use jpeg_oracle::{marker, segments};
use proptest::{prelude::*, sample::Index};

/// One edit at a place.
#[derive(Clone, Debug)]
pub struct Damage(Place, Edit);

#[derive(Clone, Debug)]
enum Place {
    Anywhere(Index),
    /// Among the first bytes of a segment's body, where its parameters are.
    Parameter(Index, Index),
    /// A whole segment.
    Segment(Index),
    /// Between a segment, or its data, and the next marker.
    After(Index),
    /// A marker's second byte, which includes the restart markers and the end of the image.
    Marker(Index),
}

#[derive(Clone, Debug)]
enum Edit {
    FlipBit(u8),
    Overwrite(u8),
    Insert(Vec<u8>),
    Remove,
    Repeat,
    /// Drops all from here but the end-of-image marker.
    EndEarly,
}

/// Aimed at the structure as often as at any byte.
pub fn damage() -> impl Strategy<Value = Damage> {
    let index = any::<Index>;
    let place = prop_oneof![
        4 => index().prop_map(Place::Anywhere),
        3 => (index(), index()).prop_map(|(segment, at)| Place::Parameter(segment, at)),
        1 => index().prop_map(Place::Segment),
        1 => index().prop_map(Place::After),
        1 => index().prop_map(Place::Marker),
    ];
    (place, edit()).prop_map(|(place, edit)| Damage(place, edit))
}

/// At any byte, which in a large file is nearly always entropy data.
pub fn unaimed_damage() -> impl Strategy<Value = Damage> {
    (any::<Index>(), edit()).prop_map(|(index, edit)| Damage(Place::Anywhere(index), edit))
}

fn edit() -> impl Strategy<Value = Edit> {
    let small_nibbles = (0..5u8, 0..5u8).prop_map(|(high, low)| high << 4 | low);
    let byte = prop_oneof![any::<u8>(), small_nibbles, Just(0), Just(0xFF)];
    let inserted = prop_oneof![
        2 => prop::collection::vec(byte.clone(), 1..5),
        1 => (0..8u8).prop_map(|number| vec![0xFF, marker::RST0 + number]),
        // Sixteen ones are no Huffman code.
        1 => Just([0xFF, 0].repeat(3)),
    ];
    prop_oneof![
        4 => (0..8u8).prop_map(Edit::FlipBit),
        4 => byte.prop_map(Edit::Overwrite),
        4 => inserted.prop_map(Edit::Insert),
        2 => Just(Edit::Remove),
        1 => Just(Edit::Repeat),
        1 => Just(Edit::EndEarly),
    ]
}

/// Tables for all four slots, from modest to any 16 bits.
pub fn quantisers() -> impl Strategy<Value = Vec<[u16; 64]>> {
    let table = (0..12u32).prop_flat_map(|shift| prop::array::uniform(0..=u16::MAX >> shift));
    prop::collection::vec(table, 4)
}

/// Puts `tables` in force before the first scan. Larger ones than the encoder's overflow the IDCT.
pub fn requantise(file: &mut Vec<u8>, tables: &[[u16; 64]]) {
    const IN_16_BITS: u8 = 0x10;
    let mut inserted = Vec::new();
    for (slot, table) in (0..).zip(tables) {
        inserted.extend([0xFF, marker::DQT, 0, 3 + 2 * 64, IN_16_BITS | slot]);
        inserted.extend(table.iter().flat_map(|value| value.to_be_bytes()));
    }
    let scan = segments(file).find(|segment| segment.marker == marker::SOS);
    let at = scan.expect("the encoder writes one").whole().start;
    file.splice(at..at, inserted);
}

impl Damage {
    pub fn apply(&self, file: &mut Vec<u8>) {
        let Self(place, edit) = self;
        // Earlier damage may have left no such place.
        let Some(Range { start, end }) = place.find(file).filter(|at| at.end <= file.len()) else {
            return;
        };
        match edit {
            Edit::FlipBit(bit) => file[start] ^= 1 << bit,
            Edit::Overwrite(byte) => file[start] = *byte,
            Edit::Insert(bytes) => drop(file.splice(start..start, bytes.clone())),
            Edit::Remove => drop(file.drain(start..end)),
            Edit::Repeat => drop(file.splice(end..end, file[start..end].to_vec())),
            Edit::EndEarly => drop(file.splice(start.., [0xFF, marker::EOI])),
        }
    }
}

impl Place {
    fn find(&self, file: &[u8]) -> Option<Range<usize>> {
        let segment = |index| pick(index, segments(file));
        let byte = match self {
            Self::Anywhere(index) => index.index(file.len()),
            Self::Parameter(index, at) => pick(at, segment(index)?.body.take(20))?,
            Self::Segment(index) => return Some(segment(index)?.whole()),
            Self::After(index) => segment(index)?.data.end,
            Self::Marker(index) => {
                let is_marker = |&at: &usize| file[at - 1] == 0xFF && file[at] != 0;
                pick(index, (1..file.len()).filter(is_marker))?
            }
        };
        Some(byte..byte + 1)
    }
}

fn pick<T: Clone>(index: &Index, items: impl Iterator<Item = T>) -> Option<T> {
    let items = Vec::from_iter(items);
    (!items.is_empty()).then(|| index.get(&items).clone())
}
