//! Which values of an output belong to which lines of its canvas.

use std::collections::VecDeque;
use std::mem;

use crate::buffer::{Blank, with_room};
use crate::orientation::Orientation;
use crate::{Element, Error, Layout, Out, View};

/// Neighbouring lines whose values lie in the same runs of the output.
///
/// Every line has an equal share of each run, and the shares are in upright order.
///
/// | Layout | Lines | A course is | A run is |
/// |---|---|---|---|
/// | Tiles | Rows | A row of tiles | A channel of a tile |
/// | Tiles in [rows](Out::Rows) | Rows | A line | A row of a channel of a tile |
/// | Tiles | Columns | A column of tiles | A row of a channel of a tile |
/// | Patches | Rows | The canvas | The output |
/// | Patches | Columns | The canvas | A row of merged patches |
struct Course<'a, T> {
    lines: usize,
    runs: Vec<Blank<'a, T>>,
}

/// The part of an output that some neighbouring lines are written to.
pub(super) struct Region<'a, T> {
    /// In the order in which their lines come.
    courses: VecDeque<Course<'a, T>>,
    /// Whether that is against the order of the output.
    backwards: bool,
    /// The ends of a course's runs, while they are written.
    ends: Vec<Blank<'a, T>>,
}

impl<'a, T: Element> Region<'a, T> {
    /// All of `out`, which is as long as `view`.
    pub fn new(view: &View, orientation: Orientation, out: Out<'a, T>) -> Result<Self, Error> {
        let (width, height) = (view.canvas.width as usize, view.canvas.height as usize);
        // The output deals `dealt` runs to each course in turn, until each has `runs`.
        let (lines, runs, dealt) = match (view.layout, orientation.transposed) {
            (Layout::Tiles { tile }, false) => {
                let planes = 3 * width / tile.width as usize;
                (tile.height as usize, planes, planes)
            }
            (Layout::Tiles { tile }, true) => {
                (tile.width as usize, 3 * height, 3 * tile.height as usize)
            }
            (Layout::Patches { .. }, false) => (height, 1, 1),
            (Layout::Patches { patch, merge, .. }, true) => {
                (width, height / (patch * merge) as usize, 1)
            }
        };
        // Where each row is a run, a row of tiles is as many courses as it has lines.
        let split = match out {
            Out::Rows(_) if !orientation.transposed => lines,
            _ => 1,
        };
        let count = orientation.turn(view.canvas).height as usize / lines;
        let mut courses = with_room(count * split)?;
        for _ in 0..count * split {
            let (lines, runs) = (lines / split, with_room(runs)?);
            courses.push(Course { lines, runs });
        }
        let mut deal = |(index, run): (usize, _)| {
            let course = index / split / dealt % count * split + index % split;
            courses[course].runs.push(run);
        };
        match out {
            Out::Rows(rows) => rows.into_iter().enumerate().for_each(deal),
            Out::Whole(mut out) | Out::ChannelsLast(mut out) => {
                let len = out.len() / (count * runs);
                (0..count * runs).for_each(|index| deal((index, out.split_off(len))));
            }
        }
        if orientation.upside_down {
            courses.reverse();
        }
        Ok(Self::of(courses, orientation.upside_down))
    }

    fn of(courses: Vec<Course<'a, T>>, backwards: bool) -> Self {
        Self {
            courses: courses.into(),
            backwards,
            ends: Vec::new(),
        }
    }

    /// Takes the next `lines` away, to be written apart.
    pub fn split_off(&mut self, mut lines: usize) -> Result<Self, Error> {
        let mut courses = with_room(self.courses.len().min(lines))?;
        while lines > 0 {
            let course = &mut self.courses[0];
            if course.lines > lines {
                let mut runs = with_room(course.runs.len())?;
                course.split_off(lines, self.backwards, &mut runs);
                courses.push(Course { lines, runs });
                break;
            }
            lines -= course.lines;
            courses.extend(self.courses.pop_front());
        }
        Ok(Self::of(courses, self.backwards))
    }

    /// Moves the runs to memory that this thread has allocated. Every write updates them, and
    /// those of several bands start out side by side, in the same cache lines.
    pub fn settle(&mut self) -> Result<(), Error> {
        for course in &mut self.courses {
            let mut runs = with_room(course.runs.len())?;
            runs.append(&mut course.runs);
            course.runs = runs;
        }
        let first = self.courses.front().filter(|_| self.backwards);
        self.ends = with_room(first.map_or(0, |course| course.runs.len()))?;
        Ok(())
    }

    /// The most lines that can be written at once: none if all are written.
    pub fn lines_in_course(&self) -> usize {
        self.courses.front().map_or(0, |course| course.lines)
    }

    /// Has `write` put the values of the next `lines` at the front of each run.
    pub fn write(&mut self, lines: usize, write: impl FnOnce(&mut [Blank<'a, T>])) {
        let course = &mut self.courses[0];
        if self.backwards {
            course.split_off(lines, true, &mut self.ends);
            write(&mut self.ends);
            // Dropping a blank waits for the stores before it, so all are dropped together.
            self.ends.clear();
        } else {
            write(&mut course.runs);
            course.lines -= lines;
        }
        if course.lines == 0 {
            self.courses.pop_front();
        }
    }
}

impl<'a, T: Element> Course<'a, T> {
    /// Moves the share of the next `lines` in each run to `parts`.
    fn split_off(&mut self, lines: usize, backwards: bool, parts: &mut Vec<Blank<'a, T>>) {
        let whole = self.runs[0].len();
        let len = (whole as u128 * lines as u128 / self.lines as u128) as usize;
        self.lines -= lines;
        parts.extend(self.runs.iter_mut().map(|run| match backwards {
            true => {
                let front = run.split_off(whole - len);
                mem::replace(run, front)
            }
            false => run.split_off(len),
        }));
    }
}
