//! All the coefficients of an image, for files in which no row is finished before the last scan.

use crate::block::{AREA, Block, Quantisers};
use crate::entropy::arithmetic::Arithmetic;
use crate::entropy::sequential::Sequential;
use crate::entropy::{BlockDecoder, Window, progressive};
use crate::error::Result;
use crate::memory::filled;
use crate::syntax::{Frame, Process, Scan, Tables};

pub(crate) struct Coefficients(pub Vec<Grid>);

/// The blocks of one component, row by row, padded to whole MCUs.
pub(crate) struct Grid {
    pub blocks: Vec<Block>,
    pub stride: usize,
    /// As they were defined at the component's first scan.
    pub quantisers: Quantisers,
    is_started: bool,
    /// See [`BlockDecoder::decode`].
    nonzero: Vec<u64>,
}

impl Coefficients {
    pub fn new(frame: &Frame) -> Result<Self> {
        let (columns, rows) = frame.mcus();
        let grids = frame.components.iter().map(|component| {
            let stride = columns * component.across;
            let len = stride * rows * component.down;
            Ok(Grid {
                blocks: filled([0; AREA], len)?,
                stride,
                quantisers: [0; _],
                is_started: false,
                nonzero: filled(0, len)?,
            })
        });
        grids.collect::<Result<_>>().map(Self)
    }

    pub fn decode(
        &mut self,
        frame: &Frame,
        scan: &Scan,
        tables: &Tables,
        window: &mut Window,
    ) -> Result<()> {
        for member in &scan.members {
            let grid = &mut self.0[member.component];
            if !grid.is_started {
                grid.quantisers =
                    tables.quantisers(frame.components[member.component].quantisers)?;
                grid.is_started = true;
            }
        }
        match (frame.process, scan.spectrum.start()) {
            (Process::Sequential, _) => self.walk(scan, window, Sequential::new(scan, tables)?),
            (Process::Progressive, 0) => {
                self.walk(scan, window, progressive::Dc::new(scan, tables)?)
            }
            (Process::Progressive, _) => {
                self.walk(scan, window, progressive::Ac::new(scan, tables)?)
            }
            _ => self.walk(scan, window, Arithmetic::new(scan, tables)),
        }
    }

    #[inline(never)]
    fn walk(
        &mut self,
        scan: &Scan,
        window: &mut Window,
        mut decoder: impl BlockDecoder,
    ) -> Result<()> {
        let units = Vec::from_iter(scan.units().map(|unit| (unit, scan.members[unit.member])));
        let mut left = scan.interval();
        decoder.start(window);
        for row in 0..scan.mcus.1 {
            for column in 0..scan.mcus.0 {
                if left == 0 {
                    window.restart()?;
                    decoder.start(window);
                    left = scan.interval();
                }
                left -= 1;
                for (unit, member) in &units {
                    let grid = &mut self.0[member.component];
                    let at = (row * member.down + unit.row) * grid.stride
                        + column * member.across
                        + unit.column;
                    decoder.decode(
                        window,
                        unit.member,
                        &mut grid.blocks[at],
                        &mut grid.nonzero[at],
                    )?;
                }
            }
        }
        Ok(())
    }
}
