"""Checksums in a frame file's metadata, which distinguish it from a copied, renamed or edited frame."""

import hashlib
import re
import zlib
from pathlib import Path

from knnviz.data.column_lookup import normalize_name

PNG_KEYWORD = "Software"

_PREFIX = "knnviz animation frame"
_DIGEST_LENGTH = 16
_ZERO_DIGEST = "0" * _DIGEST_LENGTH
_SIGNATURE = re.compile(rf"{_PREFIX} ([0-9a-f]{{{_DIGEST_LENGTH}}}) [0-9a-f]{{{_DIGEST_LENGTH}}}".encode())

PLACEHOLDER = f"{_PREFIX} {_ZERO_DIGEST} {_ZERO_DIGEST}"
"""The metadata that `sign_frames` overwrites. A signature has the same length, so PDF offsets stay valid."""


def sign_frames(files: list[Path]) -> None:
    """Replace `PLACEHOLDER` in each file by an ID of the entire save and a checksum of that file."""
    save_hash = hashlib.sha256()
    for file in files:
        save_hash.update(file.read_bytes())
    save_id = save_hash.hexdigest()[:_DIGEST_LENGTH]
    for file in files:
        content = file.read_bytes()
        signature = _compute_signature(file, content, save_id)
        file.write_bytes(content.replace(_encode_text(file, PLACEHOLDER), _encode_text(file, signature), 1))


def read_save_id(file: Path) -> str | None:
    """Return the ID of the save that wrote `file`, or None unless its name and content are unchanged."""
    if file.is_symlink() or not file.is_file():
        return None
    content = file.read_bytes()
    if not (match := _SIGNATURE.search(content)):
        return None
    signature, save_id = match[0].decode(), match[1].decode()
    unsigned = content.replace(_encode_text(file, signature), _encode_text(file, PLACEHOLDER), 1)
    return save_id if signature == _compute_signature(file, unsigned, save_id) else None


def _compute_signature(file: Path, content: bytes, save_id: str) -> str:
    # File systems may ignore letter case and Unicode normalization.
    name = normalize_name(file.name).encode(errors="surrogatepass")
    return f"{_PREFIX} {save_id} {hashlib.sha256(name + content).hexdigest()[:_DIGEST_LENGTH]}"


def _encode_text(file: Path, text: str) -> bytes:
    """Return metadata as `file` stores it: in a PNG, followed by the CRC of its tEXt chunk."""
    if file.suffix.lower() != ".png":
        return text.encode()
    return text.encode() + zlib.crc32(f"tEXt{PNG_KEYWORD}\0{text}".encode()).to_bytes(4)
