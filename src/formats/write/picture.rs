//! A picture in a form that any reader of an SVG or an Excalidraw drawing shows alike.

use anyhow::Result;
use euclid::default::{Size2D, Transform2D};

use super::svg::png_of;
use crate::document::Attachment;
use crate::formats::IoContext;
use crate::formats::photo::Jpeg;
use crate::formats::visible::self_contained_svg;
use crate::render::Decoded;

pub(super) struct PlainPicture {
    /// This is the part of its media type after "image/".
    pub kind: &'static str,
    pub bytes: Vec<u8>,
    pub size: Size2D<f32>,
    /// A JPEG has this size as it is stored, and is turned upright by this.
    pub stored: Option<(Size2D<f32>, Transform2D<f64>)>,
}

impl PlainPicture {
    /// Readers differ over CMYK and the newer formats, so only the plainest JPEGs go in as they are. Unless it
    /// `may_be_turned`, that is only one which is stored upright.
    pub fn of(file: &Attachment, may_be_turned: bool, io: IoContext<'_>) -> Result<Self> {
        let bytes = file.bytes()?;
        if let Some(jpeg) =
            Jpeg::plain(&bytes).filter(|jpeg| may_be_turned || jpeg.upright == Default::default())
        {
            let stored = Some((jpeg.stored_size, jpeg.upright.cast()));
            return Ok(Self { kind: "jpeg", bytes: jpeg.bytes, size: jpeg.upright_size, stored });
        }
        let picture = io.assets.pictures.decoded(file).map_err(anyhow::Error::msg)?;
        let (kind, bytes) = match &*picture {
            Decoded::Vector(_) => ("svg+xml", self_contained_svg(&bytes)?),
            Decoded::Raster(image) => ("png", png_of(image)?),
        };
        Ok(Self { kind, bytes, size: picture.size(), stored: None })
    }
}
