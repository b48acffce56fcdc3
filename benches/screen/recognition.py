#!/usr/bin/env python3
"""Recognition through the command line: words found, false hits, time and memory, with Tesseract on the scans."""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SCANS = [
    "scan-book-page-jpeg.pdf",
    "scan-ccitt-with-ocr.pdf",
    "scan-jbig2-rotated-skewed.pdf",
    "scan-poster-userunit.pdf",
]
TERM_STROKES = 200_000


def measured(*command: str | Path) -> tuple[float, float]:
    """Returns the CPU seconds of a command and its children, and the peak of the largest in MB."""
    # Our own child would start with this script's peak.
    said = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *command], capture_output=True, text=True, check=True)
    user, system, peak = map(float, said.stderr.split()[-3:])
    return user + system, peak / 1e3


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def recognised(quadrille: str, board: Path, word: str) -> list[dict[str, Any]]:
    hits = map(json.loads, output(quadrille, "search", board, word, "--json").splitlines())
    return [hit for hit in hits if "guess" in hit]


def handwriting(quadrille: str, home: Path) -> None:
    absent, labelled = (ROOT / "fixtures/absent-words.txt").read_text().split(), defaultdict(list)
    for row in (SHARED / "notes/words.tsv").read_text().splitlines()[1:]:
        file, word, box, _ = row.split("\t")
        labelled[file].append((word, [float(number) for number in box.split(",")]))
    print(
        "| Board | Strokes | Found | Of those, certain | False hits | CPU s | Peak MB |\n|---|---|---|---|---|---|---|"
    )
    for file, words in labelled.items():
        board = home / f"{Path(file).stem}.quad"
        output(quadrille, "import", board, SHARED / "corpus" / file)
        strokes = json.loads(output(quadrille, "info", board, "--json"))["strokes"]
        seconds, peak = measured(quadrille, "recognise", board)
        found = certain = 0
        for word, (left, top, width, height) in words:
            right, bottom = left + width, top + height
            hits = [(hit["rect"], hit["guess"]) for hit in recognised(quadrille, board, word)]
            inside = [guess for (x, y, w, h), guess in hits if left - w < x < right and top - h < y < bottom]
            found, certain = found + bool(inside), certain + (False in inside)
        false = sum(bool(recognised(quadrille, board, word)) for word in absent)
        cells = [board.stem, strokes, f"{found} of {len(words)}", certain, f"{false} of {len(absent)}"]
        print("|", " | ".join(map(str, cells)), f"| {seconds:.1f} | {peak:.0f} |", flush=True)


def scans(quadrille: str, home: Path) -> None:
    """Tesseract's words count if a dictionary has them. Ours count by the same test, among those that either has."""
    known = set(Path("/usr/share/dict/words").read_text().lower().split())
    print("\n| Scan | Tesseract's words | Of those, found | Ours | CPU s | Tesseract's |\n|---|---|---|---|---|---|")
    for name in SCANS:
        board, pdf = home / f"{name}.quad", SHARED / "corpus/pdf" / name
        output("pdftoppm", "-scale-to", "3300", "-singlefile", "-gray", pdf, home / "page")
        theirs, _ = measured("env", "OMP_THREAD_LIMIT=1", "tesseract", home / "page.pgm", home / "page", "--psm", "1")
        words = set(re.findall(r"[a-z]{3,}", (home / "page.txt").read_text().lower())) & known
        # One has a layer of text, which would spare it the reading.
        output("pdftoppm", "-scale-to", "3300", "-singlefile", "-png", pdf, home / "page")
        output(quadrille, "import", board, home / "page.png" if "with-ocr" in name else pdf)
        seconds, _ = measured(quadrille, "recognise", board)
        found = sum(bool(recognised(quadrille, board, word)) for word in words)
        # The words at the two ends of a hit's context may be cut off, and do not count.
        around = "|".join(hit["text"] for vowel in "aeiou" for hit in recognised(quadrille, board, vowel))
        others = (set(re.findall(r"(?<= )[a-z]{3,}(?=[ .,;:!?])", around.lower())) & known) - words
        print(f"| {name} | {len(words)} | {found} | {found + len(others)} | {seconds:.1f} | {theirs:.1f} |", flush=True)


def term(quadrille: str, home: Path) -> None:
    """The corpus's notes are repeated, each copy with a slant of its own so that no line comes twice."""
    boards, chance, lines = sorted(home.glob("*notes.quad")), random.Random(1), list[str]()
    sheets = []
    for board in boards:
        output(quadrille, "export", board, home / "sheet.jsonl")
        sheets.append([it for it in map(json.loads, (home / "sheet.jsonl").open()) if it["type"] == "stroke"])
    for number in range(TERM_STROKES):
        if len(lines) >= TERM_STROKES:
            break
        left, top, slant = 1500 * (number % 16), 6000 * (number // 16), chance.uniform(-0.1, 0.1)
        for stroke in sheets[number % len(sheets)]:
            points = [[left + x + slant * y, top + y, *rest] for x, y, *rest in stroke["points"]]
            lines.append(json.dumps({"type": "stroke", "points": points, "width": stroke["width"], "color": "#000"}))
    (home / "term.jsonl").write_text("\n".join(lines[:TERM_STROKES]))
    board = home / "term.quad"
    output(quadrille, "import", board, home / "term.jsonl")
    seconds, peak = measured(quadrille, "recognise", board)
    print(f"\nReading {TERM_STROKES} strokes took {seconds:.0f} CPU s and {peak:.0f} MB.")
    for word in ["threads", "stereographic", "holiday"]:
        times = []
        for _ in range(5):
            started = time.monotonic()
            count = output(quadrille, "search", board, word).count("\n")
            times.append(time.monotonic() - started)
        print(f"Searching them for {word} took {1000 * median(times):.0f} ms, with {count} hits.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quadrille")
    parser.add_argument("--keep", type=Path, help="leave the boards in this folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        home = args.keep or Path(name)
        os.environ["XDG_DATA_HOME"] = str(home)
        handwriting(args.quadrille, home)
        if shutil.which("tesseract"):
            scans(args.quadrille, home)
        term(args.quadrille, home)


if __name__ == "__main__":
    main()
