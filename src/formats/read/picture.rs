//! Importing a picture. The board keeps its pixels as they were compressed.

use anyhow::{Context, Result, ensure};

use super::drawing::Drawing;
use super::{Import, excalidraw};
use crate::document::Attachment;
use crate::formats::{IoContext, photo};
use crate::geometry::{Placement, WorldRect};

pub(super) fn import(import: &mut Import, name: String, bytes: Vec<u8>, io: IoContext<'_>) -> Result<()> {
    ensure!(!photo::is_cut_off(&bytes), "the picture is cut off before its end; download or copy it again");
    let mut drawing = Drawing::default();
    if let Some(scene) = excalidraw::scene_in_picture(&bytes) {
        match scene.and_then(|scene| excalidraw::read(&scene, &mut import.ids, io)) {
            Ok(drawing) => return import.add_drawing(drawing, true),
            Err(error) => drawing
                .warnings
                .push(format!("it comes in as a picture, without its Excalidraw drawing: {error:#}")),
        }
    }
    if tiff::decoder::Decoder::new(std::io::Cursor::new(&bytes)).is_ok_and(|tiff| tiff.more_images()) {
        drawing
            .warnings
            .push("only the first page of the TIFF is shown; convert it to a PDF to get them all".into());
    }
    if is_animated(&bytes) {
        drawing.warnings.push("only the first frame of the animation is shown".into());
    }
    let file = Attachment::in_memory(name, bytes);
    let size = Drawing::default().inspect(&file, io).map_err(anyhow::Error::msg)?.size.to_f64().cast_unit();
    let scale = import.drop_target.map_or(1.0, |drop_target| {
        drop_target.pixel.min(drop_target.room.width / size.width).min(drop_target.room.height / size.height)
    });
    let place = Placement::upright(WorldRect::from_size(size * scale));
    let picture = drawing.picture(import.ids.allocate(), place, Some(file), io);
    drawing.object(picture.context("the picture cannot be read")?)?;
    import.add_drawing(drawing, true)
}

fn is_animated(bytes: &[u8]) -> bool {
    use image::AnimationDecoder;
    use image::codecs::{gif::GifDecoder, webp::WebPDecoder};
    let input = || std::io::Cursor::new(bytes);
    let is_small = |gif: &GifDecoder<_>| image::ImageDecoder::total_bytes(gif) < 64 << 20;
    GifDecoder::new(input()).ok().filter(is_small).is_some_and(|gif| gif.into_frames().nth(1).is_some())
        || WebPDecoder::new(input()).is_ok_and(|webp| webp.has_animation())
}
