#!/usr/bin/env python3
"""Reading PDFs beside Xournal++, measured on screen. docs/performance.md gives the method."""

import argparse
import io
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import repeat
from pathlib import Path

import numpy as np
from measure import Meter, Notch, Pixels
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from process import GaveUp, ProcessTree
from screen import DOWN, HEIGHT, UP, WIDTH, open_screen

CORPUS = Path(__file__).parents[3] / "shared/corpus/pdf"
NOTCHES_A_SECOND = 300
SCROLL_SECONDS = 11.5  # the whole book, at 100 pixels a notch
LIMIT = 60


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


def sharp_and_still(meter: Meter, since: float) -> str:
    """When the picture was as good as final, and when it last changed at all.

    Good is the final picture's ink, in runs of 24 pixels, with the strength of its edges, both within a fifth."""
    still = meter.settle(since, LIMIT)

    def traits(rows: Pixels) -> tuple[NDArray[np.float64], float]:
        levels = rows.astype(np.float64)
        return (levels.max() - levels).reshape(len(rows), -1, 24).mean(axis=2), float((np.diff(levels) ** 2).sum())

    (final_ink, final_edges), sharp = traits(meter.rows), still
    for when, rows in reversed(meter.recent):
        ink, edges = traits(rows)
        if abs(ink - final_ink).sum() > final_ink.sum() / 5 or edges < 0.8 * final_edges:
            break
        sharp = max(0.0, when - since)
    return f"{1000 * sharp:.0f} / {1000 * still:.0f}"


def measure(program: str, is_ours: bool, pdf: Path, pages: int, home: Path) -> dict[str, str]:
    figures: dict[str, str] = {}
    size = ["--size", f"{WIDTH}x{HEIGHT}"] if is_ours else []
    (home / ".config/xournalpp").mkdir(parents=True)
    settings = '<property name="showSidebar" value="false"/><property name="zoomStepScroll" value="10"/>'
    (home / ".config/xournalpp/settings.xml").write_text(f"<settings>{settings}</settings>")
    with suppress(GaveUp), running([program, str(pdf), *size], home) as meter:
        figures["first page, ms"] = sharp_and_still(meter, meter.tree.started)
    if is_ours:
        subprocess.run([program, "import", home / "column.quad", pdf, "--layout", "column"], check=True)
    with suppress(GaveUp), running([program, str(home / "column.quad" if is_ours else pdf), *size], home) as meter:
        meter.settle(meter.tree.started, LIMIT)

        def zoom(button: int) -> str:
            _, end = meter.gesture(repeat(Notch(button, "Control_L")), NOTCHES_A_SECOND, 7 / 300)
            return sharp_and_still(meter, end)

        if pages > 1:
            if is_ours:
                meter.screen.tap("Control_L", "g")
                time.sleep(0.2)
                meter.screen.tap("Shift_L", "3")
                for digit in str(pages):
                    meter.screen.tap(digit)
                meter.settle(time.perf_counter(), LIMIT)
            started = time.perf_counter()
            meter.screen.tap(*(["Return"] if is_ours else ["Control_L", "End"]))
            figures["jump, ms"] = sharp_and_still(meter, started)
        figures["zoom, ms"] = zoom(UP)
        zoom(DOWN)
        if pages > 1:
            start, end = meter.gesture(repeat(Notch(UP)), NOTCHES_A_SECOND, SCROLL_SECONDS)
            with suppress(GaveUp):
                meter.settle(end, 10)
            rate, gap, blank = meter.frame_rate(start, min(end, meter.last_change))
            figures |= {"scroll, fps": f"{rate:.0f}", "worst gap, ms": f"{1000 * gap:.0f}", "blank frames": str(blank)}
        figures["peak MB"] = f"{meter.tree.peak_pss / 1e6:.0f}"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quadrille")
    parser.add_argument("xournalpp", nargs="?")
    parser.add_argument("--only", choices=["book", "map", "scan"])
    args = parser.parse_args()
    columns = ["first page, ms", "jump, ms", "zoom, ms", "scroll, fps", "worst gap, ms", "blank frames", "peak MB"]
    print(f"| PDF | program | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
    with tempfile.TemporaryDirectory() as folder:
        write_scan(Path(folder, "scan.pdf"), 2000)
        book, street_map = CORPUS / "latex-textbook-300-pages.pdf", CORPUS / "vector-street-map.pdf"
        for name, pdf, pages in [("book", book, 300), ("map", street_map, 1), ("scan", Path(folder, "scan.pdf"), 2000)]:
            for label, program in [("quadrille", args.quadrille), ("Xournal++", args.xournalpp)]:
                if program and pdf.exists() and args.only in (None, name):
                    home = Path(tempfile.mkdtemp(dir=folder))
                    copy = home / pdf.name
                    copy.write_bytes(pdf.read_bytes())
                    figures = measure(program, label == "quadrille", copy, pages, home)
                    print(
                        f"| {name} | {label} | {' | '.join(figures.get(column, '-') for column in columns)} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
