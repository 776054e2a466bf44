"""Writes pictures so that `plot` can tell its own from any other file, an edited copy included.

Each carries the hash of the rest of it, in a comment of its format.
"""

import hashlib
import shutil
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path


def png_chunk(text: bytes) -> bytes:
    chunk = b"tEXtComment\0" + text
    return (len(chunk) - 4).to_bytes(4, "big") + chunk + zlib.crc32(chunk).to_bytes(4, "big")


def jpeg_segment(text: bytes) -> bytes:
    return b"\xff\xfe" + (len(text) + 2).to_bytes(2, "big") + text


# For each ending: text as a comment, and how many of the file's last bytes must follow that.
COMMENTS: dict[str, tuple[Callable[[bytes], bytes], int]] = {
    ".png": (png_chunk, 12),
    ".jpg": (jpeg_segment, 2),
    ".jpeg": (jpeg_segment, 2),
    ".gif": (lambda text: b"\x21\xfe" + bytes([len(text)]) + text + b"\0", 1),
    ".pdf": (lambda text: b"% " + text + b"\n", 0),
    ".svg": (lambda text: b"<!-- " + text + b" -->\n", 0),
    ".mp4": (lambda text: (len(text) + 8).to_bytes(4, "big") + b"free" + text, 0),
}


def signed(picture: bytes, ending: str) -> bytes:
    comment, tail = COMMENTS[ending]
    text = b"wavesim plot " + hashlib.sha256(picture).hexdigest().encode()
    place = len(picture) - tail
    return picture[:place] + comment(text) + picture[place:]


def is_own(path: Path) -> bool:
    if not path.is_file():
        return False
    ending, data = path.suffix.lower(), path.read_bytes()
    end = len(data) - COMMENTS[ending][1]
    start = end - len(signed(b"", ending))
    return start > 0 and signed(data[:start] + data[end:], ending) == data


def write_atomically(drawn: Path, output: Path) -> None:
    """The output appears whole or not at all. A link there stays, and its target is replaced."""
    target = output.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".wavesim-") as folder:
        staged = Path(folder) / target.name
        staged.write_bytes(signed(drawn.read_bytes(), output.suffix.lower()))
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)
