"""Debayer, correct and record camera frames, on an NVIDIA GPU or the CPU.

framelane is a camera ISP and a multi-camera recorder. It turns raw Bayer frames into NumPy, PyTorch
or CuPy arrays where they are, writes them as H.264, HEVC or lossless FFV1, and reads videos back.

Develop a frame:

    rgb = framelane.develop(raw, "BayerBG8")

Record arrays:

    with framelane.Recorder("out.mp4", fps=100) as video:
        video.write(rgb)

Read a camera or a file:

    for frame in framelane.open("sim:", to="rgb", device="cuda"):
        tensor = torch.from_dlpack(frame)

    video = framelane.open("out.mp4", to="rgb")
    last, clip = video[-1], video[10:20]

Record cameras on one timeline:

    with framelane.Rig(["genicam:A", "genicam:B"], "cam{n}.mp4", trigger="Line1", fps=100) as rig:
        rig.wait()
"""

from . import _core
from ._batch import Batch
from ._calibration import DefectList, Lens, MeanFrame
from ._camera import Camera, CameraOptions
from ._camera_recorder import CameraRecorder, CameraStats
from ._develop import Developer, develop
from ._features import Feature
from ._frame import Frame
from ._frame_log import FrameLog, read_frame_log
from ._frame_set import FrameSet
from ._geometry import Geometry
from ._identity import Identity
from ._options import Look
from ._output import Output, Packet
from ._recorder import Recorder
from ._recording import RecorderStats
from ._reports import (
    ArgumentError,
    Error,
    GpuError,
    InputError,
    IoError,
    OutOfMemoryError,
    TimeLimitError,
    UnavailableError,
)
from ._rig import Rig, Trial
from ._source import Source, SourceStats
from ._source import open as open  # Not in __all__, where it would hide the built-in one.

__all__ = [
    "ArgumentError",
    "Batch",
    "Camera",
    "CameraOptions",
    "CameraRecorder",
    "CameraStats",
    "DefectList",
    "Developer",
    "Error",
    "Feature",
    "Frame",
    "FrameLog",
    "FrameSet",
    "Geometry",
    "GpuError",
    "Identity",
    "InputError",
    "IoError",
    "Lens",
    "Look",
    "MeanFrame",
    "OutOfMemoryError",
    "Output",
    "Packet",
    "Recorder",
    "RecorderStats",
    "Rig",
    "Source",
    "SourceStats",
    "TimeLimitError",
    "Trial",
    "UnavailableError",
    "develop",
    "gpu_count",
    "read_frame_log",
]
__version__: str = _core.version()


def gpu_count() -> int:
    """The number of usable GPUs: 0 without a driver, or in a build without CUDA."""
    return _core.gpu_count()
