//! The large sizes of a large picture, in a temporary file. Drawing reads only the tiles that show.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use euclid::default::Box2D;
use parking_lot::Mutex;
use skia_safe::{Canvas, FilterMode, Paint, SamplingOptions};

use crate::geometry::PixelSize;
use crate::render::decode::bands::{decode_bands, halved_size};
use crate::render::decode::raster::Header;
use crate::render::{Pixmap, matrix};

/// The tiles of a column lie one after another in the file, so any of its rows take one read.
const TILE_WIDTH: u32 = 256;

pub(crate) struct Pyramid {
    /// It has no name, so it goes when it is closed, even by a crash.
    file: Mutex<File>,
    pub header: Header,
    /// Each level starts at this byte, and the last entry is where they end.
    starts: Vec<u64>,
}

impl Pyramid {
    /// It gets the full size, and `levels - 1` halvings of that.
    pub fn build(bytes: &[u8], header: Header, levels: u32) -> Result<Self> {
        let mut starts = vec![0];
        for level in 0..levels {
            starts.push(starts[level as usize] + 4 * halved_size(header.size, level).to_u64().area());
        }
        // The folder for temporary files is often in memory.
        let cache = directories::BaseDirs::new().map(|folders| folders.cache_dir().to_owned());
        let file =
            cache.and_then(|folder| tempfile::tempfile_in(folder).ok()).map_or_else(tempfile::tempfile, Ok);
        let (pyramid, mut top) = (Self { file: file?.into(), header, starts }, 0);
        decode_bands(bytes, &pyramid.header, 0, |mut band, _| {
            let rows = band.size().height;
            for level in 0..levels {
                band = if level == 0 { band } else { band.halved() };
                pyramid
                    .write(level, top >> level, &band)
                    .context("there is no room on the disk to enlarge it")?;
            }
            top += rows;
            Ok(())
        })?;
        Ok(pyramid)
    }

    pub fn bytes(&self) -> u64 {
        self.starts.last().copied().unwrap_or(0)
    }

    /// Returns where a row starts in the column of tiles that begins at `left`, and that column's width.
    fn locate(&self, level: u32, left: u32, row: u32) -> (SeekFrom, usize) {
        let size = halved_size(self.header.size, level);
        let width = TILE_WIDTH.min(size.width - left);
        let pixel = u64::from(left) * u64::from(size.height) + u64::from(row) * u64::from(width);
        (SeekFrom::Start(self.starts[level as usize] + 4 * pixel), width as usize)
    }

    fn write(&self, level: u32, top: u32, band: &Pixmap) -> std::io::Result<()> {
        let mut file = self.file.lock();
        (0..band.size().width).step_by(TILE_WIDTH as usize).try_for_each(|left| {
            let (start, width) = self.locate(level, left, top);
            let rows = band.pixels().chunks(band.size().width as usize);
            let tile = Vec::from_iter(rows.map(|row| &row[left as usize..][..width])).concat();
            file.seek(start).and_then(|_| file.write_all(bytemuck::cast_slice(&tile)))
        })
    }

    fn read(&self, level: u32, part: Box2D<u32>) -> std::io::Result<Pixmap> {
        let mut pixmap = Pixmap::filled(part.size().cast_unit(), 0);
        for left in (part.min.x - part.min.x % TILE_WIDTH..part.max.x).step_by(TILE_WIDTH as usize) {
            let (start, width) = self.locate(level, left, part.min.y);
            let (mut tile, mut file) = (vec![0u32; width * part.height() as usize], self.file.lock());
            file.seek(start).and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut tile)))?;
            drop(file);
            let columns = left.max(part.min.x)..part.max.x.min(left + width as u32);
            let [from, to] = [left, part.min.x].map(|first| (columns.start - first) as usize);
            for (row, stored) in pixmap.pixels_mut().chunks_mut(part.width() as usize).zip(tile.chunks(width))
            {
                row[to..][..columns.len()].copy_from_slice(&stored[from..][..columns.len()]);
            }
        }
        Ok(pixmap)
    }

    /// Draws it from (0, 0) to its upright size.
    pub fn draw(&self, canvas: &Canvas, level: u32, paint: &Paint) -> std::io::Result<()> {
        let size: PixelSize = halved_size(self.header.size, level);
        let [across, down] =
            self.header.size.to_f64().to_vector().component_div(size.to_f64().to_vector()).to_array();
        canvas.concat(&matrix(self.header.upright(self.header.size).pre_scale(across, down)));
        let Some(clip) = canvas.local_clip_bounds() else { return Ok(()) };
        // Smooth scaling reads beyond each edge.
        let wanted =
            Box2D::new((clip.left, clip.top).into(), (clip.right, clip.bottom).into()).inflate(2.0, 2.0);
        let Some(part) = wanted.round_out().intersection(&Box2D::from_size(size.to_f32().to_untyped()))
        else {
            return Ok(());
        };
        let (image, sampling) =
            (self.read(level, part.to_u32())?.to_image(), SamplingOptions::from(FilterMode::Linear));
        canvas.draw_image_with_sampling_options(image, part.min.to_tuple(), sampling, Some(paint));
        Ok(())
    }
}
