#!/usr/bin/env python3
"""Reading PDFs beside MuPDF, zathura and Xournal++, measured on screen. docs/performance.md gives the method."""

import argparse
import io
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import repeat
from pathlib import Path
from statistics import median

from measure import Meter, Notch
from PIL import Image, ImageDraw, ImageFont
from process import GaveUp, ProcessTree
from screen import DOWN, HEIGHT, UP, WIDTH, open_screen

CORPUS = Path(__file__).parents[3] / "shared/corpus/pdf"
NOTCHES_A_SECOND = 300
SCROLL_SECONDS = 11.5  # the whole book, at 100 pixels a notch
LIMIT = 60
PAUSE = 0.2  # between typing a page's number and confirming it
COLUMNS = [
    "first page, ms",
    "jump, ms",
    "jump with no pause, ms",
    "zoom, ms",
    "scroll, fps",
    "worst gap, ms",
    "blank frames",
    "of those, with no ink anywhere",
    "peak MB",
]


def write_scan(path: Path, pages: int) -> None:
    """Each page is a JPEG of its own, at 200 dpi. Twenty different pictures take turns."""
    words, font, scans = random.Random(1), ImageFont.load_default(30), []
    for _ in range(20):
        picture, jpeg = Image.new("L", (1654, 2339), 236), io.BytesIO()
        for line in range(44):
            text = " ".join("".join(words.choices("etaoinshrdlucmfw", k=words.randint(2, 9))) for _ in range(14))
            ImageDraw.Draw(picture).text((150, 160 + 46 * line), text, fill=30, font=font)
        picture.save(jpeg, "JPEG", quality=40)
        scans.append(jpeg.getvalue())

    def objects() -> Iterator[bytes]:
        kids = b" ".join(b"%d 0 R" % (4 + 2 * page) for page in range(pages))
        yield b"<</Type/Catalog/Pages 2 0 R>>"
        yield b"<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 595 842]>>" % (pages, kids)
        yield b"<</Length 26>>stream\n595 0 0 842 0 0 cm /Sc Do \nendstream"
        for page in range(pages):
            scan = scans[page % len(scans)]
            yield b"<</Type/Page/Parent 2 0 R/Contents 3 0 R/Resources<</XObject<</Sc %d 0 R>>>>>>" % (5 + 2 * page)
            kind = b"/Subtype/Image/Width 1654/Height 2339/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/DCTDecode"
            yield b"<<%s/Length %d>>stream\n%s\nendstream" % (kind, len(scan), scan)

    with path.open("wb") as file:
        file.write(b"%PDF-1.4\n")
        offsets = []
        for number, body in enumerate(objects(), 1):
            offsets.append(file.tell())
            file.write(b"%d 0 obj\n%s\nendobj\n" % (number, body))
        table, count = file.tell(), len(offsets) + 1
        file.write(b"xref\n0 %d\n0000000000 65535 f \n" % count + b"".join(b"%010d 00000 n \n" % at for at in offsets))
        file.write(b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (count, table))


@contextmanager
def running(command: list[str], home: Path) -> Iterator[Meter]:
    with ExitStack() as stack:
        screen = stack.enter_context(
            open_screen(Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))))
        )
        env = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "WAYLAND_", "DBUS_"))}
        tree = ProcessTree(
            command, env | {"DISPLAY": screen.name, "HOME": str(home), "NO_AT_BRIDGE": "1"}, home / "log", 12e9
        )
        stack.callback(tree.stop)
        meter = Meter(screen, tree, tree.started + 10 * LIMIT)
        meter.inked_rows = 1  # a title page has few lines
        yield meter


def command_of(label: str, program: str, file: Path) -> list[str]:
    options = {"quadrille": ["--size", f"{WIDTH}x{HEIGHT}"], "MuPDF": ["-r", "96"]}
    return [program, *options.get(label, []), str(file)]


def new_home(folder: str) -> Path:
    home = Path(tempfile.mkdtemp(dir=folder))
    (home / ".config/xournalpp").mkdir(parents=True)
    settings = '<property name="showSidebar" value="false"/><property name="zoomStepScroll" value="10"/>'
    (home / ".config/xournalpp/settings.xml").write_text(f"<settings>{settings}</settings>")
    return home


def first_page(label: str, program: str, pdf: Path, folder: str) -> float:
    """From an empty profile, so quadrille has to import the PDF."""
    home = new_home(folder)
    with running(command_of(label, program, pdf), home) as meter:
        seconds = meter.settle(meter.tree.started, LIMIT)
    shutil.rmtree(home)
    return seconds


def jump(meter: Meter, label: str, page: int, pauses: bool) -> float:
    """From the last key until the picture last changes. It `pauses` before that key as a person would."""
    if label == "Xournal++":
        last_keys = ["Control_L", "End"]
    else:
        if label == "quadrille":
            meter.screen.tap("Control_L", "g")
            meter.settle(time.perf_counter(), LIMIT)
            meter.screen.tap("Shift_L", "3")
        for digit in str(page):
            meter.screen.tap(digit)
        last_keys = {"quadrille": ["Return"], "MuPDF": ["g"], "zathura": ["Shift_L", "g"]}[label]
    time.sleep(PAUSE if pauses else 0)
    started = time.perf_counter()
    meter.screen.tap(*last_keys)
    return meter.settle(started, LIMIT)


def measure(label: str, program: str, pdf: Path, pages: int, folder: str, launches: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    with suppress(GaveUp):
        figures["first page, ms"] = 1000 * median(first_page(label, program, pdf, folder) for _ in range(launches))
    home, file = new_home(folder), pdf
    if label == "quadrille":
        file = home / "column.quad"
        environment = os.environ | {"HOME": str(home)}
        subprocess.run([program, "import", file, pdf, "--layout", "column"], check=True, env=environment)
    with suppress(GaveUp), running(command_of(label, program, file), home) as meter:
        meter.settle(meter.tree.started, LIMIT)

        def zoom(button: int) -> float:
            _, end = meter.gesture(repeat(Notch(button, "Control_L")), NOTCHES_A_SECOND, 7 / 300)
            return meter.settle(end, LIMIT)

        if pages > 1:
            if label != "Xournal++":
                figures["jump with no pause, ms"] = 1000 * jump(meter, label, pages // 2 + 1, pauses=False)
            figures["jump, ms"] = 1000 * jump(meter, label, pages, pauses=True)
        figures["zoom, ms"] = 1000 * zoom(UP)
        zoom(DOWN)
        if pages > 1:
            start, end = meter.gesture(repeat(Notch(UP)), NOTCHES_A_SECOND, SCROLL_SECONDS)
            with suppress(GaveUp):
                meter.settle(end, 10)
            rate, gap, blank = meter.frame_rate(start, min(end, meter.last_change))
            figures |= {"scroll, fps": rate, "worst gap, ms": 1000 * gap, "blank frames": blank}
            figures["of those, with no ink anywhere"] = sum(start < time <= end for time in meter.empty)
        figures["peak MB"] = meter.tree.peak_pss / 1e6
    shutil.rmtree(home)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quadrille")
    parser.add_argument("xournalpp", nargs="?")
    parser.add_argument("--only", choices=["book", "map", "scan"])
    parser.add_argument("--alone", action="store_true", help="leave out the other programs")
    parser.add_argument("--launches", type=int, default=5)
    args = parser.parse_args()
    peers = [("MuPDF", shutil.which("mupdf")), ("zathura", shutil.which("zathura")), ("Xournal++", args.xournalpp)]
    print(f"| PDF | program | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 2)}|")
    with tempfile.TemporaryDirectory() as folder:
        write_scan(Path(folder, "scan.pdf"), 2000)
        book, street_map = CORPUS / "latex-textbook-300-pages.pdf", CORPUS / "vector-street-map.pdf"
        for name, pdf, pages in [("book", book, 300), ("map", street_map, 1), ("scan", Path(folder, "scan.pdf"), 2000)]:
            for label, program in [("quadrille", args.quadrille), *([] if args.alone else peers)]:
                if program and pdf.exists() and args.only in (None, name):
                    copy = pdf if name == "scan" else Path(shutil.copy(pdf, folder))
                    figures = measure(label, program, copy, pages, folder, args.launches)
                    cells = [f"{figures[column]:,.0f}" if column in figures else "-" for column in COLUMNS]
                    print(f"| {name} | {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
