#!/usr/bin/env python3
"""fidelity.py QUADRILLE XOURNALPP [NOTES...]: how far each page differs from Xournal++'s own export of it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

DPI = "96"
# The two programs place an edge up to a pixel apart, so both pictures are blurred by that much.
BLUR = ImageFilter.GaussianBlur(1.5)
PLAIN_DIFFERENCE = 24
# "Sans" is whatever font a machine has, so Xournal++ is given ours.
FONTS = """<fontconfig><match target="pattern">
<edit name="family" mode="assign_replace" binding="strong"><string>DejaVu Sans</string></edit>
</match></fontconfig>"""


def run(folder: Path, *words: str | Path) -> None:
    subprocess.run(words, cwd=folder, env={**os.environ, "HOME": str(folder)}, check=True, capture_output=True)


def differences(ours: Path, theirs: Path) -> tuple[float, float]:
    """The mean difference out of 255, and the percentage of pixels that differ plainly."""
    first, second = (np.asarray(Image.open(path).convert("RGB").filter(BLUR), float) for path in (ours, theirs))
    height, width = np.minimum(first.shape, second.shape)[:2] - 2
    difference = np.abs(first[2:height, 2:width] - second[2:height, 2:width]).max(axis=2)
    return float(difference.mean()), 100 * float((difference > PLAIN_DIFFERENCE).mean())


def compare(quadrille: Path, xournalpp: str, notes: Path) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / ".config/fontconfig").mkdir(parents=True)
        (folder / ".config/fontconfig/fonts.conf").write_text(FONTS)
        run(folder, xournalpp, "--create-pdf", "theirs.pdf", notes)
        run(folder, "pdftoppm", "-r", DPI, "-png", "theirs.pdf", "theirs")
        run(folder, quadrille, "import", "board.quad", notes)
        pages = []
        for number, theirs in enumerate(sorted(folder.glob("theirs-*.png")), 1):
            run(folder, quadrille, "export", "board.quad", "ours.png", "--page", str(number), "--dpi", DPI)
            pages.append(differences(folder / "ours.png", theirs))
        return pages


def main() -> None:
    quadrille, xournalpp, *named = sys.argv[1:]
    corpus = Path("../shared/corpus/xournal")
    print("| Notes | Pages | Mean difference, of 255 | Pixels that differ plainly, on the worst page |")
    print("|---|---|---|---|")
    for notes in map(Path, named) if named else sorted([*corpus.glob("*.xopp"), *corpus.glob("*.xoj")]):
        try:
            means, shares = zip(*compare(Path(quadrille).resolve(), xournalpp, notes.resolve()), strict=True)
        except subprocess.CalledProcessError as error:
            print(f"{notes.name} is left out, as {Path(error.cmd[0]).name} refused it", file=sys.stderr)
        else:
            print(f"| {notes.name} | {len(means)} | {np.mean(means):.2f} | {max(shares):.2f}% |")


if __name__ == "__main__":
    main()
