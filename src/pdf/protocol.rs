//! What travels over a worker's standard input and output.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Assembly;
use crate::document::{Annotation, AnnotationId, Formula, PageContent, PageText, PdfPage, Target};
use crate::geometry::{Screen, ScreenRect};
use crate::typeset::LatexError;

#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
pub enum PdfError {
    #[error("it needs a password")]
    Password,
    #[error("it is not a PDF, or is cut off or damaged; try another copy")]
    Damaged,
    #[error("it is protected in a way that cannot be opened here; print it to a new PDF first")]
    Protected,
    #[error("it has {0} pages, and the limit is 20,000; split it first")]
    TooManyPages(usize),
    #[error("the page is damaged")]
    DamagedPage,
    #[error("reading it crashed the PDF worker, or took too much memory")]
    Crashed,
    #[error("reading it took too long")]
    TimedOut,
    #[error("{0}")]
    Unavailable(String),
}

/// A part of a page's picture, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// This is the size of the whole page.
    pub page: [i32; 2],
    pub corner: [i32; 2],
    pub size: [i32; 2],
    /// If it is set, the picture is left see-through instead of being put on white paper.
    pub is_clear: bool,
    /// PDFium blurs text sideways. If this is set, it draws two columns for each one, which is as sharp as Skia.
    pub is_oversampled: bool,
}

impl Region {
    /// A picture of a whole page has at most this many bytes.
    const MOST_WHOLE_BYTES: usize = 20 << 20;

    pub fn whole(page: [i32; 2]) -> Self {
        Self { page, corner: [0, 0], size: page, is_clear: false, is_oversampled: false }
    }

    /// `whole` is the size of the whole page, and `part` lies on it.
    pub fn part(whole: euclid::Size2D<f64, Screen>, part: ScreenRect) -> Self {
        let (corner, size) = (part.min.to_i32().to_array(), part.size().to_i32().to_array());
        Self { corner, size, ..Self::whole(whole.to_i32().to_array()) }
    }

    /// Returns whether it is worth cutting this from a picture of the whole page.
    pub(crate) fn can_be_cut(&self) -> bool {
        let is_inside =
            |axis: usize| self.corner[axis] >= 0 && self.corner[axis] + self.size[axis] <= self.page[axis];
        (0..2).all(is_inside) && !self.is_clear && Self::whole(self.page).bytes() <= Self::MOST_WHOLE_BYTES
    }

    pub(crate) fn cut_from(&self, whole: &[u8]) -> Vec<u8> {
        let [[left, top], [width, height]] =
            [self.corner, self.size].map(|pair| pair.map(|each| each as usize));
        let rows = whole.chunks(4 * self.page[0] as usize).skip(top).take(height);
        Vec::from_iter(rows.map(|row| &row[4 * left..4 * (left + width)])).concat()
    }

    pub(crate) fn bytes(&self) -> usize {
        4 * self.size[0] as usize * self.size[1] as usize
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TableOfContents {
    pub outline: Vec<Heading>,
    /// These are what the pages call themselves, such as "iv". One is empty where the PDF does not say.
    pub labels: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub depth: u8,
    pub title: String,
    pub target: Option<Target>,
}

/// A page of the job's file, as the board shows it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PageSpec {
    pub index: u32,
    pub removed_annotations: std::sync::Arc<[AnnotationId]>,
}

impl From<&PdfPage> for PageSpec {
    fn from(page: &PdfPage) -> Self {
        Self { index: page.index, removed_annotations: page.removed_annotations.clone() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    PageSizes,
    TableOfContents,
    Render(PageSpec, Region),
    Extract(PageSpec),
    Texts(Vec<PageSpec>),
    /// Only highlights and what has a comment are read.
    Annotations(Vec<PageSpec>),
    Assemble(Assembly),
    /// The pages to keep are in rising order.
    Prune(Vec<PageSpec>),
    /// This one job needs no file.
    Typeset(String),
}

impl Task {
    /// Returns how many pages a task writes, if it writes a PDF.
    pub fn pages_written(&self) -> Option<usize> {
        match self {
            Self::Assemble(assembly) => Some(assembly.pages.len()),
            Self::Prune(pages) => Some(pages.len()),
            Self::PageSizes
            | Self::TableOfContents
            | Self::Render(..)
            | Self::Extract(_)
            | Self::Texts(_)
            | Self::Annotations(_)
            | Self::Typeset(_) => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct RequestFile {
    pub id: i64,
    pub name: String,
    pub length: u64,
    pub password: Option<String>,
    /// The worker may do short reads of this by itself, since asking for each would take ten times as long.
    pub local: Option<crate::document::LocalFile>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PdfRequest {
    /// There is one file, except when a PDF is assembled.
    pub files: Vec<RequestFile>,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToWorker {
    PdfRequest(PdfRequest),
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum FromWorker {
    /// This names one of the job's files, a start and a length, and gets no more than the piece at that start
    /// holds.
    NeedBytes(i64, u64, u64),
    Output(#[serde(with = "serde_bytes")] Vec<u8>),
    Done(Result<Answer, PdfError>),
    /// This many bytes of [`Answer::Pixels`] follow as they are, which spares copying them three times.
    Pixels(u32),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    /// The sizes are in points. A page whose size cannot be read has none.
    PageSizes(Vec<Option<[f32; 2]>>),
    Pixels(#[serde(with = "serde_bytes")] Vec<u8>),
    Content(PageContent),
    TableOfContents(TableOfContents),
    /// A damaged page has none.
    Texts(Vec<Option<PageText>>),
    Annotations(Vec<Option<Vec<Annotation>>>),
    Formula(Result<Formula, LatexError>),
    /// It says what could not be kept.
    Assembled(Vec<String>),
    Pruned {
        was_signed: bool,
    },
}

pub(super) fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut framed = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(framed.len() - 4).map_err(io::Error::other)?;
    framed[..4].copy_from_slice(&length.to_le_bytes());
    pipe.write_all(&framed)?;
    pipe.flush()
}

pub(super) fn send_answer(pipe: &mut impl Write, answer: Result<Answer, PdfError>) -> io::Result<()> {
    let Ok(Answer::Pixels(pixels)) = answer else { return send(pipe, &FromWorker::Done(answer)) };
    send(pipe, &FromWorker::Pixels(pixels.len() as u32))?;
    pipe.write_all(&pixels).and_then(|()| pipe.flush())
}

/// It never returns [`FromWorker::Pixels`].
pub(super) fn receive_from_worker(pipe: &mut impl Read) -> io::Result<FromWorker> {
    let message = receive(pipe)?;
    let FromWorker::Pixels(length) = message else { return Ok(message) };
    let mut pixels = Vec::with_capacity(length as usize);
    pipe.take(length.into()).read_to_end(&mut pixels)?;
    Ok(FromWorker::Done(Ok(Answer::Pixels(pixels))))
}

pub(super) fn receive<Message: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<Message> {
    let mut length = [0; 4];
    pipe.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
    pipe.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

impl TableOfContents {
    pub fn label(&self, page: u32) -> Option<&str> {
        self.labels.get(page as usize).map(String::as_str).filter(|label| !label.is_empty())
    }
}
