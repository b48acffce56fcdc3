//! Bouncing balls, and the narrow phase: an exact circle test with an elastic response.

use skia_safe::{Point, Rect, Size};

pub const FIELD: Size = Size::new(1000.0, 700.0);
const CLUMPS: [(f32, f32); 5] =
    [(180.0, 170.0), (520.0, 210.0), (830.0, 160.0), (330.0, 500.0), (740.0, 520.0)];

#[derive(Clone, Copy)]
pub struct Ball {
    pub centre: Point,
    pub velocity: Point,
    pub radius: f32,
}

impl Ball {
    pub fn bounds(&self) -> Rect {
        let Self { centre, radius, .. } = *self;
        Rect::new(centre.x - radius, centre.y - radius, centre.x + radius, centre.y + radius)
    }

    pub fn touches(&self, other: &Self) -> bool {
        let apart = other.centre - self.centre;
        apart.dot(apart) < (self.radius + other.radius).powi(2)
    }
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub count: usize,
    pub clumped: bool,
    /// Radii from 3 to 12, instead of all 3.
    pub mixed: bool,
}

impl Layout {
    pub fn balls(self) -> Vec<Ball> {
        let mut random = fastrand::Rng::with_seed(1);
        let ball = |index: usize| {
            let mut centred = || random.f32() - 0.5;
            let centre = if self.clumped {
                let mut bell = || 100.0 * (centred() + centred() + centred());
                Point::from(CLUMPS[index % CLUMPS.len()]) + Point::new(bell(), bell())
            } else {
                Point::new(FIELD.width * (centred() + 0.5), FIELD.height * (centred() + 0.5))
            };
            let velocity = Point::new(centred(), centred()) * 120.0;
            Ball { centre, velocity, radius: if self.mixed { 3.0 + 9.0 * random.f32() } else { 3.0 } }
        };
        (0..self.count).map(ball).collect()
    }
}

/// Moves the balls, and turns them back at the walls.
pub fn advance(balls: &mut [Ball], seconds: f32) {
    for Ball { centre, velocity, radius } in balls {
        *centre += *velocity * seconds;
        for (at, speed, wall) in
            [(&mut centre.x, &mut velocity.x, FIELD.width), (&mut centre.y, &mut velocity.y, FIELD.height)]
        {
            let inside = at.clamp(*radius, wall - *radius);
            if inside != *at {
                (*at, *speed) = (inside, speed.copysign(inside - *at));
            }
        }
    }
}

/// Bounces the candidates that really touch off each other, and returns how many did.
pub fn collide(balls: &mut [Ball], candidates: &[(u32, u32)]) -> usize {
    let mut hits = 0;
    for &(a, b) in candidates {
        let [a, b] = balls.get_disjoint_mut([a as usize, b as usize]).expect("a pair is two balls");
        if a.touches(b) {
            hits += 1;
            let (apart, mass_a, mass_b) = (b.centre - a.centre, a.radius.powi(2), b.radius.powi(2));
            let closing = (a.velocity - b.velocity).dot(apart);
            // Balls that are already parting are left to it.
            if closing > 0.0 {
                let impulse = apart * (2.0 * closing / apart.dot(apart) / (mass_a + mass_b));
                a.velocity -= impulse * mass_b;
                b.velocity += impulse * mass_a;
            }
        }
    }
    hits
}
