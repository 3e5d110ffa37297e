//! Lossless scans: each sample is a difference from a prediction by its neighbours.

use super::Window;
use super::huffman::Code;
use crate::error::{Error, Result};
use crate::memory::filled;
use crate::syntax::{Frame, Member, Scan, Tables};

/// The samples of each component, row by row with no padding.
pub(crate) struct Samples(pub Vec<Vec<u8>>);

/// A component on its way through a scan.
struct Lines {
    code: Code,
    /// The differences of a row of the frame's MCUs, in lines `stride` long.
    differences: Vec<i16>,
    stride: usize,
    /// The latest line, before it is shifted and cut to 8 bits.
    above: Vec<u16>,
    /// Whether the next line starts a restart interval, and so has none above it.
    fresh: bool,
}

/// The code of each member of a scan, unless the scan is of a kind that is not decoded.
pub(crate) fn codes(scan: &Scan, tables: &Tables) -> Result<Vec<Code>> {
    if !scan.interval().is_multiple_of(scan.mcus.0) {
        return Err(Error::Unsupported("a lossless restart inside a row"));
    }
    let code = |member: &Member| Code::of_sizes(tables.dc(member.dc_table)?, 16);
    scan.members.iter().map(code).collect()
}

impl Samples {
    pub fn new(frame: &Frame) -> Result<Self> {
        let planes = frame.components.iter();
        let planes = planes.map(|each| filled(0, each.width * each.height));
        planes.collect::<Result<_>>().map(Self)
    }

    pub fn decode(
        &mut self,
        frame: &Frame,
        scan: &Scan,
        tables: &Tables,
        window: &mut Window,
    ) -> Result<()> {
        let (columns, rows) = scan.mcus;
        let mut members = Vec::new();
        for (member, code) in scan.members.iter().zip(codes(scan, tables)?) {
            let component = frame.components[member.component];
            let stride = columns * member.across;
            members.push(Lines {
                code,
                differences: filled(0, stride * component.down)?,
                stride,
                above: filled(0, component.width)?,
                fresh: true,
            });
        }

        // libjpeg reads a row of the frame's MCUs before it predicts, which shows where a lone
        // component restarts inside one.
        let first = scan.members[0];
        let together = frame.components[first.component].down / first.down;
        let units = Vec::from_iter(scan.units());
        for (group, top) in (0..rows).step_by(together).enumerate() {
            for row in top..rows.min(top + together) {
                if row > 0 && (row * columns).is_multiple_of(scan.interval()) {
                    window.restart()?;
                    members.iter_mut().for_each(|lines| lines.fresh = true);
                }
                for column in 0..columns {
                    for unit in &units {
                        let x = column * scan.members[unit.member].across + unit.column;
                        members[unit.member].read(window, x, row - top + unit.row)?;
                    }
                }
            }
            for (member, lines) in scan.members.iter().zip(&mut members) {
                let component = frame.components[member.component];
                let out = self.0[member.component].chunks_mut(component.width);
                for (line, out) in (0..component.down).zip(out.skip(group * component.down)) {
                    lines.predict(scan, line, out);
                }
            }
        }
        Ok(())
    }
}

impl Lines {
    fn read(&mut self, window: &mut Window, x: usize, line: usize) -> Result<()> {
        self.differences[line * self.stride + x] =
            window.read(|bits| match bits.symbol(&self.code) {
                16 => i16::MIN,
                size => bits.value(size.into()),
            })?;
        Ok(())
    }

    fn predict(&mut self, scan: &Scan, line: usize, out: &mut [u8]) {
        let differences = &self.differences[line * self.stride..];
        let (mut left, mut corner) = (0x80 >> scan.shift, 0);
        for (x, out) in out.iter_mut().enumerate() {
            let above = i32::from(self.above[x]);
            let prediction = match scan.spectrum.start() {
                _ if self.fresh => left,
                _ if x == 0 => above,
                1 => left,
                2 => above,
                3 => corner,
                4 => left + above - corner,
                5 => left + ((above - corner) >> 1),
                6 => above + ((left - corner) >> 1),
                _ => (left + above) >> 1,
            };
            self.above[x] = (prediction + i32::from(differences[x])) as u16;
            (left, corner) = (self.above[x].into(), above);
            *out = (left << scan.shift) as u8;
        }
        self.fresh = false;
    }
}
