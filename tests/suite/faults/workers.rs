//! PDFs that bring their worker down, and what the program reaches outside itself.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use quadrille::formats::Source;
use quadrille::geometry::View;
use quadrille::pdf::{PdfError, PdfWorkers, Region};

use super::EXCALIDRAW;
use crate::pdf_export::pdf;
use crate::rig::{Folder, PROGRAM, SAMPLE_PDF, ink_in, read_png, wait_for};

/// A board of three pages. The second draws a form a hundred times, which draws another as often,
/// and so on to this depth. The last has `content`.
fn between_sound_pages(depth: usize, content: &str) -> Folder {
    let uses =
        |form: usize| (format!("/Resources<</XObject<</X {} 0 R>>>>", 100 + form), "/X Do ".repeat(100));
    let form = |(resources, body): (String, String)| {
        format!(
            "<</Subtype/Form/BBox[0 0 300 300]{resources}/Length {}>>stream\n{body}\nendstream",
            body.len()
        )
    };
    let forms: Vec<_> = (1..depth).map(uses).chain([(String::new(), content.into())]).map(form).collect();
    let (square, (resources, body), folder) = ("/MediaBox[0 0 300 300]", uses(0), Folder::new());
    let sound = (square, "0 0 150 300 re f");
    let forms: Vec<_> = forms.iter().map(String::as_str).collect();
    folder.write("in.pdf", pdf("", &[sound, (&format!("{square}{resources}"), &body), sound], &forms));
    folder.run(&["import", "board.quad", "in.pdf"]);
    folder
}

/// Its second page takes PDFium far too long.
fn endless() -> Folder {
    between_sound_pages(2, &"[.01 .01]0 d 900 w 1 J 0 0 m 300 300 l 0 300 l 300 0 l S ".repeat(5))
}

#[test]
fn a_page_that_hangs_or_exhausts_its_worker_costs_only_itself() {
    let greedy = between_sound_pages(1, &"0 0 1 1 re f ".repeat(100_000));
    for (folder, wrapper, seconds, cause) in [
        (endless(), &[][..], "4", "took too long"),
        (greedy, &["prlimit", "--as=700000000"][..], "60", "too much memory"),
    ] {
        let mut export = folder.command_under(wrapper, &["export", "board.quad", "out.png", "--dpi", "66"]);
        export.envs([
            ("QUADRILLE_PDF_SECONDS", seconds),
            ("RAYON_NUM_THREADS", "1"),
            ("MALLOC_ARENA_MAX", "1"),
        ]);
        let output = export.output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && said.lines().count() == 1, "{said}");
        assert!(said.contains("page 2 of in.pdf") && said.contains(cause), "{said}");
        let log = String::from_utf8(folder.read(".local/state/quadrille/quadrille.log")).unwrap();
        assert!(log.contains(cause) && !log.contains("in.pdf") && !log.contains("board.quad"), "{log}");
        let pixels = read_png(&folder.path("out.png")).1;
        let is_half_black = |third: &[u32]| ink_in(third) > 0.45 * 275.0 * 275.0;
        assert_eq!(
            pixels.chunks_exact(pixels.len() / 3).map(is_half_black).collect::<Vec<_>>(),
            [true, false, true]
        );
    }
}

#[test]
fn a_busy_worker_ends_when_the_program_is_killed() {
    let folder = endless();
    let mut program = folder.command(&["info", "board.quad", "--page", "2"]).spawn().unwrap();
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let children = || read(format!("/proc/{0}/task/{0}/children", program.id()));
    wait_for("a worker starts", || !children().is_empty());
    let status = format!("/proc/{}/status", children().split(' ').next().unwrap());
    std::thread::sleep(Duration::from_millis(500));
    wait_for("the worker is busy", || read(status.clone()).contains("(running)"));
    program.kill().unwrap();
    program.wait().unwrap();
    wait_for("the worker ends", || {
        !["(running)", "(sleeping)"].iter().any(|state| read(status.clone()).contains(state))
    });
}

#[test]
fn files_that_name_addresses_open_no_socket() {
    let (folder, address) = (Folder::new(), "http://127.0.0.1:9/a.png");
    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="{address}" width="9" height="9"/></svg>"#
    );
    folder.write("in.svg", svg);
    folder.write("in.xopp", format!(r#"<xournal><page width="9" height="9"><background type="pdf" filename="{address}"/></page></xournal>"#));
    folder.write(
        "in.excalidraw",
        EXCALIDRAW.replacen("{", &format!(r#"{{"files":{{"a":{{"dataURL":"{address}"}}}},"#), 1),
    );
    for arguments in [
        &["import", "board.quad", "in.svg", "in.xopp", "in.excalidraw", SAMPLE_PDF][..],
        &["export", "board.quad", "out.pdf"],
        &["export", "board.quad", "out.svg"],
        &["search", "board.quad", "tree"],
    ] {
        let strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket,execve", "-o", "calls"];
        assert!(folder.command_under(&strace, arguments).output().unwrap().status.success());
        let calls = String::from_utf8(folder.read("calls")).unwrap();
        assert!(calls.contains("pdf-worker") && !calls.contains("socket("), "{calls}");
    }
}

#[test]
fn without_pdfium_a_pdf_says_how_to_get_it_and_the_rest_works() {
    let folder = super::altered("");
    folder.write("libpdfium.so", "damaged");
    let command = |arguments| {
        let mut command = folder.command(arguments);
        command.env("QUADRILLE_PDFIUM_DIR", folder.path(""));
        command
    };
    crate::rig::refusal(command(&["import", "board.quad", SAMPLE_PDF]), &["PDFium", "pip install"]);
    folder.write("in.excalidraw", EXCALIDRAW);
    for arguments in [&["import", "new.quad", "in.excalidraw"], &["export", "new.quad", "out.pdf"]] {
        assert!(command(arguments).output().unwrap().status.success());
    }
}

/// Each runs this line of shell first, in which `$0` is the folder's file `worker`.
fn workers_after(folder: &Folder, line: &str) -> PdfWorkers {
    let script = folder.path("worker");
    folder.write("worker", format!("#!/bin/sh\n[ $# = 0 ] && exit\n{line}\nexec '{PROGRAM}' \"$@\"\n"));
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    // Another test's child may hold the script open for writing, between its fork and its exec.
    wait_for("the script can run", || std::process::Command::new(&script).output().is_ok());
    PdfWorkers::new(script)
}

#[test]
fn a_worker_does_not_grow_with_every_zoom() {
    let folder = Folder::new();
    let layer = folder.board(&[Source::File(SAMPLE_PDF.into())]).load().unwrap();
    let workers = workers_after(&folder, "ln -s /proc/$$ \"$0.process\"");
    let peak_kilobytes_after = |widths: std::ops::Range<i32>| -> u32 {
        for width in widths {
            let region = Region { size: [700, 500], is_clear: true, ..Region::whole([width, 1100]) };
            workers.render(layer.pages().nth(1).unwrap().1.pdf().unwrap(), region).unwrap();
        }
        let status = std::fs::read_to_string(folder.path("worker.process/status")).unwrap();
        status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap().parse().unwrap()
    };
    let (early, late) = (peak_kilobytes_after(700..800), peak_kilobytes_after(800..1300));
    assert!(late < early + 5000, "{early} kB, then {late}");
}

#[test]
fn a_worker_that_dies_costs_one_page() {
    let folder = Folder::new();
    let layer = folder.board(&[Source::File(SAMPLE_PDF.into())]).load().unwrap();
    // The first worker ends without an answer, and later ones are real.
    let pages = quadrille::render::Assets::new(workers_after(&folder, "mkdir \"$0.died\" && exit 1"));
    let page = |index| layer.pages().nth(index).unwrap().1;
    let render = |index| {
        pages.workers.render(page(index).pdf().unwrap(), Region::whole([60, 80])).map(|pixels| pixels.len())
    };
    assert_eq!(
        [render(0), render(1), render(0)],
        [Err(PdfError::Crashed), Ok(4 * 60 * 80), Err(PdfError::Crashed)]
    );
    let (says_so, _) =
        quadrille::render::paint_view(&layer, &View::of_area(page(0).rect, 1.0), &Default::default(), &pages);
    assert!((200.0..5000.0).contains(&ink_in(says_so.pixels())));
}
