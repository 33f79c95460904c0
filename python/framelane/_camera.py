"""The description of a rig's camera."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._options import Gaps, Look, Matrix, NamedValues, Path, Range, expect, to_pairs
from ._output import Output, Packet, to_outputs

if TYPE_CHECKING:
    from typing_extensions import Unpack

# CameraOptions, with a camera's source, path, name and serial.
Settings: TypeAlias = dict[str, Any]


class CameraOptions(Look, total=False):
    """What a Rig takes for all its cameras, and a Camera for itself.

    Most are as for `framelane.open` and for a live Recorder. These are new, or differ:

    duration: in seconds, of the recording or of each trial.
    frames: a limit on the indices, so it counts missing frames too.
    trigger: for a camera whose frames are pushed, any but "off" says that it shares a trigger.
    to: the format of the frames in each set, or "raw" for them as they came. An Output with `to`
        gives them picture options or a device of their own.
    device: where the work is done, and where those frames are. The default is a GPU if any.
    """

    format: str
    size: Sequence[int]
    fps: float
    frames: int
    stride: int
    offset: int
    shift: int
    exposure_us: float
    gain: float
    trigger: str
    set: NamedValues
    matrix: Matrix
    range: Range

    duration: float
    to: str | Output
    outputs: Iterable[Output | Path]
    container: str
    segment_seconds: float
    publish: str
    on_packet: Callable[[Packet], object]
    device: object
    overwrite: bool
    gaps: Gaps
    fail_on_drop: bool
    tags: NamedValues

    codec: Literal["auto", "h264", "hevc", "ffv1"]
    encoder: str
    preset: Literal["balanced", "fast"]
    qp: int
    bitrate: float
    gop: int
    depth: int


class Camera:
    """One of a Rig's cameras. Options that it leaves out are the rig's, and None takes one back.

    Its `set` and `tags` come after the rig's, and its path and `outputs` each replace the rig's.
    """

    def __init__(
        self,
        source: Path | None = None,
        path: Path | None = None,
        *,
        name: str | None = None,
        serial: str | None = None,
        **options: Unpack[CameraOptions],
    ) -> None:
        """
        Args:
            source: as for `framelane.open`. Without one, you write the frames to the camera's
                recorder, and it needs a format, a size and fps.
            name: for messages, and for "{name}" in a path.
            serial: of a camera without a source, for its files' tags and for "{serial}".
        """
        expect(str, name=name, serial=serial)
        own = {"source": source, "path": path, "name": name, "serial": serial}
        self._settings = without_none(own) | to_settings(options)


def to_cameras(cameras: Iterable[Camera | Path]) -> list[Settings]:
    if isinstance(cameras, str | bytes | os.PathLike | Camera):
        raise TypeError(f"cameras is {cameras!r}; expected a list of them, or config= for a file")
    return [(one if isinstance(one, Camera) else Camera(one))._settings for one in cameras]


def without_none(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if value is not None}


def to_settings(options: Mapping[str, Any]) -> Settings:
    """Iterators become lists, as each camera reads them."""
    known = CameraOptions.__annotations__
    for name in options.keys() - known:
        near = difflib.get_close_matches(name, known, 1)
        advice = f"; did you mean {near[0]!r}?" if near else ""
        raise TypeError(f"unexpected keyword argument {name!r}{advice}")
    settings = dict(options)
    for name in "set", "tags":
        if settings.get(name) is not None:
            settings[name] = to_pairs(name, settings[name])
    if settings.get("outputs") is not None:
        settings["outputs"] = to_outputs(settings["outputs"])
    return settings


def merged(*layers: Settings) -> Settings:
    """Each layer overrides those before it."""
    result: Settings = {}
    for layer in map(dict, layers):
        # A quantiser and a bitrate exclude each other, so either replaces both.
        if layer.get("qp") is not None or layer.get("bitrate") is not None:
            result |= {"qp": None, "bitrate": None}
        if layer.get("set") is not None:
            layer["set"] = [*(result.get("set") or ()), *layer["set"]]
        if layer.get("tags") is not None:
            layer["tags"] = {**dict(result.get("tags") or ()), **dict(layer["tags"])}
        result |= layer
    return without_none(result)
