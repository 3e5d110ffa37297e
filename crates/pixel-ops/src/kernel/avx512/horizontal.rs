//! The horizontal pass, on a strip of 16 rows turned on its side.
//!
//! The strip's 48 planes take a 32-bit lane each, in three vectors, and a lane holds four
//! neighbouring samples. VNNI multiplies them by four signed bytes at once, so a tap is written in
//! base 256 and each of its digits has sums of its own.
//!
//! ```text
//! lane:   0         1         2         3
//! bytes:  R R R R   G G G G   B B B B   R R R R  ...
//!         └─────────── row 0 ───────┘   └─ row 1
//! ```

use std::arch::x86_64::*;

use super::{LANES, pack};
use crate::Error;
use crate::buffer::filled;
use crate::kernel::avx2::{QUAD, Quads, Rows};
use crate::kernel::{STRIP, Strip, Taps};

/// One value, or one quad of samples, for each plane of a strip.
type Planes = [__m512i; 3];

/// One digit of each of the four taps for a quad.
type Digit = [u8; QUAD];

pub(in crate::kernel) struct Scratch {
    /// The latest quads, turned.
    ring: Vec<Planes>,
    /// For each window and each of its `steps` quads, the digits from the lowest up. Padding all
    /// windows to one length keeps the loop predictable.
    digits: Vec<Digit>,
    steps: usize,
    pub(super) needs_third_digit: bool,
}

impl Scratch {
    /// With a ring in which any run of `columns` fits, once it is widened to whole quads.
    pub fn new(taps: &Taps, columns: usize) -> Result<Self, Error> {
        // Raising each digit by 128 makes it a plain byte, and the flip lowers it again.
        let digits_of = |tap: i32| ((tap + 0x80_8080) ^ 0x80_8080).to_le_bytes();
        let windows = (0..taps.len()).map(|x| taps.window(x));
        let (mut reach, mut needs_third_digit) = (1, false);
        for window in windows.clone() {
            reach = reach.max(window.start % QUAD + window.sources().len());
            needs_third_digit |= window.taps().any(|tap| digits_of(tap)[2] != 0);
        }
        let (steps, count) = (reach.div_ceil(QUAD), 2 + usize::from(needs_third_digit));
        let mut digits = filled([0; QUAD], (steps * count).saturating_mul(taps.len()))?;
        for (window, digits) in windows.zip(digits.chunks_mut(steps * count)) {
            for (at, tap) in (window.start % QUAD..).zip(window.taps()) {
                let digits = &mut digits[at / QUAD * count..][..count];
                for (digit, byte) in digits.iter_mut().zip(digits_of(tap)) {
                    digit[at % QUAD] = byte;
                }
            }
        }
        // SAFETY: any bits are a valid vector.
        let zero = unsafe { std::mem::zeroed() };
        Ok(Self {
            ring: filled(zero, (columns / QUAD + 2).next_power_of_two())?,
            digits,
            steps,
            needs_third_digit,
        })
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
pub(super) fn run<const DIGITS: usize>(
    source: Strip,
    taps: &Taps,
    scratch: &mut Scratch,
    out: &mut [u8],
    pitch: usize,
) {
    let Scratch {
        ring,
        digits,
        steps,
        ..
    } = scratch;
    let (mask, ring) = (ring.len() - 1, ring.as_mut_slice());
    let half = _mm512_set1_epi32(taps.window(0).half());
    let bits = _mm512_set1_epi32(taps.window(0).bits as i32);
    let mut windows = digits.as_chunks().0.chunks_exact(*steps);
    let mut quads = Quads::new(source);
    let mut columns = [[_mm512_setzero_si512(); STRIP]; 3];

    for first in (0..taps.len()).step_by(STRIP) {
        let outputs = first..taps.len().min(first + STRIP);
        for quad in quads.advance(taps.sources(outputs)) {
            ring[quad & mask] = turn(quads.rows(quad));
        }
        for (x, digits) in (0..STRIP).zip(&mut windows) {
            let sums = weigh::<DIGITS>(half, digits, ring, taps.start(first + x) / QUAD);
            for (columns, sums) in columns.iter_mut().zip(sums) {
                columns[x] = _mm512_srav_epi32(sums, bits);
            }
        }
        for (third, columns) in columns.iter().enumerate() {
            turn_back(columns, &mut out[16 * third * pitch + first..], pitch);
        }
    }
}

/// For each third of the planes, where its bytes are among the eight rows that hold them.
const PLACES: Planes = {
    let mut places = [0_u8; 3 * LANES];
    let mut at = 0;
    while at < places.len() {
        let (third, plane, column) = (at / LANES, at / QUAD, at % QUAD);
        places[at] = (16 * (plane / 3 - 4 * third) + 3 * column + plane % 3) as u8;
        at += 1;
    }
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(places) }
};

/// Deals four packed pixels of each row out to the lanes.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn turn(rows: Rows) -> Planes {
    let four = |first: usize| {
        let two = _mm512_inserti32x4::<1>(
            _mm512_castsi128_si512(rows.load(first)),
            rows.load(first + 1),
        );
        _mm512_inserti32x4::<3>(
            _mm512_inserti32x4::<2>(two, rows.load(first + 2)),
            rows.load(first + 3),
        )
    };
    let (a, b, c, d) = (four(0), four(4), four(8), four(12));
    [
        _mm512_permutex2var_epi8(a, PLACES[0], b),
        _mm512_permutex2var_epi8(b, PLACES[1], c),
        _mm512_permutex2var_epi8(c, PLACES[2], d),
    ]
}

/// The sums of one output column, starting from `half`, over the quads from `first` on.
#[inline]
#[target_feature(enable = "avx512vnni")]
fn weigh<const DIGITS: usize>(
    half: __m512i,
    digits: &[[Digit; DIGITS]],
    ring: &[Planes],
    first: usize,
) -> Planes {
    let zeros = [_mm512_setzero_si512(); 3];
    let mut sums = [[half; 3], zeros, zeros];
    for (step, digits) in digits.iter().enumerate() {
        let samples = &ring[(first + step) & (ring.len() - 1)];
        for digit in 0..DIGITS {
            let taps = _mm512_set1_epi32(i32::from_le_bytes(digits[digit]));
            for third in 0..3 {
                sums[digit][third] = _mm512_dpbusd_epi32(sums[digit][third], samples[third], taps);
            }
        }
    }
    let carry = |low, high| _mm512_add_epi32(low, _mm512_slli_epi32::<8>(high));
    let total = |third: usize| carry(sums[0][third], carry(sums[1][third], sums[2][third]));
    [total(0), total(1), total(2)]
}

/// Writes 16 columns as 16 bytes in each of 16 planes, `pitch` apart.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn turn_back(columns: &[__m512i; STRIP], out: &mut [u8], pitch: usize) {
    // A quarter of each of these is four columns of four planes, and then four planes of four columns.
    let swap = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    let swap = _mm512_broadcast_i32x4(swap);
    let four = |i: usize| _mm512_shuffle_epi8(pack(columns.as_chunks().0[i]), swap);
    let (a, b, c, d) = (four(0), four(1), four(2), four(3));
    let low = (_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d));
    let high = (_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d));
    let planes = [
        _mm512_unpacklo_epi64(low.0, low.1),
        _mm512_unpackhi_epi64(low.0, low.1),
        _mm512_unpacklo_epi64(high.0, high.1),
        _mm512_unpackhi_epi64(high.0, high.1),
    ];
    assert!(out.len() >= 16 && pitch <= (out.len() - 16) / 15);
    for (first, bytes) in planes.into_iter().enumerate() {
        let quarters = [
            _mm512_extracti32x4_epi32::<0>(bytes),
            _mm512_extracti32x4_epi32::<1>(bytes),
            _mm512_extracti32x4_epi32::<2>(bytes),
            _mm512_extracti32x4_epi32::<3>(bytes),
        ];
        for (quarter, bytes) in quarters.into_iter().enumerate() {
            let at = (4 * quarter + first) * pitch;
            // SAFETY: 16 bytes of plane 15, the last one written, were just checked to lie in `out`.
            unsafe { _mm_storeu_si128(out.as_mut_ptr().add(at).cast(), bytes) };
        }
    }
}
