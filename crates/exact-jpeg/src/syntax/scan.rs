//! A scan header, and the order in which the scan goes through the image.

use std::ops::RangeInclusive;

use super::{Frame, Process, nibbles};
use crate::block::LAST;
use crate::error::{Error, Result};

/// The most blocks in an MCU.
const MOST_UNITS: usize = 10;

#[derive(Clone, Debug)]
pub(crate) struct Scan {
    pub members: Vec<Member>,
    /// The MCUs across and down.
    pub mcus: (usize, usize),
    /// The MCUs from one restart marker to the next, if there are any.
    pub restart_interval: Option<usize>,
    /// The coefficients that it codes. In a lossless scan, the start is the predictor.
    pub spectrum: RangeInclusive<usize>,
    /// Whether it adds a bit to coefficients that an earlier scan began.
    pub refines: bool,
    /// The low bits that it leaves out.
    pub shift: u32,
}

/// A component's part in a scan.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    /// The index in the frame.
    pub component: usize,
    pub dc_table: usize,
    pub ac_table: usize,
    /// Its units across and down an MCU of this scan.
    pub across: usize,
    pub down: usize,
}

/// A block of an MCU, or in a lossless scan a sample.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    /// The index in [`Scan::members`].
    pub member: usize,
    pub column: usize,
    pub row: usize,
}

impl Scan {
    pub fn parse(body: &[u8], frame: &Frame, restart_interval: u16) -> Result<Self> {
        let (list, first, last, (high, low)) = match *body {
            [count @ 1..=4, ref list @ .., first, last, bits]
                if list.len() == 2 * usize::from(count) =>
            {
                (list, usize::from(first), usize::from(last), nibbles(bits))
            }
            _ => return Err(Error::Damaged("a scan header has the wrong length")),
        };
        let members = members(list.as_chunks().0, frame)?;
        let (spectrum, high, low, valid) = match frame.process {
            // Some writers leave zeros here, so libjpeg only warns.
            Process::Sequential | Process::SequentialArithmetic => (0..=LAST, 0, 0, true),
            Process::Lossless => {
                let valid = matches!((first, last, high, low), (1..=7, 0, 0, 0..8));
                (first..=last, high, low, valid)
            }
            Process::Progressive | Process::ProgressiveArithmetic => {
                let is_band = match first {
                    0 => last == 0,
                    _ => first <= last && last <= LAST && members.len() == 1,
                };
                let valid = is_band && (high == 0 || high == low + 1) && low <= 13;
                (first..=last, high, low, valid)
            }
        };
        if !valid {
            return Err(Error::Damaged("a scan has impossible parameters"));
        }
        let mcus = match members[..] {
            [only] => {
                let (component, unit) = (frame.components[only.component], frame.process.unit());
                (
                    component.width.div_ceil(unit),
                    component.height.div_ceil(unit),
                )
            }
            _ => frame.mcus(),
        };
        let scan = Self {
            members,
            mcus,
            restart_interval: (restart_interval > 0).then_some(restart_interval.into()),
            spectrum,
            refines: high > 0,
            shift: low as u32,
        };
        match scan.units().count() {
            ..=MOST_UNITS => Ok(scan),
            _ => Err(Error::Damaged("a scan has over 10 blocks in an MCU")),
        }
    }

    /// The units of an MCU, in the order of the data.
    pub fn units(&self) -> impl Iterator<Item = Unit> {
        self.members.iter().enumerate().flat_map(|(member, each)| {
            (0..each.across * each.down).map(move |unit| Unit {
                member,
                column: unit % each.across,
                row: unit / each.across,
            })
        })
    }

    /// The MCUs in each restart interval. Without markers the whole scan is one.
    pub fn interval(&self) -> usize {
        self.restart_interval.unwrap_or(self.mcus.0 * self.mcus.1)
    }
}

fn members(list: &[[u8; 2]], frame: &Frame) -> Result<Vec<Member>> {
    let mut members = Vec::<Member>::new();
    for &[id, tables] in list {
        // Starting at the member's own place tells components apart that share an id.
        let component = (members.len()..frame.components.len())
            .find(|&index| frame.components[index].id == id)
            .filter(|&index| members.iter().all(|member| member.component != index))
            .ok_or(Error::Damaged("a scan names the wrong components"))?;
        let (dc_table, ac_table) = nibbles(tables);
        let factors = frame.components[component];
        let (across, down) = match list.len() {
            1 => (1, 1),
            _ => (factors.across, factors.down),
        };
        members.push(Member {
            component,
            dc_table,
            ac_table,
            across,
            down,
        });
    }
    Ok(members)
}
