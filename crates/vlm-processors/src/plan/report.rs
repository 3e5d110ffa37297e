//! A plan's rows as plain data, for the command and the bindings.

use serde_json::{Value, json};

use super::{Plan, PlannedVideo, Row, item::Item};
use crate::error::Result;

/// The length, images, videos and notices of each row. It reads every file, for its key.
pub fn report(plan: &Plan) -> Result<Vec<Value>> {
    let count = plan.rows().len();
    let each = |(index, row)| of_row(row).map_err(|error| error.in_batch(index, count));
    plan.rows().iter().enumerate().map(each).collect()
}

fn of_row(row: &Row) -> Result<Value> {
    let images = row.images().iter().map(|image| of_item(&image.0));
    Ok(json!({
        "tokens": row.len(),
        "images": images.collect::<Result<Value>>()?,
        "videos": row.videos().iter().map(of_video).collect::<Result<Value>>()?,
        "notices": row.notices().iter().map(ToString::to_string).collect::<Value>(),
    }))
}

fn of_video(video: &PlannedVideo) -> Result<Value> {
    let frame = |(index, time)| json!({"index": index, "time": time});
    let mut json = of_item(&video.0)?;
    json["frame_count"] = video.frame_count().into();
    json["fps"] = video.fps().into();
    json["frames"] = video.frames().map(frame).collect();
    Ok(json)
}

fn of_item(item: &Item) -> Result<Value> {
    let (size, span, shot) = (
        item.source.size(),
        item.placement.span(),
        item.recipe.main(),
    );
    let (resized, grid) = (shot.view.resized, shot.grid());
    Ok(json!({
        "name": item.source.name(),
        "width": size.width,
        "height": size.height,
        "start": span.start,
        "end": span.end,
        "tokens": item.tokens,
        "resized": {"width": resized.width, "height": resized.height},
        "grid": {"columns": grid.width, "rows": grid.height},
        "bytes": item.bytes,
        "key": item.key()?.map(|key| key.to_string()),
        "offset": item.placement.whole.start,
        "length": item.placement.whole.len(),
    }))
}
