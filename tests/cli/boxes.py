"""The structure of MP4 (ISO/IEC 14496-12) and Matroska (RFC 9559), read strictly."""

import struct

PARENT_BOXES = {"moov", "trak", "mdia", "minf", "stbl", "mvex", "moof", "traf"}


def boxes(data):
    """The type and content of each box. They must fill `data` exactly."""
    found = []
    while data:
        size, kind = struct.unpack_from(">I4s", data)
        size, start = (struct.unpack_from(">Q", data, 8)[0], 16) if size == 1 else (size, 8)
        assert start <= size <= len(data)
        kind, content = kind.decode(), data[start:size]
        found.append((kind, boxes(content) if kind in PARENT_BOXES else content))
        data = data[size:]
    return found


def find(tree, path):
    for name in path.split("/"):
        (tree,) = (content for kind, content in tree if kind == name)
    return tree


def fragment_spans(tree):
    """Each fragment's start and end, in ticks."""
    for moof in (content for kind, content in tree if kind == "moof"):
        (start,) = struct.unpack_from(">Q", find(moof, "traf/tfdt"), 4)
        run = find(moof, "traf/trun")
        assert run[1:4] == b"\x00\x07\x01"  # An offset; a duration, size and flags for each sample.
        yield start, start + sum(entry[0] for entry in struct.iter_unpack(">III", run[12:]))


def elements(data):
    """The id, position and content of each EBML element. They must fill `data` exactly."""
    found, at = [], 0
    while at < len(data):
        size_at = at + 9 - data[at].bit_length()
        start = size_at + (width := 9 - data[size_at].bit_length())
        end = start + int.from_bytes(data[size_at:start], "big") % (1 << 7 * width)
        assert end <= len(data)
        found.append((data[at:size_at].hex(), at, data[start:end]))
        at = end
    return found
