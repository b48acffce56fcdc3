//! Files with a secret in each place that can hide one.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, Rgb, RgbImage};

use crate::pdf_export::pdf;

/// Each follows "SECRET-" in [`exam`].
pub const PDF_PLACES: [&str; 23] = [
    "page",
    "comment",
    "field",
    "heading",
    "destination",
    "attachment",
    "script",
    "metadata",
    "structure",
    "thumbnail",
    "label",
    "form",
    "nested",
    "layer",
    "layername",
    "hidden",
    "offpage",
    "private",
    "orphan",
    "xfa",
    "action",
    "thread",
    "pattern",
];

fn stream(entries: &str, content: &str) -> String {
    format!("<<{entries}/Length {}>>stream\n{content}\nendstream", content.len())
}

/// Nothing secret shows on page 1, nor in the top two fifths of page 2. All three pages share one
/// list of resources.
pub fn exam() -> Vec<u8> {
    let text = |y: i32, words: &str| format!("BT/F 14 Tf 20 {y} Td({words})Tj ET\n");
    let secret = |y: i32, place: &str| format!("q 1 0 1 rg {}Q\n", text(y, &format!("SECRET-{place}")));
    let form =
        |entries: &str, content: &str| stream(&format!("/Subtype/Form/BBox[0 0 300 300]{entries}"), content);
    let page = |more: &str| format!("/MediaBox[0 0 300 300]/Resources 101 0 R{more}");
    let note = |entries: &str| format!("<</Type/Annot/Subtype/Text/Rect[9 9 29 29]{entries}>>");
    let widget =
        |parent: u32| format!("<</Type/Annot/Subtype/Widget/F 4/Rect[20 60 280 80]/Parent {parent} 0 R>>");
    let pixels = ["00a000".repeat(100 * 50), "ff00ff".repeat(100 * 50), ">".into()].concat();
    let pages = [
        (
            page(&format!(
                "/Thumb 112 0 R/B[<</T<</I<</Title(SECRET-thread)>>>>>>]/PieceInfo<</App<</Private(SECRET-private)>>>>/Annots[108 0 R {}{}\
                 <</Subtype/Link/Rect[0 0 9 9]/Dest(SECRET-destination)>>\
                 <</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://example.org)/Next<</S/JavaScript/JS(SECRET-action)>>>>>>]",
                note("/F 2/Contents(SECRET-hidden)"),
                note("/Contents(A question)/IRT 116 0 R"),
            )),
            [
                text(250, "Questions"),
                "/Logo Do\n/OC/L BDC ".into(),
                secret(200, "layer"),
                "EMC\n".into(),
                secret(900, "offpage"),
            ]
            .concat(),
        ),
        (
            page(""),
            [
                "q 200 0 0 200 50 70 cm/Scan Do Q\n".into(),
                text(280, "Figure"),
                secret(40, "page"),
                "/Answers Do".into(),
            ]
            .concat(),
        ),
        (page("/Annots[109 0 R 116 0 R]"), "/Pattern cs/Tile scn 0 0 300 300 re f".into()),
    ];
    let catalog = "/Outlines<</First 105 0 R/Last 105 0 R>>/Metadata 111 0 R/PageLabels<</Nums[0<</S/D>>2<</P(SECRET-label)>>]>>\
        /Names<</Dests<</Names[(SECRET-destination)[14 0 R/Fit]]>>/EmbeddedFiles<</Names[(a)<</F(a)/EF<</F 110 0 R>>>>]>>\
        /JavaScript<</Names[(a)<</S/JavaScript/JS(SECRET-script)>>]>>>>/AcroForm<</Fields[113 0 R]/DA(/F 9 Tf)/DR 101 0 R/XFA 114 0 R>>\
        /StructTreeRoot<</K<</S/P/Pg 12 0 R/ActualText(SECRET-structure)>>>>/OCProperties<</OCGs[100 0 R]/D<</OFF[100 0 R]>>>>";
    let others = [
        "<</Type/OCG/Name(SECRET-layername)>>".into(),
        "<</Font<</F 3 0 R>>/Properties<</L 100 0 R>>/Pattern<</Tile 117 0 R>>/XObject<</Scan 102 0 R/Logo 103 0 R/Answers 104 0 R/Inner 118 0 R>>>>".into(),
        stream("/Subtype/Image/Width 100/Height 100/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/ASCIIHexDecode", &pixels),
        form("/Resources 101 0 R/Metadata 111 0 R", &text(150, "Logo")),
        form("", &(secret(20, "form") + "/Inner Do")),
        "<</Title(SECRET-heading)/Dest[12 0 R/Fit]>>".into(),
        "<</T(name)/FT/Tx/V(Public)/Parent 113 0 R/Kids[108 0 R]>>".into(),
        "<</T(grade)/FT/Tx/V(SECRET-field)/Parent 113 0 R/Kids[109 0 R]>>".into(),
        widget(106),
        widget(107),
        stream("", "SECRET-attachment"),
        stream("/Type/Metadata/Subtype/XML", "SECRET-metadata"),
        stream("", "SECRET-thumbnail"),
        "<</T(student)/Kids[106 0 R 107 0 R]>>".into(),
        stream("", "SECRET-xfa"),
        "(SECRET-orphan)".into(),
        note("/Contents(SECRET-comment)"),
        stream("/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 200 50]/XStep 200/YStep 50/Resources 101 0 R", &secret(9, "pattern")),
        form("", &secret(5, "nested")),
    ];
    let pages = pages.each_ref().map(|(entries, content)| (entries.as_str(), content.as_str()));
    pdf(catalog, &pages, &others.each_ref().map(String::as_str))
}

/// Two pages that are the halves of one sheet, as a poster is cut. Only the lower half is secret.
pub fn split_sheets() -> Vec<Vec<u8>> {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ">";
    let picture = |filters: &str, bytes: &[u8]| {
        stream(
            &format!(
                "/Subtype/Image/Width 80/Height 80/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter[/ASCIIHexDecode{filters}]"
            ),
            &hex(bytes),
        )
    };
    let pixels = image::load_from_memory(&half_secret(ImageFormat::Png)).unwrap().into_bytes();
    let (scan, words) =
        ("300 0 0 300 0 0 cm/Scan Do", "BT/F 14 Tf 20 250 Td(Top)Tj 0 -200 Td(SECRET-below)Tj ET ");
    let resources = "/Resources<</Font<</F 3 0 R>>/Properties<</L 100 0 R>>/Pattern<</Tile 105 0 R>>\
        /XObject<</Scan 101 0 R/Photo 102 0 R/Sheet 103 0 R/Layered 104 0 R/Logo 106 0 R>>>>";
    let others = [
        "<</Type/OCG/Name(Answers)>>".into(),
        picture("", &pixels),
        picture("/DCTDecode", &half_secret(ImageFormat::Jpeg)),
        stream(&format!("/Subtype/Form/BBox[0 0 300 300]{resources}"), &format!("{words}{scan}")),
        stream(
            "/Subtype/Form/BBox[0 0 300 300]",
            "/OC/L BDC BT/F 14 Tf 20 200 Td(SECRET-layer)Tj ET EMC 20 250 9 9 re f",
        ),
        stream(
            &format!(
                "/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 300 300]/XStep 300/YStep 300{resources}"
            ),
            scan,
        ),
        picture("/DCTDecode", &pictures_with_metadata()[0].1)
            .replace("Width 80/Height 80", "Width 48/Height 32"),
    ];
    let contents = [
        scan,
        &scan.replace("Scan", "Photo"),
        "/Sheet Do",
        "/Layered Do",
        "/Pattern cs/Tile scn 0 0 300 300 re f",
        "48 0 0 32 20 200 cm/Logo Do % SECRET-comment\n",
        "BT/F 14 Tf 0 -1 1 0 20 290 Tm(Down the side of the sheet and SECRET-on)Tj ET",
        "BT/F 14 Tf 20 250 Td(The answer is )Tj/OC/L BDC(SECRET-inline)Tj EMC( or so)Tj ET",
        &format!("/Span<</ActualText(SECRET-spelled)>>BDC {words} EMC"),
        "q 0 200 100 99 re W n BT/F 14 Tf 20 250 Td(In the window and SECRET-clipped)Tj ET Q",
    ];
    let halves = ["0 165 300 300", "0 0 300 165"].map(|half| format!("/MediaBox[{half}]{resources}"));
    let layers = "/OCProperties<</OCGs[100 0 R]/D<</OFF[100 0 R]>>>>";
    let sheet = |content| {
        pdf(
            layers,
            &halves.each_ref().map(|half| (half.as_str(), content)),
            &others.each_ref().map(String::as_str),
        )
    };
    contents.into_iter().map(sheet).collect()
}

fn encoded(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Its lower half is the secret.
pub fn half_secret(format: ImageFormat) -> Vec<u8> {
    encoded(
        &RgbImage::from_fn(80, 80, |x, y| Rgb(if y < 40 { [0, 160, 2 * x as u8] } else { [255, 0, 255] })),
        format,
    )
}

fn svg(content: &str) -> Vec<u8> {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80">{content}</svg>"#).into()
}

fn embedded(place: &str, kind: &str, file: &[u8]) -> String {
    format!(r#"<image {place} href="data:image/{kind};base64,{}"/>"#, BASE64_STANDARD.encode(file))
}

pub fn half_secret_svg() -> Vec<u8> {
    let picture = embedded(r#"width="80" height="80""#, "png", &half_secret(ImageFormat::Png));
    svg(&(picture + r##"<text y="20">Top</text><text y="70" fill="#ff00ff">Below</text>"##))
}

/// None of them shows a secret.
pub fn pictures_with_metadata() -> [(&'static str, Vec<u8>); 12] {
    let plain =
        |format| encoded(&RgbImage::from_fn(48, 32, |x, y| Rgb([0, 4 * x as u8, 4 * y as u8])), format);
    // Turned by a quarter, and then the rest of the data.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0SECRET-gps";

    let segment = |marker: u8, body: &[&[u8]]| {
        [&[0xff, marker][..], &(body.concat().len() as u16 + 2).to_be_bytes(), &body.concat()].concat()
    };
    let notes = [
        segment(0xe1, &[b"Exif\0\0", exif]),
        segment(0xe1, &[b"http://ns.adobe.com/xap/1.0/\0SECRET-xmp"]),
        segment(0xe0, &[b"JFXX\0SECRET-thumbnail"]),
        segment(0xe2, &[b"ICC_PROFILE\0\x01\x01a profile"]),
        segment(0xe2, &[b"MPF\0SECRET-preview"]),
        segment(0xed, &[b"SECRET-iptc"]),
        segment(0xfe, &[b"SECRET-comment"]),
    ];
    let jpeg = plain(ImageFormat::Jpeg);
    let jpeg = [&jpeg[..2], &notes.concat(), &jpeg[2..], b"SECRET-film"].concat();

    let chunk = |kind: &[u8], body: &[u8]| {
        let named = [kind, body].concat();
        [&(body.len() as u32).to_be_bytes()[..], &named, &crc32fast::hash(&named).to_be_bytes()].concat()
    };
    let (png, notes) = (
        plain(ImageFormat::Png),
        [chunk(b"eXIf", exif), chunk(b"tEXt", b"a\0SECRET-text"), chunk(b"prVt", b"SECRET-private")],
    );
    let png = [&png[..33], &notes.concat(), &png[33..], b"SECRET-trailer"].concat();

    let chunk = |kind: &[u8], body: &[u8]| {
        [kind, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
    };
    let extended = chunk(b"VP8X", &[0x0c, 0, 0, 0, 47, 0, 0, 31, 0, 0]);
    let webp = [
        b"WEBP",
        &extended[..],
        &plain(ImageFormat::WebP)[12..],
        &chunk(b"EXIF", exif),
        &chunk(b"XMP ", b"SECRET-xmp"),
    ]
    .concat();

    let gif = plain(ImageFormat::Gif);
    let gif = [&gif[..gif.len() - 1], b"!\xfe\x0eSECRET-comment\0;SECRET-trailer"].concat();

    let magenta = r##"width="9" height="9" fill="#ff00ff""##;
    let half = embedded(r#"width="80" height="80""#, "png", &half_secret(ImageFormat::Png));
    let hidden = [
        "<!-- SECRET-comment --><metadata>SECRET-metadata</metadata><desc>SECRET-description</desc><script>SECRET-script</script>".into(),
        r#"<text display="none">SECRET-undisplayed</text><g id="SECRET-name"><rect id="SECRET-id" width="5" height="5"/></g>"#.into(),
        format!(r#"<rect {magenta} x="500"/><rect {magenta} visibility="hidden"/><g opacity="0"><rect {magenta}/></g>"#),
        format!(r#"<rect {magenta} fill-opacity="0"/><defs><rect {magenta}/></defs>"#),
        format!(r#"<clipPath id="c"><rect width="9" height="9"/></clipPath><g clip-path="url(#c)"><rect {magenta} x="50"/></g>"#),
        embedded(r#"width="48" height="32""#, "jpeg", &jpeg),
        embedded(r#"y="50" width="80" height="80""#, "png", &half_secret(ImageFormat::Png)),
    ];
    [
        ("a.jpg", jpeg),
        ("a.png", png),
        ("a.webp", chunk(b"RIFF", &webp)),
        ("a.gif", gif),
        ("a.svg", svg(&hidden.concat())),
        (
            "notes.svg",
            svg(&(hidden[0].clone()
                + r#"SECRET-loose<text y="20" id="SECRET-id" data-a="SECRET-data">Shown</text>"#)),
        ),
        (
            "style.svg",
            svg(
                r#"<rect width="9" height="9"/><text y="20" style="fill:red; display : none">SECRET-style</text>"#,
            ),
        ),
        (
            "pattern.svg",
            svg(&format!(
                r#"<pattern id="p" width="1" height="1">{half}</pattern><rect width="80" height="32" fill="url(#p)"/>"#
            )),
        ),
        (
            "mask.svg",
            svg(&format!(
                r##"<mask id="m"><rect width="80" height="32" fill="#fff"/></mask><g mask="url(#m)">{half}</g>"##
            )),
        ),
        (
            "tiny.svg",
            svg(
                r#"<rect width="9" height="9"/><text y="20" style="font-size: 0px;fill:red">SECRET-tiny</text>"#,
            ),
        ),
        ("unused.svg", svg(r#"<rect width="9" height="9"/><defs><text y="20">SECRET-unused</text></defs>"#)),
        ("outside.svg", svg(r#"<rect width="9" height="9"/><text y="200">SECRET-outside</text>"#)),
    ]
}
