//! A struct, with a comparator, a map, a predicate, an equality and a reduction.

use prim_kernels::operator::Operator;
use prim_kernels::{Comparator, Equality, Map, Predicate};

prim_kernels::plain! {
    /// A point that a scanner has seen.
    #[derive(Debug, PartialEq)]
    pub struct Point {
        /// Its position.
        pub at: [f32; 2],
        /// The sweep of the scanner that saw it.
        pub line: u32,
    }

    /// A rectangle along the axes.
    #[derive(Debug, PartialEq)]
    pub struct Bounds {
        /// The least of each coordinate.
        pub low: [f32; 2],
        /// The greatest.
        pub high: [f32; 2],
    }
}

/// Orders points by their distance from this position.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Nearer(pub [f32; 2]);

impl Nearer {
    /// The square of a point's distance.
    pub fn squared_distance(self, point: Point) -> f32 {
        let (x, y) = (point.at[0] - self.0[0], point.at[1] - self.0[1]);
        x * x + y * y
    }
}

impl Comparator for Nearer {
    type Item = Point;

    fn less(self, a: Point, b: Point) -> bool {
        self.squared_distance(a) < self.squared_distance(b)
    }
}

/// Moves points by this much.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shift(pub [f32; 2]);

impl Map for Shift {
    type Input = Point;
    type Output = Point;

    fn map(self, point: Point, _index: usize) -> Point {
        Point { at: [point.at[0] + self.0[0], point.at[1] + self.0[1]], ..point }
    }
}

/// Passes the points within this distance of the origin.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Within(pub f32);

impl Predicate for Within {
    type Item = Point;

    fn test(self, point: Point) -> bool {
        Nearer([0.0; 2]).squared_distance(point) <= self.0 * self.0
    }
}

/// Equates the points of one sweep.
#[derive(Clone, Copy, Debug)]
pub struct SameLine;

impl Equality for SameLine {
    type Item = Point;

    fn equal(self, earlier: Point, later: Point) -> bool {
        earlier.line == later.line
    }
}

/// The bounds of points. Its total is not an item, so it is an `Operator` and not just a `Combine`.
#[derive(Clone, Copy, Debug)]
pub struct Enclose;

impl Operator for Enclose {
    type Item = Point;
    type Total = Bounds;
    type Output = Bounds;

    fn lift(self, point: Point, _index: usize) -> Bounds {
        Bounds { low: point.at, high: point.at }
    }

    fn combine(self, a: Bounds, b: Bounds) -> Bounds {
        Bounds {
            low: [a.low[0].min(b.low[0]), a.low[1].min(b.low[1])],
            high: [a.high[0].max(b.high[0]), a.high[1].max(b.high[1])],
        }
    }

    fn finish(self, total: Bounds) -> Bounds {
        total
    }
}
