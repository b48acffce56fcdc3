//! Finding one's way, presenting, the second window, and the settings.

use quadrille::document::Ruling;
use quadrille::editor::{
    AppCommand, Button, Command, CommandInfo, Destination, Input, Preferences, SETTINGS_TEMPLATE, Tool,
};
use quadrille::formats::Source;
use quadrille::geometry::{Camera, PixelSize};
use quadrille::store::BoardFile;

use crate::rig::{Folder, Rig, SAMPLE_PDF, SCREEN, color_at, ink_in, look_the_same, read_png, wait_for};

#[test]
fn bookmarks_and_paper_are_saved_and_jumps_can_be_retraced() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.stroke(&[(100.0, 100.0), (200.0, 150.0)])
        .look_at((5000.0, -300.0), 2.0)
        .keys("Ctrl+Shift+B")
        .command(Command::Paper(Ruling::Squared));
    let (marked, squared) = (rig.view(), rig.settle());
    rig.session.close().unwrap();
    folder.run(&["export", "board.quad", "view.png", "--view", "5000,-300,2", "--size", "800x600"]);
    assert!(
        ink_in(squared.pixels()) > 3000.0
            && look_the_same(squared.pixels(), &read_png(&folder.path("view.png")).1, 800)
    );

    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    let start = rig.view();
    rig.session.editor.go_to(Destination::Bookmark(0));
    let is_lost = |rig: &Rig| rig.session.editor.viewport().is_lost(&rig.session.editor.board);
    assert!(rig.view() == marked && is_lost(&rig) && rig.settle().pixels() == squared.pixels());
    assert!(!is_lost(rig.keys("Home")));
    assert!(rig.keys("Alt+Left Alt+Left").view() == start && rig.keys("Alt+Right").view() == marked);
    assert!((rig.keys("Ctrl+A Shift+2").view().scale - 6.3).abs() < 0.2);
}

#[test]
fn the_minimap_shows_the_whole_board_and_follows_edits() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 6000 }]));
    rig.session.shows_minimap = true;
    let ink =
        |rig: &mut Rig| (rig.settle(), ink_in(rig.session.minimap(0).unwrap().0.to_pixmap().pixels())).1;
    let before = ink(&mut rig);
    assert!(
        before > 100.0
            && rig.session.minimap(0).unwrap().1.area(0.0).contains_box(&rig.layer().bounds().unwrap())
    );
    assert!(
        ink(rig
            .look_at((0.0, 0.0), 0.2)
            .keys("6")
            .line_width(18.0)
            .stroke(&[(300.0, 300.0), (500.0, 300.0)]))
            > before + 20.0
    );
}

#[test]
fn presenting_steps_through_the_pages_without_drift_and_the_laser_fades() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    rig.session.editor.camera_mut().resize(PixelSize::new(803, 611), 1.25);
    let at_first = rig.keys("F5").input(Input::Space(true)).settle();
    let view = rig.view();
    let page = rig.view().rect_to_screen(rig.layer().pages().nth(1).unwrap().1.rect);
    assert!((page.width() - 803.0).abs().min((page.height() - 611.0).abs()) < 0.01);
    (0..200).for_each(|_| _ = rig.keys("Right Left"));
    let second = rig.settle();
    // PDFium drew the page at first, and its items may draw it now.
    let weights = [&at_first, &second].map(|picture| crate::rig::ink_in(picture.pixels()));
    assert!(rig.view() == view && (weights[0] / weights[1] - 1.0).abs() < 0.005);

    let trail = rig
        .drag(Button::Primary, &[(20.0, 20.0), (120.0, 20.0)])
        .input(Input::Leave)
        .session
        .frame(0)
        .to_pixmap();
    assert_eq!(color_at(&trail, (70.0, 20.0)), [0xff, 0x2d, 0x3d]);
    assert!(rig.wait(1500).settle().pixels() == second.pixels() && rig.layer().stroke_count() == 0);
    assert_eq!(rig.keys("Esc").session.editor.tool(), Tool::Pen);
}

#[test]
fn without_pages_presenting_steps_through_the_bookmarks() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let views =
        [(0.0, 1.0), (9000.0, 3.0)].map(|(x, zoom)| rig.look_at((x, 0.0), zoom).keys("Ctrl+Shift+B").view());
    assert_eq!(
        [rig.keys("F5 PageUp").view().origin, rig.keys("PageDown PageDown").view().origin],
        views.map(|view| view.origin)
    );
}

#[test]
fn a_second_window_has_its_own_view_and_an_audience_follows_without_handles() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let other_window = |rig: &mut Rig| {
        rig.settle();
        rig.session.frame(1 - rig.session.editor.active_window()).to_pixmap()
    };
    rig.session.add_window(Camera::new(SCREEN, 1.0), false);
    rig.session.editor.activate_window(1);
    rig.look_at((100.0, 0.0), 1.0).stroke(&[(300.0, 300.0), (320.0, 300.0)]);
    assert_eq!(color_at(&other_window(&mut rig), (410.0, 300.0)), [0x1d; 3]);

    rig.session.remove_window(0);
    rig.session.add_window(Camera::new(SCREEN * 2, 1.0), true);
    let plain = other_window(rig.look_at((50.0, 0.0), 1.0));
    assert!(
        color_at(&plain, (720.0, 600.0)) == [0x1d; 3]
            && other_window(rig.keys("Ctrl+A")).pixels() == plain.pixels()
    );
    rig.keys("K").input(Input::Move { at: (100.0, 100.0).into(), pressure: None });
    wait_for("the audience sees the laser", || {
        color_at(&other_window(&mut rig), (200.0, 200.0)) == [0xff, 0x2d, 0x3d]
    });
}

#[test]
fn an_audience_sees_only_the_slide_and_nothing_in_a_blackout() {
    let (_folder, mut rig) = crate::reading::reading(&crate::reading::SLIDES, &[]);
    let has = |rig: &mut Rig, window, color: u32| {
        rig.settle();
        rig.session.frame(window).to_pixmap().pixels().contains(&(0xff00_0000 | color))
    };
    // A red note runs from the first slide's edge into its margin, which a wide screen would show.
    crate::reading::drag_on(rig.keys("3"), 0, &[(404.0, 100.0), (450.0, 100.0)]);
    rig.session.editor.camera_mut().resize(PixelSize::new(1400, 600), 1.0);
    assert!(has(&mut rig, 0, 0xdc2626) && !has(rig.keys("F5"), 0, 0xdc2626));

    rig.session.add_window(Camera::new(PixelSize::new(1400, 600), 1.0), true);
    assert_eq!([0, 1].map(|window| has(&mut rig, window, 0xdc2626)), [true, false]);
    assert!(has(&mut rig, 1, 0xffffff) && !has(rig.keys("."), 1, 0xffffff) && has(&mut rig, 0, 0xffffff));
    assert!(has(rig.keys("."), 1, 0xffffff));
}

#[test]
fn the_settings_set_keys_the_wheel_the_barrel_and_the_presets() {
    let typed = "wheel = 'zoom'\r\n[barrel]\r\nlower = \"part-eraser\"\r\n[keys]\r\nEraser = ['x', 'ctrl + +']\r\nredo = \"P\"\r\n[presets]\r\n2 = { colour = '#F0F', width = 9 }";
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.session.editor.preferences = Preferences::parse(typed).unwrap().into();
    assert_eq!(
        color_at(&rig.keys("2").stroke(&[(100.0, 100.0), (300.0, 100.0)]).settle(), (200.0, 103.0)),
        [255, 0, 255]
    );
    assert_eq!(rig.drag(Button::Barrel(0), &[(200.0, 50.0), (200.0, 150.0)]).layer().stroke_count(), 2);
    assert_eq!(
        (rig.keys("Ctrl+Z P").layer().stroke_count(), rig.keys("Ctrl+plus").session.editor.tool()),
        (2, Tool::Eraser)
    );
    assert!(
        rig.session.editor.preferences.command("E".parse().unwrap()).is_none()
            && rig.input(Input::Wheel((0.0, 1.0).into())).view().scale > 1.09
    );
}

#[test]
fn a_mistake_in_the_settings_is_named_with_its_line() {
    for (text, words) in [
        ("\nwheel = \"spin\"", ["line 2", "zoom"]),
        ("[keys]\n\npen = \"Ctrl+Banana\"", ["line 3", "Banana"]),
        ("[keys]\npencil = \"p\"", ["line 2", "pencil"]),
        ("[keys]\npen = \"x\"\nundo = \"X\"", ["line 3", "both"]),
        ("[barrel]\nlower = hand", ["line 2", "quot"]),
        ("[presets]\n1 = { width = nan }", ["line 2", "width"]),
        ("# hello\nweel = 'pan'", ["line 2", "weel"]),
    ] {
        let message = Preferences::parse(text).err().unwrap();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
    let examples = SETTINGS_TEMPLATE
        .lines()
        .map(|line| if line.contains(" = ") { line.trim_start_matches("# ") } else { line });
    assert!(Preferences::parse(&examples.collect::<Vec<_>>().join("\n")).is_ok());
}

#[test]
fn no_two_commands_share_a_key_and_the_guide_names_them_all() {
    let (preferences, guide) = (Preferences::default(), include_str!("../../docs/guide.md"));
    for (_, info) in CommandInfo::all() {
        for &key in preferences.keys_of(info) {
            assert_eq!(preferences.command(key), Some(info.command), "{key}");
        }
        let Some(key) = preferences.keys_of(info).first() else { continue };
        let is_in_a_range = matches!(info.command, AppCommand::Editor(Command::Preset(_)))
            || ["Left", "Right", "Up", "Down"].iter().any(|arrow| key.to_string().ends_with(arrow));
        assert!(is_in_a_range || guide.contains(&format!("`{key}`")), "{key} is not in the guide");
    }
}

#[test]
fn the_pages_with_notes_are_stepped_through() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    for page in [0, 2] {
        rig.session.editor.go_to(Destination::Page(page, 0.0));
        rig.stroke(&[(400.0, 300.0)]);
    }
    assert_eq!(rig.keys("shift+pageup").session.editor.current_page(), Some(0));
    assert_eq!(rig.keys("shift+pagedown").session.editor.current_page(), Some(2));
    assert!(rig.keys("shift+pagedown").session.notices.shown[0].text.contains("no later page"));
}
