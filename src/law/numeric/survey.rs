//! Covers the axis with pieces.
//!
//! Posts, at which the distribution function is known, cut the axis into stretches. A stretch with both ends in gaps is
//! done if it holds no mass. One with a single end in a gap is cut at an edge. Any other becomes a piece if a polynomial
//! fits its density and holds its mass. Whatever is not done is split at a new post.

use super::chart::Chart;
use super::fit::{self, NEGLIGIBLE_MASS, POSITION_NOISE};
use super::piece::Piece;
use super::probe::Probe;
use super::solver::Solver;
use super::{edge, marks, mass_mismatch};
use crate::error::{Error, Result};

/// Two values of the equations' distribution function that are this close have no mass between them.
pub(super) const LEVEL_TOLERANCE: f64 = 2e-10;

/// A piece whose mass is further than this from that of its stretch has missed something.
const PIECE_TOLERANCE: f64 = 10.0 * LEVEL_TOLERANCE;

/// A band takes a few stretches and a cusp about fifty, so this is enough for a few thousand bands.
const MAX_STRETCHES: usize = 50_000;

/// Something that a polynomial has missed shows after a few splits. After this many, the equations contradict each other.
const MAX_MISMATCHES: usize = 200;

/// A stretch this short, relative to its place, has no room for nodes.
const SLIVER: f64 = 1e-13;

/// A point at which the distribution function is known.
#[derive(Clone)]
pub(super) struct Post {
    x: f64,
    pub(super) level: f64,
    ground: Ground,
}

/// What a stretch has at one of its ends.
#[derive(Clone)]
enum Ground {
    Gap,
    Band(Probe),
    /// A band's edge, at which the density goes as this power of the distance.
    Edge {
        power: f64,
    },
}

impl Post {
    pub(super) fn new(solver: Solver, probe: Probe) -> Result<Self> {
        let level = solver.level(&probe)?;
        Ok(Self { x: probe.x, level, ground: if probe.is_in_gap() { Ground::Gap } else { Ground::Band(probe) } })
    }

    fn density(&self) -> f64 {
        if let Ground::Band(probe) = &self.ground { probe.density } else { 0.0 }
    }
}

/// The pieces of the whole density, in no order.
pub(super) fn pieces(solver: Solver) -> Result<Vec<Piece>> {
    let mut survey = Survey { solver, singular: Vec::new(), pending: Vec::new(), pieces: Vec::new(), mismatches: 0 };
    survey.set_posts()?;

    for _ in 0..MAX_STRETCHES {
        let Some([one, other]) = survey.pending.pop() else { return Ok(survey.pieces) };
        survey.cover(one, other)?;
    }
    Err(Error::NotConverged {
        name: "the table of the law's density",
        advice: "the density has too many bands, or its equations are too noisy",
    })
}

struct Survey<'a> {
    solver: Solver<'a>,
    /// The marks and the edges that are known so far.
    singular: Vec<f64>,
    /// The stretches that are not done, each as its two ends in either order.
    pending: Vec<[Post; 2]>,
    pieces: Vec<Piece>,
    /// The number of pieces that fitted but held the wrong mass.
    mismatches: usize,
}

impl Survey<'_> {
    /// Makes the first stretches, which run from each mark to the next.
    fn set_posts(&mut self) -> Result<()> {
        let outline = self.solver.outline;
        let marks = marks::of(outline);
        let last = marks[marks.len() - 1].x;
        let beyond = (!outline.has_upper_edge).then_some(last + outline.width());

        let mut posts: Vec<Post> = Vec::new();
        for (index, mark) in marks.iter().enumerate() {
            let previous = index.checked_sub(1).map(|previous| marks[previous].x);
            let next = marks.get(index + 1).map(|next| next.x).or(beyond);
            let mut around = mark.explore(self.solver, [previous, next])?;

            posts.append(&mut around.below);
            self.add_stretches(posts)?;
            posts = around.above;
            self.pieces.append(&mut around.pieces);
            self.singular.extend((!around.is_ordinary).then_some(mark.x));
        }

        if !outline.has_upper_edge {
            posts.append(&mut self.tail_posts(last)?);
            self.add_stretches(posts)?;
        }
        Ok(())
    }

    /// Posts ever further above `start`, until the density has faded away and no mass is left.
    fn tail_posts(&self, start: f64) -> Result<Vec<Post>> {
        /// Each post is this many times as far as the one before.
        const GROWTH: f64 = 4.0;
        /// An exponential tail ends long before this many posts, however poor the outline's scale.
        const MAX_POSTS: i32 = 30;

        let mut posts = Vec::new();
        for index in 0..MAX_POSTS {
            let post = self.post(start + self.solver.outline.width() * GROWTH.powi(index))?;
            let is_last = matches!(post.ground, Ground::Gap) && post.level >= 1.0 - LEVEL_TOLERANCE;
            posts.push(post);
            if is_last {
                return Ok(posts);
            }
        }
        Err(mass_mismatch())
    }

    /// Adds the stretches between some ascending `posts`, with one more post in each given band and gap among them.
    fn add_stretches(&mut self, mut posts: Vec<Post>) -> Result<()> {
        let [first, .., last] = &posts[..] else { return Ok(()) };
        let range = first.x.next_up()..last.x;

        let edges: Vec<f64> = self.solver.outline.edges().map(|edge| edge.clamp(range.start, range.end)).collect();
        for pair in edges.windows(2).filter(|pair| pair[0] < pair[1]) {
            posts.push(self.post_inside(Chart::linear(pair[0], pair[1]))?);
        }
        posts.sort_by(|a, b| a.x.total_cmp(&b.x));
        self.pending.extend(posts.windows(2).map(|pair| [pair[0].clone(), pair[1].clone()]));
        Ok(())
    }

    fn post(&self, x: f64) -> Result<Post> {
        Post::new(self.solver, self.solver.probe(x)?)
    }

    /// A post at the middle of a chart, or else beside it. The middle of a symmetric law can be a zero of G or a cusp,
    /// where the equations are singular.
    fn post_inside(&self, chart: Chart) -> Result<Post> {
        const BESIDE: f64 = 0.47;

        self.post(chart.point(0.5)).or_else(|_| self.post(chart.point(BESIDE)))
    }

    /// Finishes the stretch between two posts, or replaces it by shorter ones.
    fn cover(&mut self, one: Post, other: Post) -> Result<()> {
        match (&one.ground, &other.ground) {
            (Ground::Band(probe), Ground::Gap) => self.cut_at_edge(probe, &one, other),
            (Ground::Gap, Ground::Band(probe)) => self.cut_at_edge(probe, &other, one),
            (_, Ground::Band(probe)) => self.tabulate(one, probe, &other),
            (Ground::Band(probe), _) => self.tabulate(other, probe, &one),
            _ => self.search(one, other),
        }
    }

    /// Looks for a band between two posts that are in none.
    fn search(&mut self, one: Post, other: Post) -> Result<()> {
        if (other.level - one.level).abs() <= LEVEL_TOLERANCE {
            return Ok(());
        }
        let chart = Chart::avoiding(&self.singular, one.x, other.x);
        if is_sliver(chart) {
            return Err(mass_mismatch());
        }

        let middle = self.post_inside(chart)?;
        self.pending.extend([[one, middle.clone()], [middle, other]]);
        Ok(())
    }

    /// Cuts a stretch at an edge between a post `inside` a band, with its `probe`, and one `outside`.
    fn cut_at_edge(&mut self, probe: &Probe, inside: &Post, outside: Post) -> Result<()> {
        let bracket = Chart::linear(inside.x, outside.x);
        let mut given = self.solver.outline.edges().filter(|edge| (bracket.low()..=bracket.high()).contains(edge));
        let edge = match [given.next(), given.next()] {
            [Some(x), None] => Post { x, level: outside.level, ground: Ground::Edge { power: 0.5 } },
            _ => self.find_edge(probe, outside.x)?,
        };

        if matches!(edge.ground, Ground::Edge { .. }) {
            self.singular.push(edge.x);
        }
        self.pending.push([Post { ground: Ground::Gap, ..edge }, outside]);
        if edge.x != inside.x {
            self.pending.push([edge, inside.clone()]);
        }
        Ok(())
    }

    /// The post at an edge between a probe `inside` a band and a point `outside`.
    fn find_edge(&self, inside: &Probe, outside: f64) -> Result<Post> {
        let edge::Edge { x, power, nearest } = edge::find(self.solver, &self.singular, inside, outside)?;
        let level = self.solver.level(&nearest)? + nearest.density * (x - nearest.x) / (power + 1.0);
        Ok(Post { x, level, ground: if power == 0.0 { Ground::Band(nearest) } else { Ground::Edge { power } } })
    }

    /// Makes a piece of the stretch from `start` to a post `end` in a band, with its `probe`, or splits it.
    fn tabulate(&mut self, start: Post, probe: &Probe, end: &Post) -> Result<()> {
        let power = if let Ground::Edge { power } = start.ground { power } else { 0.0 };
        let chart =
            if power == 0.0 { Chart::avoiding(&self.singular, start.x, end.x) } else { Chart::linear(start.x, end.x) };
        let mass = (end.level - start.level).abs();

        let rough_mass = start.density().max(probe.density) * chart.width();
        if is_sliver(chart) || rough_mass <= NEGLIGIBLE_MASS && mass <= LEVEL_TOLERANCE {
            if mass > PIECE_TOLERANCE + rough_mass / (power + 1.0) {
                return Err(mass_mismatch());
            }
            self.pieces.push(Piece::power_law(chart, rough_mass / (power + 1.0), power + 1.0));
            return Ok(());
        }

        let attempt = fit::attempt(self.solver, chart, power, probe)?;
        if let Some(piece) = attempt.piece {
            let rounding = POSITION_NOISE * end.x.abs() * probe.density;
            if (piece.mass() - mass).abs() <= PIECE_TOLERANCE + rounding {
                self.pieces.push(piece);
                return Ok(());
            }
            self.mismatches += 1;
            if self.mismatches > MAX_MISMATCHES {
                return Err(mass_mismatch());
            }
        }

        let middle = Post::new(self.solver, attempt.split)?;
        self.pending.extend([[start, middle.clone()], [middle, end.clone()]]);
        Ok(())
    }
}

fn is_sliver(chart: Chart) -> bool {
    chart.width() <= (SLIVER * chart.start.abs()).max(f64::MIN_POSITIVE)
}
