"""Reading JSON values and JSON Lines within the limits on size and nesting."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

import numpy as np

from lossaudit import limits
from lossaudit.errors import AuditError
from lossaudit.loaders.file import File, not_utf8

BLOCK_BYTES = 2**23
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ESCAPE = re.compile(rb'\\[\\"]')
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def enforce_nesting(data: bytes, where: str) -> None:
    marks = (_ESCAPE.sub(b"", data) if b"\\" in data else data).translate(None, _NOT_STRUCTURE)
    codes = np.frombuffer(marks.replace(b'""', b""), np.uint8)
    depth, in_string = 0, False
    for start in range(0, len(codes), BLOCK_BYTES):
        block = codes[start : start + BLOCK_BYTES]
        quoted = np.logical_xor.accumulate(block == ord('"')) ^ in_string
        depths = depth + np.cumsum(_STEP[block] * ~quoted, dtype=np.int32)
        limits.enforce(where, "levels of nesting", int(depths.max()), limits.NESTING)
        depth, in_string = int(depths[-1]), bool(quoted[-1])


def read_limited(stream: IO[bytes], where: str) -> bytes:
    """All of a stream, whatever size its container claims for it."""
    blocks, size = [], 0
    while block := stream.read(BLOCK_BYTES):
        size += len(block)
        limits.enforce(f"{where}, unpacked", "bytes", size, limits.UNPACKED_BYTES)
        blocks.append(block)
    return b"".join(blocks)


def _loads(data: bytes, where: str, line: int = 1) -> Any:
    try:
        return json.loads(data.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise not_utf8(where) from None
    except json.JSONDecodeError as error:
        place = f"line {line + error.lineno - 1:,}, column {error.colno:,}"
        raise AuditError(f"{where}: {place}: not valid JSON: {error.msg.removesuffix(' at')}.") from None
    except (ValueError, RecursionError) as error:
        raise AuditError(f"{where}: not valid JSON: {error!s:.60}") from None


def parse(data: bytes, where: str) -> Any:
    enforce_nesting(data, where)
    return _loads(data, where)


def read_value(file: File) -> Any:
    with file.unpacked() as stream:
        return parse(read_limited(stream, file.shown), file.shown)


def first_character(file: File) -> str:
    return file.head()[0].lstrip("\ufeff \t\r\n")[:1]


def is_lines(file: File) -> bool:
    """Whether the first line is a whole object and another follows it, as in the .json files that Spark writes."""
    return re.match(r"\ufeff?\s*\{[^\n]*\}\s*\n\s*\{", file.head()[0]) is not None


@lru_cache(maxsize=1)
def read_object(file: File) -> dict[str, Any]:
    """The object that a .json file holds, else an empty one. The last is kept, as several loaders ask in turn."""
    return read_value(file) if first_character(file) == "{" and not is_lines(file) else {}


def line_blocks(file: File, size: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, each with the number of its first line."""
    line, pending = 1, [b""]
    with file.unpacked() as stream:
        while pending:
            block = stream.read(size)
            cut = (block.rfind(b"\n") + 1) or (block.rfind(b"\r") + 1)
            if block and not cut:
                pending.append(block)
                limits.enforce(f"{file.shown}: line {line:,}", "bytes", sum(map(len, pending)), limits.UNPACKED_BYTES)
                continue
            lines = b"".join([*pending, block[:cut]]).removeprefix(codecs.BOM_UTF8)
            pending = [block[cut:]] if block else []
            if lines and not lines.isspace():
                enforce_nesting(lines, file.shown)
                yield line, lines
            line += lines.count(b"\n")


def parse_lines(block: bytes, where: str, first_line: int) -> list[dict[str, Any]]:
    rows = []
    for number, line in enumerate(block.splitlines(), first_line):
        if line and not line.isspace():
            rows.append(_loads(line, where, number))
            if not isinstance(rows[-1], dict):
                raise AuditError(
                    f"{where}: line {number:,}: each line must be a JSON object, with a key for each column."
                )
    return rows


def read_lines(file: File) -> Iterator[dict[str, Any]]:
    for line, block in line_blocks(file):
        yield from parse_lines(block, file.shown, line)
