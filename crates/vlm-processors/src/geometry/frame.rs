//! Coordinates in the source image and in the image that the model sees.

use super::Size;

/// A place in pixels. (0, 0) is the top-left corner of the top-left pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// From the left edge.
    pub x: f64,
    /// From the top edge.
    pub y: f64,
}

impl Point {
    /// The point `x` from the left and `y` from the top.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

/// An upright box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The corner nearest to the origin.
    pub top_left: Point,
    /// The corner opposite.
    pub bottom_right: Point,
}

impl Rect {
    /// The box with these edges.
    pub const fn new(left: f64, top: f64, right: f64, bottom: f64) -> Self {
        Self {
            top_left: Point::new(left, top),
            bottom_right: Point::new(right, bottom),
        }
    }

    fn map(self, corner: impl Fn(Point) -> Point) -> Self {
        Self {
            top_left: corner(self.top_left),
            bottom_right: corner(self.bottom_right),
        }
    }
}

/// Where the upright source image lies on the canvas that the model sees.
///
/// Nothing is clamped: a point in the padding maps to outside the source, and a point that is
/// cropped away maps to outside the canvas.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The size of the source image.
    pub source: Size,
    /// The size of the canvas.
    pub canvas: Size,
    /// The source image's edges on the canvas.
    pub picture: Rect,
}

impl Frame {
    /// An image of `source` that fills `picture` on a canvas.
    pub const fn new(source: Size, canvas: Size, picture: Rect) -> Self {
        Self {
            source,
            canvas,
            picture,
        }
    }

    /// Where a point of the source image is on the canvas.
    pub fn to_model(&self, point: Point) -> Point {
        let (origin, scale) = (self.picture.top_left, self.scale());
        Point::new(origin.x + point.x * scale.x, origin.y + point.y * scale.y)
    }

    /// Where a point of the canvas is in the source image.
    pub fn to_source(&self, point: Point) -> Point {
        let (origin, scale) = (self.picture.top_left, self.scale());
        Point::new(
            (point.x - origin.x) / scale.x,
            (point.y - origin.y) / scale.y,
        )
    }

    /// Where a box of the source image is on the canvas.
    pub fn rect_to_model(&self, rect: Rect) -> Rect {
        rect.map(|corner| self.to_model(corner))
    }

    /// Where a box of the canvas is in the source image.
    pub fn rect_to_source(&self, rect: Rect) -> Rect {
        rect.map(|corner| self.to_source(corner))
    }

    fn scale(&self) -> Point {
        let Rect {
            top_left,
            bottom_right,
        } = self.picture;
        Point::new(
            (bottom_right.x - top_left.x) / f64::from(self.source.width),
            (bottom_right.y - top_left.y) / f64::from(self.source.height),
        )
    }
}
