//! The commands and their options.

use crate::share::RelayUrl;
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, Parser, Subcommand};

use crate::document::{MAX_ITEMS, TOO_MANY_ITEMS};
use crate::editor::PresenterChoice;
use crate::formats::Arrangement;
use crate::geometry::{MAX_ZOOM, MIN_ZOOM, PixelSize, WorldPoint, is_on_board};

/// A whiteboard: real PDFs and handwriting on an endless canvas.
#[derive(Parser)]
#[command(name = "quadrille", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    /// A .quad board to open, or files to import into a draft. With none, the last board returns
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub window: WindowOptions,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args)]
pub struct WindowOptions {
    /// The window's size, in logical pixels
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<PixelSize>,
    /// The point at the window's centre, and the zoom (1 is 100%)
    #[arg(long, value_name = "CX,CY,ZOOM", value_parser = view, allow_hyphen_values = true)]
    pub view: Option<ViewOption>,
    /// What puts frames on the screen [default: the GPU, if there is a real one]
    #[arg(long)]
    pub presenter: Option<PresenterChoice>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add PDFs, notes, pictures or other boards to a board, all or none, creating it if needed
    Import {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        arrangement: Arrangement,
    },
    /// Write the board, a page or a view as .pdf, .png, .svg or .excalidraw, its notes as .md, or the board as .jsonl
    Export(ExportOptions),
    /// List a board's highlights, comments and typed notes, in reading order
    Notes {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        /// Answer in JSON, one note a line
        #[arg(long)]
        json: bool,
    },
    /// Find words in boards: in PDFs, comments and typed text, and in what has been recognised
    Search {
        /// Boards, or folders of them
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// Case, accents and hyphens are ignored
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Search only your own handwriting, texts, comments, formulas and highlights
        #[arg(long)]
        notes: bool,
        /// Answer in JSON, one hit a line
        #[arg(long)]
        json: bool,
    },
    /// Read a board's handwriting, scanned pages and pictures now, so that search finds their words
    #[command(alias = "recognize")]
    Recognise {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        /// Delete all recognised text from the board instead
        #[arg(long)]
        forget: bool,
    },
    /// Replace a PDF with its revised version, so that ink follows its page
    Replace {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        #[arg(value_name = "REVISED.pdf")]
        pdf: PathBuf,
        /// Any page of the PDF to replace
        #[arg(long, value_name = "N", value_parser = page_number, default_value = "1")]
        page: u32,
    },
    /// Bring in the changes of other copies of a board. The copies stay as they are
    Merge {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        #[arg(value_name = "COPY.quad", required = true)]
        copies: Vec<PathBuf>,
    },
    /// Share a board without a window, until stopped. The first line has its invitations
    Serve {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        /// Where to listen for guests, by UDP [default: every IPv4 address, on the same port as last time]
        #[arg(long, value_name = "IP:PORT")]
        listen: Option<SocketAddr>,
        /// The address that guests use, if it is not the machine's own. May be repeated
        #[arg(long, value_name = "IP:PORT")]
        address: Vec<SocketAddr>,
        /// Also accept guests through this iroh relay. It sees who connects and how much they send, but not the board
        #[arg(long, value_name = "URL")]
        relay: Option<RelayUrl>,
        /// Revoke the board's invitations, and make new ones
        #[arg(long)]
        new_invitations: bool,
        /// Print the invitations as JSON
        #[arg(long)]
        json: bool,
    },
    /// Open a shared board in a window
    Join {
        invitation: String,
        #[command(flatten)]
        window: WindowOptions,
    },
    /// Exchange changes with a shared board once, creating the copy if needed
    Sync {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        invitation: String,
        /// Use the invitation's relay. It sees who connects and how much they send, but not the board
        #[arg(long)]
        allow_relay: bool,
    },
    /// Read all of a board, and say what is damaged. The file is never changed
    Check {
        #[arg(value_name = "BOARD.quad", required_unless_present = "repair")]
        board: Option<PathBuf>,
        /// Write what survives to a new file [default: BOARD.repaired.quad]
        #[arg(long, value_name = "NEW.quad")]
        repair: Option<Option<PathBuf>>,
    },
    /// Say what a board holds
    Info {
        #[arg(value_name = "BOARD.quad")]
        board: PathBuf,
        /// Say instead what is extracted from this page, and what draws it
        #[arg(long, value_name = "N", value_parser = page_number)]
        page: Option<u32>,
        /// Answer in JSON
        #[arg(long)]
        json: bool,
    },
    /// Open a board of generated handwriting
    Demo {
        /// How many strokes it has
        #[arg(long, value_name = "N", default_value_t = 1_000_000)]
        strokes: u64,
        #[command(flatten)]
        window: WindowOptions,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder, for packaging
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    #[command(name = crate::pdf::WORKER_COMMAND, hide = true)]
    PdfWorker,
}

#[derive(Args)]
pub struct ExportOptions {
    #[arg(value_name = "BOARD.quad")]
    pub board: PathBuf,
    /// Its extension chooses the format
    pub out: PathBuf,
    /// Only this page, with its ink. Pages count from 1, in the order imported
    #[arg(long, value_name = "N", value_parser = page_number, conflicts_with = "view")]
    pub page: Option<u32>,
    /// The resolution in DPI [default: 96, one pixel a unit]
    #[arg(long, value_name = "D", value_parser = positive, conflicts_with = "view")]
    pub dpi: Option<f64>,
    /// What a window shows with this centre and zoom
    #[arg(long, value_name = "CX,CY,ZOOM", value_parser = view, allow_hyphen_values = true)]
    pub view: Option<ViewOption>,
    /// Only this frame, by its title or its number among the slides
    #[arg(long, value_name = "TITLE", conflicts_with_all = ["view", "page", "document", "paper", "a4", "fit"])]
    pub frame: Option<String>,
    /// In a PNG or an SVG, leave out the paper
    #[arg(long)]
    pub transparent: bool,
    /// Only the document that has this page
    #[arg(long, value_name = "N", value_parser = page_number, conflicts_with_all = ["view", "page"])]
    pub document: Option<u32>,
    /// In a PDF, put the notes that are on no page on sheets of this size
    #[arg(long, value_name = "SIZE", ignore_case = true, conflicts_with = "view")]
    pub paper: Option<crate::document::PaperSize>,
    /// The same as --paper a4
    #[arg(long, conflicts_with_all = ["view", "page", "paper"])]
    pub a4: bool,
    /// In a PDF, draw the marks into the pages instead of adding annotations
    #[arg(long)]
    pub flatten: bool,
    /// Flatten, and scale each page to the paper together with its margin notes
    #[arg(long, conflicts_with = "view")]
    pub fit: bool,
    /// In a PDF, leave out the notes that are beside the pages
    #[arg(long, conflicts_with_all = ["view", "frame"])]
    pub only_pages: bool,
    /// The size of that window [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = size, requires = "view")]
    pub size: Option<PixelSize>,
}

/// It is well formed, but not yet checked against the limits, since passing one is not wrong usage.
#[derive(Clone, Copy)]
pub struct ViewOption(WorldPoint, f64);

impl ViewOption {
    pub fn within_limits(self) -> anyhow::Result<(WorldPoint, f64)> {
        let Self(centre, zoom) = self;
        ensure!(is_on_board(centre), "--view: the centre must be within a billion units of the origin");
        ensure!((MIN_ZOOM..=MAX_ZOOM).contains(&zoom), "--view: the zoom must be from 0.0001 to 1000");
        Ok((centre, zoom))
    }
}

pub fn stroke_count(strokes: u64) -> anyhow::Result<u32> {
    ensure!(strokes <= MAX_ITEMS, "--strokes: {TOO_MANY_ITEMS}");
    Ok(strokes as u32)
}

fn page_number(text: &str) -> Result<u32, &'static str> {
    text.trim().parse().ok().filter(|&number| number > 0).ok_or("expected a page number; pages count from 1")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    finite(text).filter(|&number| number > 0.0).ok_or("expected a number above zero")
}

fn finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn size(text: &str) -> Result<PixelSize, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.map(PixelSize::from).ok_or("expected a width and a height, such as 1920x1080")
}

fn view(text: &str) -> Result<ViewOption, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(finite).collect();
    match numbers.as_deref() {
        Some(&[x, y, zoom]) if zoom > 0.0 => Ok(ViewOption(WorldPoint::new(x, y), zoom)),
        _ => Err("expected the centre and a zoom above zero, such as 0,-250,1.5"),
    }
}
