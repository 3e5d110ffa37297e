//! The order in which a `set` of CPython 3.8 or later, on 64 bits, gives back pairs of integers.

use pixel_ops::Size;

/// The slots after a probe's own that are tried before it jumps.
const NEIGHBOURS: usize = 9;

/// `list(set(pairs))`, for pairs `(width, height)` that are all different.
pub(crate) fn reordered(pairs: impl IntoIterator<Item = Size>) -> Vec<Size> {
    let mut slots = vec![None; 8];
    for (pair, count) in pairs.into_iter().zip(1_usize..) {
        insert(&mut slots, pair);
        if 5 * count >= 3 * (slots.len() - 1) {
            let growth = if count > 50_000 { 2 } else { 4 };
            let larger = vec![None; (growth * count + 1).next_power_of_two()];
            for pair in std::mem::replace(&mut slots, larger).into_iter().flatten() {
                insert(&mut slots, pair);
            }
        }
    }
    slots.into_iter().flatten().collect()
}

fn insert(slots: &mut [Option<Size>], pair: Size) {
    let (mut unused_bits, len) = (hash(pair), slots.len() as u64);
    let mut probe = unused_bits % len;
    loop {
        let first = probe as usize;
        let reach = if first + NEIGHBOURS < slots.len() {
            NEIGHBOURS
        } else {
            0
        };
        if let Some(free) = slots[first..=first + reach]
            .iter_mut()
            .find(|it| it.is_none())
        {
            *free = Some(pair);
            return;
        }
        unused_bits >>= 5;
        probe = (5 * probe + 1 + unused_bits) % len;
    }
}

/// A tuple's hash is a round of xxHash for each item, and a small integer is its own hash.
fn hash(pair: Size) -> u64 {
    const PRIME_1: u64 = 0x9e37_79b1_85eb_ca87;
    const PRIME_2: u64 = 0xc2b2_ae3d_27d4_eb4f;
    const PRIME_5: u64 = 0x27d4_eb2f_1656_67c5;
    let round = |state: u64, item: u32| {
        let mixed = state.wrapping_add(u64::from(item).wrapping_mul(PRIME_2));
        mixed.rotate_left(31).wrapping_mul(PRIME_1)
    };
    round(round(PRIME_5, pair.width), pair.height).wrapping_add(2 ^ PRIME_5 ^ 3_527_539)
}
