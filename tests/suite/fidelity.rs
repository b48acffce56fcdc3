//! Other programs' files look here as they do there, or the import says how they differ.

use std::io::{Cursor, Write};

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{ExtendedColorType, ImageEncoder, ImageFormat};
use serde_json::{Value, json};

use crate::formats::{Imported, base64, encoded};
use crate::pdf_export::tool;
use crate::rig::{Folder, SAMPLE_PDF, read_png};

fn xournal(background: &str, content: &str) -> Imported {
    let page =
        format!(r##"<background type="solid" color="#ffffffff" {background}/><layer>{content}</layer>"##);
    Imported::new("notes.xopp", format!(r#"<xournal><page width="300" height="300">{page}</page></xournal>"#))
}

fn scene(elements: Value) -> String {
    json!({"type": "excalidraw", "elements": elements}).to_string()
}

fn lines_in_svg(board: &Imported) -> Vec<String> {
    let svg = String::from_utf8(board.export("out.svg")).unwrap();
    svg.split("preserve\">").skip(1).map(|rest| rest.split('<').next().unwrap().trim().into()).collect()
}

/// In points, where a line across the exported page meets a rule.
fn rules(board: &Imported, format: &str, is_down: bool) -> Vec<usize> {
    match format {
        "png" => drop(board.folder.run(&["export", "board.quad", "look.png", "--page", "1", "--dpi", "288"])),
        _ => {
            board.folder.run(&["export", "board.quad", &format!("page.{format}"), "--page", "1"]);
            let pdf = "pdftoppm -r 288 -png -singlefile page.pdf look";
            tool(&board.folder, if format == "pdf" { pdf } else { "rsvg-convert -z 3 -o look.png page.svg" });
        }
    }
    let (size, pixels) = read_png(&board.folder.path("look.png"));
    let at = |step: usize| {
        if is_down { step * size.width as usize + 622 } else { 622 * size.width as usize + step }
    };
    let mut found = Vec::from_iter(
        (8..1190).filter(|&step| pixels[at(step)].to_be_bytes()[1..].iter().any(|&part| part < 225)),
    );
    found.dedup_by(|next, first| *next - *first < 8);
    found.into_iter().map(|step| step.div_ceil(4)).collect()
}

#[test]
fn xournal_paper_has_its_rules_where_xournal_draws_them() {
    let (lined, graph) =
        (xournal(r#"style="lined""#, ""), xournal(r#"style="graph" config="m1=40,rm=1,r1=50""#, ""));
    for format in ["png", "pdf", "svg"] {
        assert_eq!(rules(&lined, format, true), Vec::from_iter((80..240).step_by(24)), "{format}");
        assert_eq!(rules(&lined, format, false), [72], "{format}");
        assert_eq!(rules(&graph, format, false), [50, 100, 150, 200, 250], "{format}");
    }
    assert_eq!((&*lined.warnings, xournal(r#"style="staves""#, "").all("shape").len()), ("", 3));
    assert!(xournal(r#"style="graph" config="bli=5""#, "").warnings.contains("\"bli\""));
}

#[test]
fn xournal_text_wraps_and_turns_and_what_is_unknown_is_reported() {
    let text = |place: &str| {
        format!(r#"<text font="Sans" size="12" {place}>Tides follow the moon and come later each day</text>"#)
    };
    let wrapped = xournal("", &text(r#"x="40" y="40" wrap="140" align="center""#));
    assert_eq!(lines_in_svg(&wrapped), ["Tides follow the moon", "and come later each", "day"]);
    assert_eq!((&wrapped.all("text")[0]["align"], &*wrapped.warnings), (&json!("center"), ""));
    let turned = xournal("", &text(r#"matrix="0 2 -2 0 100 10" glow="1""#));
    assert_eq!(turned.all("text")[0]["angle"], std::f64::consts::FRAC_PI_2);
    assert!(turned.all("text")[0]["font_size"] == 32.0 && turned.warnings.contains("\"glow\" of a text"));
}

#[test]
fn the_parts_of_a_xournal_stroke_that_have_no_width_are_left_out() {
    let stroke = |widths: &str| {
        xournal("", &format!(r#"<stroke width="2 {widths}">10 10 20 10 30 10 40 10</stroke>"#))
    };
    for (widths, count) in [("0 0 0", 0), ("1 0 1", 2)] {
        assert!(
            stroke(widths).all("stroke").len() == count
                && stroke(widths).warnings.contains("1 x stroke with parts")
        );
    }
    assert_eq!(stroke("1 1 1 0").warnings, "");
}

#[test]
fn an_excalidraw_label_keeps_its_lines_and_its_size() {
    let label = |container: &str, text: &str, width: f64| {
        json!({"type": "text", "id": text, "containerId": container, "text": text, "originalText": text.replace('\n', " "),
            "x": 0, "y": 0, "width": width, "height": 35, "fontSize": 28, "lineHeight": 1.25})
    };
    let board = Imported::new(
        "in.excalidraw",
        scene(json!([
            {"type": "rectangle", "id": "box", "x": 0, "y": 0, "width": 154, "height": 300},
            label("box", "Messaging\nis on mum", 133.0),
            {"type": "arrow", "id": "arrow", "x": 200, "y": 0, "points": [[0, 0], [200, 0]]},
            label("arrow", "1", 7.6),
        ])),
    );
    assert_eq!(lines_in_svg(&board), ["Messaging", "is on mum", "1"]);
    let layer = quadrille::store::BoardFile::read(&board.folder.path("board.quad")).unwrap().load().unwrap();
    for object in layer.items().filter_map(|(_, item)| item.object()) {
        let placed = object.layout().unwrap().2;
        assert!(placed.m22 == 28.0 / 32.0 && placed.m11 > 0.9 * placed.m22, "{placed:?}");
    }
}

#[test]
fn excalidraw_freehand_follows_its_stroke_options() {
    let stroke = |options: Value| {
        let zigzag = Vec::from_iter((0..40).map(|step| [step * 4, step % 2 * 10]));
        let element = json!([{"type": "freedraw", "id": "a", "strokeWidth": 1, "points": zigzag, "strokeOptions": options}]);
        let stroke = Imported::new("in.excalidraw", scene(element)).all("stroke")[0].clone();
        let height = |point: usize| stroke["points"][point][1].as_f64().unwrap();
        (stroke["width"].as_f64().unwrap(), (height(21) - height(20)).round())
    };
    assert_eq!(stroke(json!({"variability": "constant", "streamline": 0})), (2.8, 10.0));
    assert_eq!(stroke(json!({"variability": "variable", "streamline": 0.2})), (8.5, 7.0));
    assert_eq!(stroke(Value::Null), (8.5, 4.0));
}

#[test]
fn every_arrowhead_and_styles_within_a_text_come_in() {
    let arrow =
        |head: &str| json!({"type": "arrow", "id": head, "points": [[0, 0], [90, 0]], "endArrowhead": head});
    let heads = ["cardinality_many", "crowfoot_one", "triangle_outline"].map(arrow);
    let board = Imported::new("in.excalidraw", scene(json!(heads)));
    let heads = Vec::from_iter(board.all("shape").iter().map(|arrow| arrow["heads"][1].clone()));
    assert_eq!((json!(heads), board.warnings.as_str()), (json!(["many", "one", "hollow-triangle"]), ""));

    let text = |attribute: Value| {
        let style =
            json!({"ranged_text_attributes": [{"range": {"start": 0, "end": 4}, "attribute": attribute}]});
        json!({"value": {"textstroke": {"text": "word", "text_style": style}}})
    };
    let red = json!({"text_color": {"r": 1, "g": 0, "b": 0, "a": 1}});
    let texts = [json!({"underline": true}), json!({"strikethrough": true}), red].map(text);
    let board = Imported::new(
        "in.rnote",
        json!({"data": {"engine_snapshot": {"stroke_components": texts}}}).to_string(),
    );
    let marks = Vec::from_iter(board.all("text").iter().map(|text| text["marks"].clone()));
    let whole = |style| json!([{"style": style, "from": 0, "to": 4}]);
    assert_eq!(marks, [whole("underline"), whole("strikethrough"), Value::Null]);
    assert_eq!(board.warnings, "");
    assert_eq!(board.all("text")[2]["text_color"], "#ff0000");
}

#[test]
fn an_excalidraw_drawing_is_found_in_its_pictures_and_notes() {
    let scene = scene(json!([{"type": "text", "id": "a", "text": "Grüße 図", "width": 99}]));
    let mut packed = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    packed.write_all(scene.as_bytes()).unwrap();
    let encoded: String = packed.finish().unwrap().into_iter().map(char::from).collect();
    let envelope =
        json!({"version": "1", "encoding": "bstring", "compressed": true, "encoded": encoded}).to_string();

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, 1, 1);
    encoder.add_text_chunk("application/vnd.excalidraw+json".into(), envelope.clone()).unwrap();
    encoder.write_header().unwrap().write_image_data(&[0]).unwrap();
    let payload = base64(&Vec::from_iter(envelope.chars().map(|byte| byte as u8)));
    let svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\"><!-- payload-type:application/vnd.excalidraw+json -->\
        <!-- payload-version:2 --><!-- payload-start -->{payload}<!-- payload-end --></svg>"
    );
    let note = |language: &str, code: &str| {
        format!("---\r\nexcalidraw-plugin: parsed\r\n---\r\n```sh\r\nls\r\n```\r\n## Drawing\r\n```{language}\r\n{code}\r\n```\r\n%%").into_bytes()
    };
    let notes = [note("json", &scene), note("compressed-json", &lz_str::compress_to_base64(&*scene))];
    for (extension, file) in
        ["png", "svg", "md", "md"].into_iter().zip([png, svg.into()].into_iter().chain(notes))
    {
        let board = Imported::new(&format!("in.excalidraw.{extension}"), file);
        assert!(board.all("image").is_empty() && board.all("text")[0]["text"] == "Grüße 図", "{extension}");
    }
}

#[test]
fn a_picture_is_shown_and_exported_through_its_colour_profile() {
    let (profile, pixels) =
        (moxcms::ColorProfile::new_adobe_rgb().encode().unwrap(), [96, 159, 78].repeat(64 * 64));
    let (mut jpeg, mut png) = (Vec::new(), Vec::new());
    let (mut jpeg_encoder, mut png_encoder) =
        (JpegEncoder::new_with_quality(&mut jpeg, 100), PngEncoder::new(&mut png));
    jpeg_encoder.set_icc_profile(profile.clone()).unwrap();
    png_encoder.set_icc_profile(profile).unwrap();
    jpeg_encoder.write_image(&pixels, 64, 64, ExtendedColorType::Rgb8).unwrap();
    png_encoder.write_image(&pixels, 64, 64, ExtendedColorType::Rgb8).unwrap();
    for (name, file) in [("in.jpg", jpeg), ("in.png", png)] {
        let board = Imported::new(name, file);
        ["own.png", "out.pdf"].into_iter().for_each(|name| _ = board.export(name));
        tool(&board.folder, "pdftoppm -png -singlefile out.pdf printed");
        for export in ["own.png", "printed.png"] {
            let (size, pixels) = read_png(&board.folder.path(export));
            let middle = pixels[(size.height / 2 * size.width + size.width / 2) as usize].to_be_bytes();
            assert!(
                middle[1..].iter().zip([40, 160, 70]).all(|(own, right)| own.abs_diff(right) <= 8),
                "{name} {export} {middle:?}"
            );
        }
    }
}

#[test]
fn files_are_known_by_their_content() {
    let pdf = std::fs::read(SAMPLE_PDF).unwrap();
    for name in ["download", "paper.png", "paper.pdf.txt"] {
        assert_eq!(Imported::new(name, &pdf).all("page").len(), 3, "{name}");
    }
    let [tiff, bmp, png] = [ImageFormat::Tiff, ImageFormat::Bmp, ImageFormat::Png].map(encoded);
    for (name, file) in [("scan.tif", &tiff), ("scan", &tiff), ("old.bmp", &bmp), ("picture.pdf", &png)] {
        assert_eq!(Imported::new(name, file).places_of([255, 0, 0]).len(), 256, "{name}");
    }
    let mut pages = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut pages).unwrap();
    (0..2).for_each(|_| encoder.write_image::<tiff::encoder::colortype::Gray8>(1, 1, &[0]).unwrap());
    assert!(Imported::new("fax.tif", pages.into_inner()).warnings.contains("only the first page"));

    let folder = Folder::new();
    folder.write("photo.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic");
    folder.refuses(&["import", "board.quad", "photo.jpg"], &["HEIC", "export it as JPEG"]);
}
