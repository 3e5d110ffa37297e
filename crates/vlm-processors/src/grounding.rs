//! Qwen-VL's grounding markup, to and from pixel coordinates.
//!
//! A phrase is `<ref>label</ref>` followed by a `<box>` or `<quad>` for each place, in
//! thousandths of the image's width and height.
//!
//! ```
//! use vlm_processors::{geometry::{Rect, Size}, grounding::{self, Phrase, Region}};
//!
//! let size = Size::new(2000, 1000);
//! let dog = Phrase { label: Some("a dog".into()), regions: vec![Region::Box(Rect::new(100.0, 50.0, 900.0, 700.0))] };
//! let markup = dog.to_markup(size)?;
//! assert_eq!(markup, "<ref>a dog</ref><box>(50,50),(450,700)</box>");
//! assert_eq!(grounding::parse(&format!("I see {markup}."), size)?, [dog]);
//! # Ok::<(), grounding::Error>(())
//! ```

use crate::geometry::{Point, Rect, Size};

/// The coordinate of the right and the bottom edge.
const SCALE: f64 = 1000.0;
const TAGS: [(&str, &str); 3] = [
    ("<ref>", "</ref>"),
    ("<box>", "</box>"),
    ("<quad>", "</quad>"),
];

/// Why markup could not be written or read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tag has no partner, or another tag comes first.
    #[error("{tag} at byte {at} has no matching tag")]
    Unmatched {
        /// The tag.
        tag: &'static str,
        /// Where it stands.
        at: usize,
    },
    /// A box is not two points, or a quad not four, with whole coordinates from 0 to 1000.
    #[error("{tag} at byte {at} holds {found:?}, not {points} points like (12,345) from 0 to 1000")]
    Points {
        /// The tag.
        tag: &'static str,
        /// Where it stands.
        at: usize,
        /// How many points belong in it.
        points: usize,
        /// What it holds.
        found: String,
    },
    /// A point to be written lies outside the image.
    #[error("the point ({}, {}) is outside the image of {size}", point.x, point.y)]
    Outside {
        /// The point.
        point: Point,
        /// The image's size.
        size: Size,
    },
    /// A label to be written holds a tag, and so would not read back.
    #[error("the label {label:?} holds a grounding tag")]
    TagInLabel {
        /// The label.
        label: String,
    },
}

/// A place in an image, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Region {
    /// An upright box.
    Box(Rect),
    /// Four corners, as around a slanted line of text.
    Quad([Point; 4]),
}

/// Words, and the places that they refer to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Phrase {
    /// The words. Places that follow no `<ref>` have none.
    pub label: Option<String>,
    /// The places.
    pub regions: Vec<Region>,
}

impl Phrase {
    /// The markup for an image of `size`, each coordinate rounded to the nearest thousandth.
    pub fn to_markup(&self, size: Size) -> Result<String, Error> {
        let mut markup = match &self.label {
            Some(label) if next_tag(label).is_some() => {
                return Err(Error::TagInLabel {
                    label: label.clone(),
                });
            }
            Some(label) => format!("<ref>{label}</ref>"),
            None => String::new(),
        };
        let write = |point: Point| {
            let scaled = [(point.x, size.width), (point.y, size.height)];
            let [x, y] = scaled.map(|(at, side)| (at * SCALE / f64::from(side)).round());
            match [x, y].iter().all(|at| (0.0..=SCALE).contains(at)) {
                true => Ok(format!("({},{})", x as u32, y as u32)),
                false => Err(Error::Outside { point, size }),
            }
        };
        for region in &self.regions {
            let (tag, corners) = match region {
                Region::Box(rect) => ("box", vec![rect.top_left, rect.bottom_right]),
                Region::Quad(corners) => ("quad", corners.to_vec()),
            };
            let corners = corners
                .into_iter()
                .map(write)
                .collect::<Result<Vec<_>, _>>()?;
            markup += &format!("<{tag}>{}</{tag}>", corners.join(","));
        }
        Ok(markup)
    }
}

/// The phrases in a model's answer about an image of `size`.
///
/// A place belongs to the phrase before it if only whitespace lies between them.
pub fn parse(text: &str, size: Size) -> Result<Vec<Phrase>, Error> {
    let (mut phrases, mut done) = (Vec::<Phrase>::new(), 0);
    while let Some((skipped, tag)) = next_tag(&text[done..]) {
        let at = done + skipped;
        let rest = &text[at + tag.len()..];
        let closing = next_tag(rest).filter(|&(_, closing)| TAGS.contains(&(tag, closing)));
        let (length, closing) = closing.ok_or(Error::Unmatched { tag, at })?;
        let inside = &rest[..length];
        let refuse = |points| Error::Points {
            tag,
            at,
            points,
            found: inside.into(),
        };
        let region = match tag {
            "<ref>" => None,
            "<box>" => {
                let [top_left, bottom_right] = points(inside, size).ok_or_else(|| refuse(2))?;
                Some(Region::Box(Rect {
                    top_left,
                    bottom_right,
                }))
            }
            _ => Some(Region::Quad(points(inside, size).ok_or_else(|| refuse(4))?)),
        };
        match (region, phrases.last_mut()) {
            (None, _) => phrases.push(Phrase {
                label: Some(inside.into()),
                regions: Vec::new(),
            }),
            (Some(region), Some(last)) if text[done..at].trim().is_empty() => {
                last.regions.push(region)
            }
            (Some(region), _) => phrases.push(Phrase {
                label: None,
                regions: vec![region],
            }),
        }
        done = at + tag.len() + length + closing.len();
    }
    Ok(phrases)
}

/// The first opening or closing tag, and where it starts.
fn next_tag(text: &str) -> Option<(usize, &'static str)> {
    text.match_indices('<').find_map(|(at, _)| {
        let mut tags = TAGS
            .iter()
            .flat_map(|&(opening, closing)| [opening, closing]);
        tags.find(|tag| text[at..].starts_with(tag))
            .map(|tag| (at, tag))
    })
}

/// Reads `(x,y),(x,y)` and scales it to pixels.
fn points<const N: usize>(text: &str, size: Size) -> Option<[Point; N]> {
    let pixels = |at: &str, side: u32| {
        let at = f64::from(at.trim().parse::<u32>().ok()?);
        (at <= SCALE).then(|| at * f64::from(side) / SCALE)
    };
    let point = |text: &str| {
        let (x, y) = text
            .trim_start_matches([',', ' '])
            .strip_prefix('(')?
            .split_once(',')?;
        Some(Point::new(pixels(x, size.width)?, pixels(y, size.height)?))
    };
    text.trim()
        .strip_suffix(')')?
        .split(')')
        .map(point)
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}
