//! Random scan scripts that the standard allows.

use std::{ffi::c_int, ops::RangeInclusive};

use fastrand::Rng;

const MAX_BLOCKS_IN_MCU: u8 = 10;

/// A kind of scan script.
#[derive(Clone, Copy, Debug)]
pub enum Script {
    /// One scan, unless its MCU would be too large.
    Sequential,
    /// The components in random groups and order.
    SequentialInGroups,
    /// Random bands and bit positions, in random order.
    Progressive {
        /// How many of the scans after the first DC scans are kept. The library smooths the
        /// blocks of a file that lacks bits of its low frequencies.
        percent: u8,
    },
    /// For grey, RGB and CMYK. The encoder ignores the sampling factors.
    Lossless {
        /// From 1 to 7.
        predictor: u8,
        /// Low bits dropped, up to 7.
        point_transform: u8,
        /// Whether the components are in random groups, or in one scan.
        in_groups: bool,
    },
}

/// The library's `jpeg_scan_info`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Scan {
    component_count: c_int,
    components: [c_int; 4],
    first_coefficient: c_int,
    last_coefficient: c_int,
    previous_bit: c_int,
    bit: c_int,
}

impl Scan {
    fn new(components: &[usize], band: [u8; 2], previous_bit: u8, bit: u8) -> Self {
        Self {
            component_count: components.len() as c_int,
            components: std::array::from_fn(|at| *components.get(at).unwrap_or(&0) as c_int),
            first_coefficient: band[0].into(),
            last_coefficient: band[1].into(),
            previous_bit: previous_bit.into(),
            bit: bit.into(),
        }
    }
}

impl Script {
    pub(crate) fn scans(self, sampling: &[[u8; 2]], random: &mut Rng) -> Vec<Scan> {
        let (in_groups, band, bit) = match self {
            Self::Progressive { percent } => return progression(sampling, percent, random),
            Self::Sequential => (false, [0, 63], 0),
            Self::SequentialInGroups => (true, [0, 63], 0),
            Self::Lossless {
                predictor,
                point_transform,
                in_groups,
            } => (in_groups, [predictor, 0], point_transform),
        };
        let groups = groups(sampling, in_groups, random);
        Vec::from_iter(groups.iter().map(|group| Scan::new(group, band, 0, bit)))
    }
}

/// Every component once, in groups that fit an MCU.
fn groups(sampling: &[[u8; 2]], scatter: bool, random: &mut Rng) -> Vec<Vec<usize>> {
    let blocks = |&component: &usize| sampling[component][0] * sampling[component][1];
    let mut order = Vec::from_iter(0..sampling.len());
    if scatter {
        random.shuffle(&mut order);
    }
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for component in order {
        let fits = |group: &[usize]| {
            group.iter().chain([&component]).map(blocks).sum::<u8>() <= MAX_BLOCKS_IN_MCU
        };
        match groups.last_mut() {
            Some(group) if fits(group) && (!scatter || random.bool()) => {
                group.push(component);
                group.sort();
            }
            _ => groups.push(vec![component]),
        }
    }
    groups
}

fn progression(sampling: &[[u8; 2]], percent: u8, random: &mut Rng) -> Vec<Scan> {
    let mut scans = Vec::new();
    // Each chain is a stack of scans that must keep their order.
    let mut chains = Vec::new();
    for group in groups(sampling, random.bool(), random) {
        let mut chain = chain(&group, 0..=0, random);
        scans.extend(chain.pop());
        chains.push(chain);
    }
    for component in 0..sampling.len() {
        let mut first = 1;
        while first < 64 {
            // Smoothing looks at the first nine, so many bands end among them.
            let last = [random.u8(first..64), (first + random.u8(..6)).min(63), 63];
            let last = last[random.usize(..last.len())];
            chains.push(chain(&[component], first..=last, random));
            first = last + 1;
        }
    }

    let later = chains.iter().map(Vec::len).sum::<usize>() * usize::from(percent) / 100;
    for _ in 0..later {
        chains.retain(|chain| !chain.is_empty());
        let next = random.usize(..chains.len());
        scans.extend(chains[next].pop());
    }
    scans
}

/// The scans that send a band bit by bit, last one first.
fn chain(components: &[usize], band: RangeInclusive<u8>, random: &mut Rng) -> Vec<Scan> {
    let band = [*band.start(), *band.end()];
    let top = [0, 0, 1, 1, 2, 2, 3, 6][random.usize(..8)];
    let refinements = (0..top).map(|bit| Scan::new(components, band, bit + 1, bit));
    Vec::from_iter(refinements.chain([Scan::new(components, band, 0, top)]))
}
