"""Writes files in the form that files.rs reads: FOLDER FILE..."""

import sys
import zipfile
from pathlib import Path

LARGEST_PART = 12_000


def seed(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        return path.name.encode() + b"\n" + path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        small = [part.filename for part in archive.infolist() if part.file_size <= LARGEST_PART]
        return b"zip\n" + b"\x1e".join(name.encode() + b"\n" + archive.read(name) for name in small)


def main() -> None:
    folder, *paths = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        (folder / path.name).write_bytes(seed(path))


if __name__ == "__main__":
    main()
