//! The frames of a video that a model gets.

/// A whole video.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Footage {
    /// Its frames, at least one.
    pub count: usize,
    pub fps: f64,
    /// Frames that come without metadata have none.
    pub duration: Option<f64>,
}

impl Footage {
    pub fn seconds(&self) -> f64 {
        self.duration.unwrap_or(self.count as f64 / self.fps)
    }

    /// The frames that it has at another rate, not rounded.
    pub fn count_at(&self, fps: f64) -> f64 {
        self.count as f64 / self.fps * fps
    }
}

/// At least one frame. A frame may come twice.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Take {
    pub footage: Footage,
    /// The number of each frame in the whole video.
    pub indices: Vec<usize>,
    /// Its place among the frames that the caller gave, never falling. For a file it is the same.
    pub places: Vec<usize>,
}

impl Take {
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    /// The second at which each frame is taken to be, by the average rate.
    pub fn times(&self) -> impl Iterator<Item = f64> {
        (self.indices.iter()).map(|&index| index as f64 / self.footage.fps)
    }

    /// The average rate of the chosen frames.
    pub fn fps(&self) -> f64 {
        self.len() as f64 / self.footage.count as f64 * self.footage.fps
    }

    /// `count` of its frames, evenly spread.
    pub fn thinned(&self, count: usize) -> Self {
        let thin = |all: &[usize]| (0..count).map(|at| all[at * all.len() / count]).collect();
        Self {
            footage: self.footage,
            indices: thin(&self.indices),
            places: thin(&self.places),
        }
    }
}
