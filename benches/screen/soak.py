#!/usr/bin/env python3
"""Seeded random input through the real window, on a large board with PDFs that others edit too.

It prints the memory, and checks at the end that all copies agree. It needs a network namespace of its own."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from make_board import write_board
from reading import CORPUS, running
from screen import DOWN, HEIGHT, UP, WIDTH, Screen
from team import Team

# None of these opens a dialog or leaves the board.
KEYS = (
    "p p p m e v v v q l a r o t n f h k 1 2 3 Delete Escape Escape Return Left Down Prior Next Home F5 bracketleft "
    "Shift_L+e Shift_L+m Shift_L+p Shift_L+1 Shift_L+2 Alt_L+Left Control_L+0 Control_L+0 Control_L+z Control_L+z "
    "Control_L+y Control_L+c Control_L+x Control_L+v Control_L+d Control_L+f Control_L+g Control_L+bracketright "
    "Control_L+Return Control_L+Shift_L+Prior Control_L+Shift_L+Next Alt_L+1 Alt_L+2 Alt_L+3 Alt_L+Return d w i"
).split()
SETTINGS = '[keys]\nduplicate-page = "Alt+1"\nrotate-page = "Alt+2"\ndelete-page = "Alt+3"\n'


def act(screen: Screen, chance: random.Random) -> None:
    x, y, kind = chance.randrange(300, WIDTH - 500), chance.randrange(250, HEIGHT - 250), chance.random()
    screen.move(x, y)
    if kind < 0.45:
        screen.tap(*chance.choice(KEYS).split("+"))
    elif kind < 0.85:
        button = chance.choice([1, 1, 1, 1, 2])
        screen.button(button, True)
        for _ in range(chance.choice([0, 3, 12])):
            time.sleep(0.004)
            screen.move(x + chance.randint(-120, 120), y + chance.randint(-120, 120))
        screen.button(button, False)
    else:
        direction = chance.choice([UP, DOWN])
        screen.key("Control_L", chance.random() < 0.5)
        for _ in range(chance.randint(1, 12)):
            screen.wheel(direction)
        screen.key("Control_L", False)


def use_window(team: Team, chance: random.Random, seconds: float) -> list[float]:
    """Ends with SIGKILL. Returns each full minute's peak of memory, in MB."""
    # Without a PATH, a click on a link starts no browser.
    command = ["env", "PATH=/nonexistent", team.quadrille, "join", team.invitation, "--size", f"{WIDTH}x{HEIGHT}"]
    peaks: list[float] = []
    with running(command, team.folder) as meter:
        while not meter.screen.green[20:50].any():
            time.sleep(0.02)
            meter.tree.check()
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) <= seconds + 0.5:
            if elapsed > 60 * (len(peaks) + 1):
                peaks.append(meter.tree.peak_pss / 1e6)
                meter.tree.peak_pss = 0
            act(meter.screen, chance)
            time.sleep(0.04)
            meter.tree.check()
    log = (team.folder / "log").read_text()
    assert "panic" not in log, log
    with team.file_lock:
        team.run("check", "board")
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quadrille")
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("--kills", type=int, help="instead, kill the window this often, after up to 4 s of input")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance, stop = random.Random(args.seed), threading.Event()
    home, sample = Path(tempfile.mkdtemp()), Path(__file__).parents[2] / "fixtures/sample.pdf"
    print(f"If this fails, the boards stay in {home}", file=sys.stderr)
    write_board(home / "ink.jsonl", 100_000, args.seed)
    pdfs = [pdf for pdf in (sample, CORPUS / "latex-textbook-300-pages.pdf") if pdf.exists()]
    subprocess.run([args.quadrille, "import", home / "host.quad", *pdfs, home / "ink.jsonl"], check=True)
    (home / ".config/quadrille").mkdir(parents=True)
    (home / ".config/quadrille/settings.toml").write_text(SETTINGS)
    team = Team(str(Path(args.quadrille).resolve()), home, args.seed)
    lengths = [chance.uniform(0, 3.5) for _ in range(args.kills)] if args.kills else [60 * args.minutes]
    with ExitStack() as stack:
        stack.callback(team.stop_host)
        with ThreadPoolExecutor() as pool:
            others = pool.submit(team.work, stop)
            try:
                peaks = [peak for seconds in lengths for peak in use_window(team, chance, seconds)]
            finally:
                stop.set()
            others.result()
        team.check_agreement()
    shutil.rmtree(home)

    length = f"{args.kills} kills of the window" if args.kills else f"{args.minutes} minutes"
    events = ", ".join(f"{count} {kind}" for kind, count in sorted(team.done.items()))
    print(f"After {length}, with {events}: all copies were sound and agreed, and no note was lost.")
    if len(peaks) >= 5:
        fifths = range(5, len(peaks) + 1, 5)
        print(f"\n| Up to minute |{''.join(f' {end} |' for end in fifths)}\n|---|{'---|' * len(fifths)}")
        print(f"| Peak MB, with workers |{''.join(f' {max(peaks[end - 5 : end]):.0f} |' for end in fifths)}")


if __name__ == "__main__":
    main()
