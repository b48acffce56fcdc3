//! Boards, sessions and pictures for the tests.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use quadrille::document::{DocumentLayer, Item, Object, Sample, StrokeStyle, Strokes, pack};
use quadrille::editor::{AppCommand, Button, Command, Input, Modifiers, Typed};
use quadrille::formats::{Export, IoContext, Source};
use quadrille::geometry::{Camera, Color, PixelSize, View, WorldPoint};
use quadrille::render::{Pixmap, TILE, paint_view};
use quadrille::session::{Host, Job, Session};
use quadrille::store::{BoardFile, Drafts};
use tempfile::TempDir;

pub use crate::sessions::assets;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_quadrille");
pub const SAMPLE_PDF: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sample.pdf");
pub const SCREEN: PixelSize = PixelSize::new(800, 600);

/// The same cases at every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// Polls until `check` passes. The limit only keeps a failure from hanging the suite.
#[track_caller]
pub fn wait_for(what: &str, mut check: impl FnMut() -> bool) {
    let started = Instant::now();
    while !check() {
        assert!(started.elapsed() < Duration::from_secs(90), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Packed items in memory, for strokes given as a width, a colour and points.
pub fn ink(
    layer: &DocumentLayer,
    strokes: impl IntoIterator<Item = (f32, Color, Vec<(f64, f64)>)>,
) -> Vec<Item> {
    let mut all = Strokes::default();
    for (width, color, points) in strokes {
        let samples: Vec<_> =
            points.into_iter().map(|at| Sample { position: at.into(), pressure: 1.0 }).collect();
        all.push(layer.next_z_key(), StrokeStyle::pen(width, color), &samples).unwrap();
    }
    pack(all.iter(), Default::default()).into_iter().map(|chunk| Item::of_chunk(chunk.into())).collect()
}

/// Every stroke's samples, from the bottom of the stack to the top.
pub fn samples_of(layer: &DocumentLayer) -> Vec<Vec<Sample>> {
    let mut all = Vec::new();
    for (chunk, range) in layer.items().filter_map(|(_, item)| item.strokes()) {
        let strokes = chunk.strokes().unwrap();
        all.extend(
            range
                .map(|index| strokes.get(index))
                .map(|stroke| (stroke.head.z_key, stroke.samples().collect())),
        );
    }
    all.sort_by_key(|stroke| stroke.0);
    all.into_iter().map(|stroke| stroke.1).collect()
}

pub fn to_jsonl(layer: &DocumentLayer) -> String {
    let (folder, io) = (
        Folder::new(),
        IoContext { assets: &assets(), ask: &|_, _| panic!("no password is needed"), progress: &() },
    );
    Export::of(layer.snapshot(), Default::default()).write(&folder.path("all.jsonl"), io).unwrap();
    String::from_utf8(folder.read("all.jsonl")).unwrap()
}

/// Red, green and blue.
pub fn color_at(picture: &Pixmap, (x, y): (f64, f64)) -> [u8; 3] {
    let [_, color @ ..] =
        picture.pixels()[y as usize * picture.size().width as usize + x as usize].to_be_bytes();
    color
}

/// A PNG of one colour.
pub fn plain_png(width: u32, height: u32, [red, green, blue]: [u8; 3]) -> Vec<u8> {
    quadrille::formats::encode_png(width, height, &[red, green, blue, 255].repeat((width * height) as usize))
        .unwrap()
}

pub fn direct(layer: &DocumentLayer, view: &View) -> Pixmap {
    let (pixmap, problems) = paint_view(layer, view, &Default::default(), &assets());
    assert!(problems.is_empty());
    pixmap
}

/// The view's pixels, from tiles that are all painted anew. Skia places a curve up to a quarter of a
/// pixel differently once a tile's edge has cut it, so [`direct`] is no exact model for shapes.
pub fn in_fresh_tiles(layer: &DocumentLayer, view: &View) -> Vec<u32> {
    let (side, mut tiles) = (i64::from(TILE), std::collections::HashMap::new());
    let mut pixel_at = |x: i64, y: i64| {
        let origin = (x - x.rem_euclid(side), y - y.rem_euclid(side));
        let paint = || direct(layer, &View { origin: origin.into(), size: PixelSize::splat(TILE), ..*view });
        tiles.entry(origin).or_insert_with(paint).pixels()[((y - origin.1) * side + x - origin.0) as usize]
    };
    let area = view.pixels();
    area.y_range().flat_map(|y| area.x_range().map(move |x| (x, y))).map(|(x, y)| pixel_at(x, y)).collect()
}

/// How far each channel is from white.
pub fn darkness(pixel: u32) -> [f64; 3] {
    [16, 8, 0].map(|shift| f64::from(!pixel >> shift & 0xff) / 255.0)
}

/// The area covered, in pixels, taking the darkest channel of each.
pub fn ink_in(pixels: &[u32]) -> f64 {
    pixels.iter().map(|&pixel| darkness(pixel).into_iter().fold(0.0, f64::max)).sum()
}

/// Whether no block of 4 x 4 differs by a pixel's worth of ink. Single pixels may, since Skia
/// anti-aliases a path a little differently once the surface has cut it.
pub fn look_the_same(a: &[u32], b: &[u32], width: u32) -> bool {
    assert_eq!(a.len(), b.len());
    let mut blocks = std::collections::HashMap::<_, [f64; 3]>::new();
    for (at, (&a, &b)) in (0..).zip(a.iter().zip(b)).filter(|(_, (a, b))| a != b) {
        let block = blocks.entry((at % width / 4, at / width / 4)).or_default();
        (0..3).for_each(|channel| block[channel] += darkness(a)[channel] - darkness(b)[channel]);
    }
    blocks.values().flatten().all(|difference| difference.abs() < 1.0)
}

/// Returns what a window should show of a board at `CX,CY,ZOOM`. An export draws pages from their items, while a
/// window keeps PDFium's tiles until they need painting again, so each pixel may come from either.
#[cfg(target_os = "linux")]
pub fn as_exported(
    folder: &Folder,
    board: &Path,
    view: &str,
    size: PixelSize,
) -> impl Fn(&[u32]) -> Vec<u32> + use<> {
    let dimensions = format!("{}x{}", size.width, size.height);
    folder.run(&["export", board.to_str().unwrap(), "view.png", "--view", view, "--size", &dimensions]);
    let by_items = read_png(&folder.path("view.png")).1;
    let (numbers, mut camera) =
        (Vec::from_iter(view.split(',').map(|it| it.parse().unwrap())), Camera::new(size, 1.0));
    camera.look_at((numbers[0], numbers[1]).into(), numbers[2]);
    let by_pdfium = direct(&BoardFile::read(board).unwrap().load().unwrap(), &camera.view());
    move |shown| {
        let nearer = |(shown, (&a, &b)): (&u32, (&u32, &u32))| {
            let distance = |pixel: &u32| {
                (0..4)
                    .map(|at| u32::from(pixel.to_le_bytes()[at].abs_diff(shown.to_le_bytes()[at])))
                    .sum::<u32>()
            };
            std::cmp::min_by_key(a, b, distance)
        };
        shown.iter().zip(by_items.iter().zip(by_pdfium.pixels())).map(nearer).collect()
    }
}

/// Of the channels, in levels out of 255.
#[cfg(target_os = "linux")]
pub fn mean_difference(a: &[u32], b: &[u32]) -> f64 {
    let [a, b] = [a, b].map(bytemuck::cast_slice::<u32, u8>);
    a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (0.75 * a.len() as f64)
}

pub fn read_png(path: &Path) -> (PixelSize, Vec<u32>) {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    let pixels =
        bytes.as_chunks().0.iter().map(|&[red, green, blue]| u32::from_be_bytes([255, red, green, blue]));
    (PixelSize::new(info.width, info.height), pixels.collect())
}

/// A folder to run the real program in, which is also its home.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The same as the program's, on Linux.
    pub fn drafts(&self) -> Drafts {
        Drafts::within(&self.path(".local/share/quadrille"))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> std::process::Command {
        self.command_under(&[], arguments)
    }

    /// Started by the program and arguments in `wrapper`, if there are any.
    pub fn command_under(&self, wrapper: &[&str], arguments: &[&str]) -> std::process::Command {
        let words = [wrapper, &[PROGRAM], arguments].concat();
        let mut command = std::process::Command::new(words[0]);
        command
            .args(&words[1..])
            .current_dir(self.0.path())
            .env("HOME", self.0.path())
            .stdin(std::process::Stdio::null());
        for name in [
            "XDG_DATA_HOME",
            "XDG_CONFIG_HOME",
            "XDG_STATE_HOME",
            "DISPLAY",
            "WAYLAND_DISPLAY",
            "QUADRILLE_PDF_PASSWORD",
            "QUADRILLE_MODELS_DIR",
        ] {
            command.env_remove(name);
        }
        command
    }

    /// Standard output, of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// Checks that a command fails with one line that holds all of `words`.
    #[track_caller]
    pub fn refuses(&self, arguments: &[&str], words: &[&str]) {
        refusal(self.command(arguments), words);
    }

    /// `board.quad`, made from `sources`.
    pub fn board(&self, sources: &[Source]) -> BoardFile {
        let file = BoardFile::create(&self.path("board.quad")).unwrap();
        sources.iter().for_each(|source| crate::sessions::import(&file, source.clone()).unwrap());
        file
    }
}

/// All of a window but the window.
pub struct Rig {
    pub session: Session,
    /// The time that the editor is told. It passes only by `wait`, so a slow machine changes nothing.
    now: Instant,
}

impl Rig {
    /// The board must be in a [`Folder`].
    pub fn open(file: BoardFile) -> Self {
        let path = file.path();
        let home = path.ancestors().find(|folder| folder.parent() == Some(&std::env::temp_dir())).unwrap();
        Self::with_host(file, crate::sessions::host(&home.join("board.quad"), || ()))
    }

    pub fn with_host(file: BoardFile, host: Host) -> Self {
        let view = Some((WorldPoint::zero(), 1.0));
        let mut session = Session::open(file, host, Camera::new(SCREEN, 1.0), view).unwrap();
        // Other tests keep every core busy.
        session.recognition.waits_for_idle_cores = false;
        Self { session, now: Instant::now() }
    }

    pub fn layer(&self) -> &DocumentLayer {
        self.session.editor.board.layer()
    }

    pub fn view(&self) -> View {
        self.session.editor.camera().view()
    }

    /// Makes the pen and the shapes' outlines this many logical pixels wide at the present zoom.
    pub fn line_width(&mut self, pixels: f32) -> &mut Self {
        let editor = &mut self.session.editor;
        let width = pixels * editor.camera().pixel().clamp(0.25, 4.0) as f32;
        (editor.tool_settings.pen.width, editor.tool_settings.shape.width) = (width, width);
        self
    }

    pub fn look_at(&mut self, centre: (f64, f64), zoom: f64) -> &mut Self {
        self.session.editor.camera_mut().look_at(centre.into(), zoom);
        self
    }

    pub fn input(&mut self, input: Input) -> &mut Self {
        self.session.editor.tick(self.now);
        self.session.editor.handle(input);
        self.session.update(self.now);
        self
    }

    pub fn wait(&mut self, milliseconds: u64) -> &mut Self {
        self.now += Duration::from_millis(milliseconds);
        self.session.update(self.now);
        self
    }

    pub fn command(&mut self, command: Command) -> &mut Self {
        self.input(Input::Command(command))
    }

    /// Keys as the settings spell them, with spaces between them.
    #[track_caller]
    pub fn keys(&mut self, chords: &str) -> &mut Self {
        for chord in chords.split(' ') {
            match self.session.editor.preferences.command(chord.parse().unwrap()).unwrap() {
                AppCommand::Editor(command) => _ = self.command(command),
                AppCommand::Paste => self.session.start(Job::Paste),
                clip @ (AppCommand::Copy | AppCommand::Cut) => self.session.copy(clip == AppCommand::Cut),
                other => panic!("{other:?} needs a window"),
            }
            self.finish();
        }
        self
    }

    /// Waits for the work that has been started, but not for the picture.
    pub fn finish(&mut self) -> &mut Self {
        wait_for("the work is done", || !self.wait(1).session.is_working());
        self
    }

    pub fn import(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.session.start(Job::Import(vec![Source::File(path.into())], Default::default()));
        self.finish()
    }

    pub fn type_text(&mut self, text: &str) -> &mut Self {
        self.input(Input::Type(Typed::Text(text.into())))
    }

    pub fn shift(&mut self, shift: bool) -> &mut Self {
        self.input(Input::Modifiers(Modifiers { shift, ..Default::default() }))
    }

    /// With the left button.
    pub fn stroke(&mut self, points: &[(f64, f64)]) -> &mut Self {
        self.drag(Button::Primary, points).finish()
    }

    pub fn double_click(&mut self, at: (f64, f64)) -> &mut Self {
        self.hold(Button::Primary, &[at]).input(Input::Release(Button::Primary)).stroke(&[at])
    }

    pub fn on_screen(&self, point: WorldPoint) -> (f64, f64) {
        self.view().to_screen(point).to_tuple()
    }

    /// From the bottom of the stack to the top.
    pub fn objects(&self) -> Vec<Arc<Object>> {
        let mut objects: Vec<_> =
            self.layer().items().filter_map(|(_, item)| item.object().cloned()).collect();
        objects.sort_by_key(|object| object.z_key);
        objects
    }

    pub fn selected(&self) -> u64 {
        self.session.editor.selection().info.count
    }

    /// All of the board, as JSON Lines.
    pub fn to_jsonl(&self) -> String {
        to_jsonl(self.layer())
    }

    /// Presses at the first point and moves through the rest.
    pub fn hold(&mut self, button: Button, points: &[(f64, f64)]) -> &mut Self {
        self.input(Input::Press { at: points[0].into(), button, pressure: None });
        points[1..].iter().fold(self, |rig, &at| rig.input(Input::Move { at: at.into(), pressure: None }))
    }

    pub fn drag(&mut self, button: Button, points: &[(f64, f64)]) -> &mut Self {
        self.hold(button, points).input(Input::Release(button)).wait(500)
    }

    /// The picture once everything has come to rest.
    pub fn settle(&mut self) -> Pixmap {
        wait_for("the session comes to rest", || self.wait(10).session.is_idle());
        self.session.frame(0).to_pixmap()
    }
}

/// What goes before a command for it to heed permissions, which root does only once it gives up the right not to.
#[cfg(target_os = "linux")]
pub fn as_a_user() -> Vec<&'static str> {
    let words = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"];
    words.into_iter().filter(|_| rustix::process::geteuid().is_root()).collect()
}

#[track_caller]
pub fn refusal(mut command: std::process::Command, words: &[&str]) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{command:?}: {message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}
