//! Which part of the board is on screen.

use super::{
    PixelPoint, PixelRect, PixelSize, ScreenPoint, ScreenRect, ScreenVector, WORLD_LIMIT, WorldPoint,
    WorldRect,
};

pub const MIN_ZOOM: f64 = 1e-4;
pub const MAX_ZOOM: f64 = 1e3;

/// This many logical pixels are left at the window's edges for the controls.
pub const HEADROOM: f64 = 72.0;

/// One doubling of the zoom has this many steps.
const ZOOM_STEPS: f64 = (1u64 << 40) as f64;

/// A block of whole pixels out of the endless picture of the board at one scale.
///
/// Pixel (0, 0) of that picture has its corner at the world's origin. Windows, tiles and exports
/// are all views, so at one scale they share one pixel grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// A unit is this many device pixels.
    pub scale: f64,
    pub origin: PixelPoint,
    pub size: PixelSize,
}

impl View {
    pub fn centred(centre: WorldPoint, scale: f64, size: PixelSize) -> Self {
        let origin = (centre * scale).cast_unit() - size.to_f64().to_vector() / 2.0;
        Self { scale, origin: origin.round().to_i64(), size }
    }

    /// Returns the whole pixels that stand for `area`. Their number does not depend on where it lies.
    pub fn of_area(area: WorldRect, scale: f64) -> Self {
        let pixels = |length: f64| (length * scale - 1e-3).ceil().max(1.0) as u32;
        let origin = (area.min * scale).cast_unit().round().to_i64();
        Self { scale, origin, size: PixelSize::new(pixels(area.width()), pixels(area.height())) }
    }

    /// Returns its place in the endless picture.
    pub fn pixels(&self) -> PixelRect {
        PixelRect::from_origin_and_size(self.origin, self.size.to_i64())
    }

    /// Returns its own surface, from (0, 0).
    pub fn surface(&self) -> ScreenRect {
        ScreenRect::from_size(self.size.to_f64())
    }

    pub fn to_screen(&self, point: WorldPoint) -> ScreenPoint {
        (point * self.scale).cast_unit() - self.origin.to_f64().to_vector()
    }

    pub fn to_world(&self, point: ScreenPoint) -> WorldPoint {
        (point + self.origin.to_f64().to_vector()).cast_unit() / self.scale
    }

    /// Maps the board to the surface.
    pub fn transform(&self) -> euclid::Transform2D<f64, super::World, super::Screen> {
        euclid::Transform2D::scale(self.scale, self.scale).then_translate(-self.origin.to_f64().to_vector())
    }

    pub fn rect_to_screen(&self, rect: WorldRect) -> ScreenRect {
        ScreenRect::new(self.to_screen(rect.min), self.to_screen(rect.max))
    }

    /// Returns the part of the board in view, with `margin` pixels more on each side.
    pub fn area(&self, margin: f64) -> WorldRect {
        let surface = self.surface().inflate(margin, margin);
        WorldRect::new(self.to_world(surface.min), self.to_world(surface.max))
    }
}

/// A window's position over the board.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    centre: WorldPoint,
    /// The zoom is a logarithm in whole steps, so zooming in and out again returns to the very same scale,
    /// and so to tiles that are already painted.
    zoom_steps: i64,
    size: PixelSize,
    display_scale: f64,
}

impl Camera {
    pub fn new(size: PixelSize, display_scale: f64) -> Self {
        Self { centre: WorldPoint::zero(), zoom_steps: 0, size, display_scale }
    }

    pub fn centre(&self) -> WorldPoint {
        self.centre
    }

    /// Returns how many logical pixels a unit is.
    pub fn zoom(&self) -> f64 {
        (self.zoom_steps as f64 / ZOOM_STEPS).exp2()
    }

    /// Returns the size of a logical pixel on the board.
    pub fn pixel(&self) -> f64 {
        1.0 / self.zoom()
    }

    pub fn display_scale(&self) -> f64 {
        self.display_scale
    }

    pub fn view(&self) -> View {
        View::centred(self.centre, self.scale(), self.size)
    }

    pub fn resize(&mut self, size: PixelSize, display_scale: f64) {
        (self.size, self.display_scale) = (size, display_scale);
    }

    pub fn look_at(&mut self, centre: WorldPoint, zoom: f64) {
        self.set_zoom_steps(zoom_steps(zoom));
        self.set_centre(centre);
    }

    /// Moves the board along with a drag of `by` device pixels.
    pub fn pan(&mut self, by: ScreenVector) {
        self.set_centre(self.centre - by.cast_unit() / self.scale());
    }

    /// Zooms so that the point under `anchor`, or else the centre, stays where it is.
    pub fn zoom_by(&mut self, factor: f64, anchor: Option<ScreenPoint>) {
        let offset = anchor
            .map_or(ScreenVector::zero(), |at| at.to_vector() - self.size.to_f64().to_vector() / 2.0)
            .cast_unit();
        let fixed = self.centre + offset / self.scale();
        self.set_zoom_steps(self.zoom_steps.saturating_add(zoom_steps(factor)));
        self.set_centre(fixed - offset / self.scale());
    }

    /// Returns the zoom at which `area` fits, clear of the controls at the window's edges.
    pub fn zoom_to_fit(&self, area: WorldRect) -> f64 {
        let window = self.size.to_f64() / self.display_scale;
        let room = (window - euclid::Size2D::splat(2.0 * HEADROOM)).max(window / 2.0);
        (room.width / area.width()).min(room.height / area.height())
    }

    /// Shows all of `area`, as large as the window allows.
    pub fn fill_with(&mut self, area: WorldRect) {
        let window = self.size.to_f64() / self.display_scale;
        self.look_at(area.center(), (window.width / area.width()).min(window.height / area.height()));
    }

    fn scale(&self) -> f64 {
        self.zoom() * self.display_scale
    }

    fn set_zoom_steps(&mut self, steps: i64) {
        self.zoom_steps = steps.clamp(zoom_steps(MIN_ZOOM), zoom_steps(MAX_ZOOM));
    }

    fn set_centre(&mut self, centre: WorldPoint) {
        if centre.is_finite() {
            self.centre = centre.clamp(WorldPoint::splat(-WORLD_LIMIT), WorldPoint::splat(WORLD_LIMIT));
        }
    }
}

fn zoom_steps(factor: f64) -> i64 {
    (factor.log2() * ZOOM_STEPS).round() as i64
}
