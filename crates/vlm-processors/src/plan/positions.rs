//! Positions in time, height and width.
//!
//! Text counts up on all three axes. A run of fill tokens spreads over its grid, and over time if
//! it holds several pieces of a video. The text after it goes on from its highest position.

use super::{Row, item::Item};

/// The position of each token on the three axes.
pub(crate) fn grid(row: &Row) -> Vec<[i64; 3]> {
    match &row.stored {
        Some(stored) => stored.grid.clone(),
        None => spread(row.ids(), row.items().flat_map(runs)),
    }
}

/// The same for a row whose only items are images, given their `image_grid_thw`. `None` if those
/// are not the grids of its runs of fill tokens.
pub(crate) fn of_images(
    ids: &[u32],
    fill_id: Option<u32>,
    patches: &[[i64; 3]],
) -> Option<Vec<[i64; 3]>> {
    let fills = ids
        .chunk_by(|a, b| a == b)
        .filter(|it| Some(it[0]) == fill_id);
    let counts = Vec::from_iter(fills.map(|it| it.len() as i64));
    let run = |(&count, &[_, height, width]): (&i64, &[i64; 3])| {
        let merge = (height.checked_mul(width)? / count).checked_isqrt()?;
        let (rows, columns) = (height.checked_div(merge)?, width / merge);
        (rows > 0 && rows * columns == count).then_some(Run {
            fill_id,
            pieces: 1,
            rows,
            columns,
            time_step: 1.0,
        })
    };
    let runs: Vec<_> = counts.iter().zip(patches).map(run).collect::<Option<_>>()?;
    (counts.len() == patches.len()).then(|| spread(ids, runs.into_iter()))
}

fn spread(ids: &[u32], runs: impl Iterator<Item = Run>) -> Vec<[i64; 3]> {
    let (mut positions, mut runs) = (Vec::with_capacity(ids.len()), runs.peekable());
    let mut next = 0;
    while let Some(&id) = ids.get(positions.len()) {
        let Some(run) = runs.next_if(|run| run.fill_id == Some(id)) else {
            positions.push([next; 3]);
            next += 1;
            continue;
        };
        let area = run.rows * run.columns;
        let place = |at: i64| {
            [
                run.time(at / area),
                at % area / run.columns,
                at % run.columns,
            ]
        };
        positions
            .extend((0..run.pieces * area).map(|at| place(at).map(|it| it.saturating_add(next))));
        next = next.saturating_add(run.extent());
    }
    positions
}

/// The position that would come after the row, less the row's length.
pub(super) fn grid_delta(row: &Row) -> i64 {
    if let Some(stored) = &row.stored {
        let last = stored.grid.as_flattened().iter().max();
        return last.map_or(0, |last| last.saturating_add(1 - row.len() as i64));
    }
    let delta = |run: Run| run.extent() - run.pieces * run.rows * run.columns;
    row.items()
        .flat_map(runs)
        .map(delta)
        .fold(0, i64::saturating_add)
}

/// Neighbouring fill tokens.
struct Run {
    fill_id: Option<u32>,
    pieces: i64,
    rows: i64,
    columns: i64,
    time_step: f32,
}

impl Run {
    /// The model computes it in `f32`.
    fn time(&self, piece: i64) -> i64 {
        (piece as f32 * self.time_step) as i32 as i64
    }

    fn extent(&self) -> i64 {
        (self.time(self.pieces - 1) + 1)
            .max(self.rows)
            .max(self.columns)
    }
}

fn runs(item: &Item) -> impl Iterator<Item = Run> {
    let (grid, take) = (item.recipe.main().grid(), item.recipe.take.as_ref());
    let time_step = take.map_or(1.0, |take| item.modality.motion().timeline.time_step(take));
    item.recipe.fills().map(move |count| Run {
        fill_id: item.modality.fill_id,
        pieces: (count / grid.area()) as i64,
        rows: grid.height.into(),
        columns: grid.width.into(),
        time_step,
    })
}
