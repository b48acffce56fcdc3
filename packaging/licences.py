#!/usr/bin/env python3
"""Prints the licences of the crates that are built into the program. Each distinct text stands once."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|^[ou]fl|-regular\.txt", re.IGNORECASE)


def cargo(arguments: str) -> str:
    return subprocess.run(["cargo", *arguments.split(), "--locked"], check=True, stdout=subprocess.PIPE).stdout.decode()


def main() -> None:
    built = {tuple(line.split()[:2]) for line in cargo("tree --edges normal --prefix none").splitlines()}
    host = cargo("--version --verbose").partition("host: ")[2].split()[0]
    users = defaultdict(list)
    for crate in json.loads(cargo(f"metadata --format-version 1 --filter-platform {host}"))["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in built:
            name, folder = f"{crate['name']} {crate['version']}", Path(crate["manifest_path"]).parent
            print(f"{name}: {crate['license']}. {', '.join([*crate['authors'], crate['repository'] or ''])}")
            for file in sorted([*folder.glob("*"), *folder.glob("*/*"), *folder.glob("assets/*/*")]):
                if NOTICE.search(file.name) and file.is_file() and file.suffix != ".rs":
                    users[file.read_text(errors="replace").strip()].append(name)
    for text, names in users.items():
        print(f"\n{'=' * 80}\nFrom {', '.join(names)}:\n\n{text}")


if __name__ == "__main__":
    main()
