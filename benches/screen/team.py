"""The other copies of a board that a window has open: a host, a colleague's, and one that a sync client brings."""

import json
import math
import random
import shutil
import subprocess
import threading
from collections import Counter
from pathlib import Path
from typing import Any


def is_same(ours: object, theirs: object) -> bool:
    """Each copy rounds the last digit in its own way as notes follow their pages, and an angle of 0 is left out."""
    match ours, theirs:
        case _ if ours == theirs:
            return True
        case dict() as one, dict() as other:
            return all(is_same(one.get(name, 0.0), other.get(name, 0.0)) for name in one | other)
        case list() as some, list() as others:
            return len(some) == len(others) and all(map(is_same, some, others))
        case float() as number, float() as other_number:
            return math.isclose(number, other_number, rel_tol=1e-12, abs_tol=1e-6)
    return False


class Team:
    """`folder` has the board as host.quad. The window's copy is board.quad."""

    def __init__(self, quadrille: str, folder: Path, seed: int) -> None:
        if len(Path("/proc/net/route").read_text().splitlines()) > 1:
            raise SystemExit("Run this through scripts/bench, which gives it a network namespace.")
        self.quadrille, self.folder, self.chance = quadrille, folder, random.Random(seed)
        self.done, self.notes = Counter[str](), list[str]()
        # A file that is replaced while it is being checked is rightly reported as changed.
        self.file_lock = threading.Lock()
        self.start_host()
        for copy in ("board", "colleague", "laptop"):
            self.sync(copy)

    def environment(self, copy: str) -> dict[str, str]:
        return {"HOME": str(self.folder if copy == "board" else self.folder / copy)}

    def run(self, command: str, copy: str, *arguments: str) -> None:
        line = [self.quadrille, command, f"{copy}.quad", *arguments]
        subprocess.run(line, cwd=self.folder, env=self.environment(copy), stdout=subprocess.DEVNULL, check=True)

    def sync(self, copy: str) -> None:
        self.run("sync", copy, self.invitation)

    def start_host(self) -> None:
        line = [self.quadrille, "serve", "host.quad", "--json", "--listen", "127.0.0.1:0"]
        self.host = subprocess.Popen(line, cwd=self.folder, env=self.environment("host"), stdout=subprocess.PIPE)
        assert self.host.stdout
        self.invitation: str = json.loads(self.host.stdout.readline())["edit"]

    def stop_host(self) -> None:
        self.host.kill()
        self.host.wait()

    def add_note(self, copy: str) -> None:
        """It is locked and far from the pages, so that the window's random input cannot delete it."""
        self.notes.append(f"note {len(self.notes)} from the {copy}")
        note = {"type": "text", "text": self.notes[-1], "centre": [-20_000, 40 * len(self.notes)], "locked": True}
        (self.folder / "note.jsonl").write_text(json.dumps(note))
        self.run("import", copy, "note.jsonl")

    def work(self, stop: threading.Event) -> None:
        while not stop.wait(self.chance.uniform(0, 8)):
            kind = self.chance.choice(["syncs by a colleague"] * 2 + ["files merged", "kills of the host"])
            if kind == "syncs by a colleague":
                self.add_note("colleague")
                self.sync("colleague")
            elif kind == "files merged":
                self.add_note("laptop")
                shutil.copy(self.folder / "laptop.quad", self.folder / "new")
                with self.file_lock:
                    (self.folder / "new").rename(self.folder / "board.quad")
            else:
                self.stop_host()
                self.start_host()
            self.done[kind] += 1

    def records(self, copy: str) -> list[dict[str, Any]]:
        """Each copy may spread the same pages over its stored PDFs differently, so a page goes by its origin."""
        self.run("check", copy)
        self.run("export", copy, f"{copy}.jsonl")
        records = [json.loads(line) for line in (self.folder / f"{copy}.jsonl").open()]
        for record in records:
            record.pop("file", None)
            if record["type"] == "image":  # a peer gets only the part that shows
                record |= {"part": None, "page": None, "page_size": None, "origin": None}
            elif "origin" in record:
                record["page"] = record.pop("origin")["page"]
        return [record for record in records if record["type"] != "file"]

    def check_agreement(self) -> None:
        for copy in ("board", "colleague", "board"):
            self.sync(copy)
        self.stop_host()
        records = self.records("host")
        assert all(is_same(records, self.records(copy)) for copy in ("board", "colleague")), "the copies differ"
        texts = Counter(record.get("text") for record in records)
        assert all(texts[note] == 1 for note in self.notes), "a note is lost or doubled"
