#!/usr/bin/env python3
"""Importing and exporting beside Xournal++, and at ten times the size. docs/performance.md gives the method."""

import argparse
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from make_board import write_board
from reading import running
from strokes import generate

SIZES = (10_000, 100_000)


def timed(*command: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def write_rnote(path: Path, count: int) -> None:
    style = {"smooth": {"stroke_width": 2.0, "stroke_color": {"r": 0, "g": 0, "b": 0, "a": 1}}}
    items = []
    for stroke in generate(count, 1):
        first, *rest = ({"pos": [x, y], "pressure": pressure} for x, y, pressure in stroke.points.round(2).tolist())
        segments = [{"lineto": {"end": end}} for end in rest]
        items.append({"value": {"brushstroke": {"path": {"start": first, "segments": segments}, "style": style}}})
    notes = {"version": "0.15.0", "data": {"engine_snapshot": {"stroke_components": items}}}
    path.write_bytes(gzip.compress(json.dumps(notes).encode(), 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quadrille")
    parser.add_argument("xournalpp", nargs="?")
    parser.add_argument(
        "--cache", type=Path, default=Path.home() / ".cache/screenbench", help="for the generated notes"
    )
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def notes(kind: str, count: int) -> Path:
            path: Path = args.cache / f"board-{count}-1.{kind}"
            if not path.exists():
                write_rnote(path, count) if kind == "rnote" else write_board(path, count, 1)
            return path

        def imported(kind: str, count: int) -> float:
            (folder / f"{count}.quad").unlink(missing_ok=True)
            return timed(args.quadrille, "import", folder / f"{count}.quad", notes(kind, count))

        def exported(kind: str, count: int) -> float:
            return timed(args.quadrille, "export", folder / f"{count}.quad", folder / f"out.{kind}", "--page", "1")

        rivals: dict[str, float] = {}
        times: dict[str, float] = {}
        if args.xournalpp:
            large = notes("xopp", SIZES[1])
            with running([args.xournalpp, str(large)], folder) as meter:
                rivals["import xopp"] = meter.settle(meter.tree.started, 120)
            rivals["export pdf"] = timed(args.xournalpp, large, "--create-pdf", folder / "theirs.pdf")
            rivals["export png"] = timed(
                args.xournalpp, large, "--create-img", folder / "theirs.png", "--export-png-dpi", "96"
            )

        print(
            "| command | 10,000, s | 100,000, s | growth | Xournal++ at 100,000, s | lead |\n|---|---|---|---|---|---|"
        )
        steps = [("import", imported, kind) for kind in ("jsonl", "excalidraw", "rnote", "xopp")]
        for verb, run, kind in steps + [("export", exported, kind) for kind in ("pdf", "png", "svg")]:
            small, large_time = (statistics.median(run(kind, count) for _ in range(3)) for count in SIZES)
            rival = rivals.get(f"{verb} {kind}")
            times[f"{verb} {kind}"] = large_time
            # Xournal++ reads the notes in order to export them, so our import counts too.
            ours = large_time + (times["import xopp"] if verb == "export" else 0)
            beside = f"{rival:.1f} | {rival / ours:.1f}x" if rival else "- | -"
            print(
                f"| {verb} .{kind} | {small:.2f} | {large_time:.2f} | {large_time / small:.1f}x | {beside} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
