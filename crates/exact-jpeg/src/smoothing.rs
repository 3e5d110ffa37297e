//! Block smoothing: where a progressive file leaves out low frequencies, libjpeg-turbo estimates
//! them from the DC values of the 5x5 blocks around.

use std::array;

use crate::block::{Block, Quantisers, SIDE};
use crate::coefficients::{Coefficients, Grid};
use crate::error::Result;
use crate::memory::filled;
use crate::progress::{MissingBits, Progress};
use crate::syntax::{Component, Frame};

/// The coefficients that can be estimated, DC included.
const ESTIMATED: usize = 10;

/// Weights for the blocks around, in 256ths.
type Weights = [[i16; 5]; 5];

const NONE: [i16; 5] = [0; 5];

/// For each coefficient, when some AC data has arrived. The others are then left alone.
const WITH_AC: [Weights; 6] = {
    let slope = [NONE, NONE, [-7, 50, 0, -50, 7], NONE, NONE];
    let curve = [NONE, NONE, [-1, 13, -24, 13, -1], NONE, NONE];
    #[rustfmt::skip]
    let twist = [
        [ 0,  -1, 0,   1,  0],
        [-1,  10, 0, -10,  1],
        NONE,
        [ 1, -10, 0,  10, -1],
        [ 0,   1, 0,  -1,  0],
    ];
    [
        [NONE; 5],
        slope,
        transposed(slope),
        transposed(curve),
        twist,
        curve,
    ]
};

/// For each coefficient, when only DC values have arrived, which are then blurred too.
#[rustfmt::skip]
const FROM_DC_ALONE: [Weights; ESTIMATED] = {
    let blur = [
        [-2, -6,  -8, -6, -2],
        [-6,  6,  42,  6, -6],
        [-8, 42, 152, 42, -8],
        [-6,  6,  42,  6, -6],
        [-2, -6,  -8, -6, -2],
    ];
    let slope = [
        [-1, -1, 0,   1, 1],
        [-3, 13, 0, -13, 3],
        [-3, 38, 0, -38, 3],
        [-3, 13, 0, -13, 3],
        [-1, -1, 0,   1, 1],
    ];
    let curve = [NONE, [0, 2, -5, 2, 0], [1, 7, -14, 7, 1], [0, 2, -5, 2, 0], NONE];
    let twist = [[-1, 0, 0, 0, 1], [0, 9, 0, -9, 0], NONE, [0, -9, 0, 9, 0], [1, 0, 0, 0, -1]];
    let wave = [NONE, [0, 1, 0, -1, 0], [0, 2, 0, -2, 0], [0, 1, 0, -1, 0], NONE];
    let saddle = [NONE, [0, 1, -3, 1, 0], NONE, [0, -1, 3, -1, 0], NONE];
    [
        blur, slope, transposed(slope), transposed(curve), twist, curve,
        wave, saddle, transposed(saddle), transposed(wave),
    ]
};

const fn transposed(weights: Weights) -> Weights {
    let (mut turned, mut at) = (weights, 0);
    while at < 25 {
        turned[at / 5][at % 5] = weights[at % 5][at / 5];
        at += 1;
    }
    turned
}

pub(crate) fn smooth(
    coefficients: &mut Coefficients,
    frame: &Frame,
    progress: &Progress,
) -> Result<()> {
    let is_possible = |grid: &Grid| !grid.quantisers[..ESTIMATED].contains(&0);
    if !coefficients.0.iter().all(is_possible) {
        return Ok(());
    }
    let components = frame.components.iter().zip(progress.components());
    for (grid, (component, missing)) in coefficients.0.iter_mut().zip(components) {
        if missing[1..ESTIMATED].iter().any(|&bits| bits != Some(0)) {
            smooth_grid(grid, component, missing)?;
        }
    }
    Ok(())
}

fn smooth_grid(grid: &mut Grid, component: &Component, missing: &MissingBits) -> Result<()> {
    let mut dc = filled(0, grid.blocks.len())?;
    for (dc, block) in dc.iter_mut().zip(&grid.blocks) {
        *dc = block[0];
    }
    let (width, height) = (
        component.width.div_ceil(SIDE),
        component.height.div_ceil(SIDE),
    );
    for y in 0..height {
        let rows = rows_around(y, height, component.down);
        for x in 0..width {
            let column = |offset: usize| (x + offset).saturating_sub(2).min(width - 1);
            let around = rows.map(|row| array::from_fn(|at| dc[row * grid.stride + column(at)]));
            let block = &mut grid.blocks[y * grid.stride + x];
            estimate(block, &around, &grid.quantisers, missing);
        }
    }
    Ok(())
}

/// The five rows of blocks around `y`, repeating those at the edge.
///
/// libjpeg-turbo finds the edge as if every row of MCUs were as high as the one that `y` is in. So
/// it reads padding near the bottom, and in a short last row may take itself for the top.
fn rows_around(y: usize, height: usize, down: usize) -> [usize; 5] {
    let (mcu_row, mcu_rows) = (y / down, height.div_ceil(down));
    let high = down.min(height - mcu_row * down);
    let above = mcu_row * high + y % down;
    let below = mcu_rows * high - 1 - above;
    [
        y - above.min(2),
        y - above.min(1),
        y,
        y + below.min(1),
        y + below.min(2),
    ]
}

fn estimate(block: &mut Block, around: &Weights, quantisers: &Quantisers, missing: &MissingBits) {
    let has_ac = missing[1..ESTIMATED].iter().any(Option::is_some);
    let (first, all) = if has_ac {
        (1, &WITH_AC[..])
    } else {
        (0, &FROM_DC_ALONE[..])
    };
    for (at, weights) in all.iter().enumerate().skip(first) {
        let most = match missing[at] {
            _ if at == 0 => i32::MAX,
            _ if block[at] != 0 => continue,
            None => i32::MAX,
            // The bits that have arrived are zeros, and stay so.
            Some(bits) => (1 << bits) - 1,
        };
        let pairs = weights.as_flattened().iter().zip(around.as_flattened());
        let sum: i64 = pairs
            .map(|(&weight, &dc)| i64::from(weight) * i64::from(dc))
            .sum();
        let (sum, divisor) = (
            sum * i64::from(quantisers[0]),
            i64::from(quantisers[at]) << 8,
        );
        let magnitude = most.min(((sum.abs() + divisor / 2) / divisor) as i32);
        block[at] = (i64::from(magnitude) * sum.signum()) as i16;
    }
}
