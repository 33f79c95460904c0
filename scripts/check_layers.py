"""Checks that each folder includes only the layers above it and the libraries that it may use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    "base",
    "format",
    "frame",
    "compute",
    "develop",
    "codec",
    "interop",
    "v4l2",
    "encode",
    "input",
    "capture",
    "mux",
    "net",
    "pipeline",
    "config",
    "api",
]

# The start of an outside header's name, and the paths that may include it.
LIBRARIES = {
    "arv.h": ("src/capture/genicam/",),
    "cuda": (
        "src/frame/cuda/",
        "src/compute/cuda/",
        "src/develop/cuda/",
        "src/codec/ffv1/cuda/",
        "src/codec/h264/cuda/",
        "src/codec/hevc/cuda/",
        "src/interop/cuda/",
        "src/encode/cuda/",
    ),
    "EGL/": ("src/interop/",),
    "GL/": ("src/interop/",),
    "hwy/": ("src/develop/cpu/",),
    "jpeglib.h": ("src/input/pictures/dng_jpeg.cpp",),
    "libav": (
        "src/codec/ffmpeg.",
        "src/codec/ffv1/libav_",
        "src/encode/",
        "src/input/",
        "src/net/",
    ),
    "libraw/": ("src/input/pictures/",),
    "libswscale/": ("src/input/video/",),
    "tiff": ("src/encode/dng_", "src/input/pictures/"),
    "yaml-cpp/": ("src/config/yaml.cpp",),
    "CLI/": ("cli/",),
    "nlohmann/": ("cli/",),
    "framelane/": ("src/api/", "include/", "cli/", "gstreamer/", "python/"),
    "gst/": ("gstreamer/",),
    "nanobind/": ("python/",),
    "GLFW/": ("cli/view/",),
    "npp": (),
    "nvtx3/": ("src/base/trace.cpp",),
    "opencv2/": ("include/framelane/opencv.hpp",),
}

# The rest of the command line uses the public headers alone.
DIAGNOSTICS = ("cli/doctor.cpp", "cli/self_test.cpp", "cli/probe/")
# These have nothing to do with frames, and the command line shares them.
PLUMBING = (
    "base/bytes.hpp",
    "base/files.hpp",
    "base/passwords.hpp",
    "base/posix.hpp",
    "base/stdio_diversion.hpp",
    "base/text.hpp",
    "config/values.hpp",
    "format/matrix3.hpp",
)

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def allowed(path: str, header: str) -> bool:
    layer = header.partition("/")[0]
    if layer in LAYERS and "/" in header:
        if path.startswith("src/"):
            return LAYERS.index(layer) <= LAYERS.index(path.split("/")[1])
        return path.startswith(DIAGNOSTICS) or (path.startswith("cli/") and header in PLUMBING)
    users = next((paths for start, paths in LIBRARIES.items() if header.startswith(start)), None)
    return ".." not in header and (users is None or path.startswith(users))


def violations() -> Iterator[str]:
    for folder in ("include", "src", "cli", "gstreamer", "python/core"):
        for file in sorted((ROOT / folder).rglob("*.[ch]*")):
            path = file.relative_to(ROOT).as_posix()
            for header in INCLUDE.findall(file.read_text()):
                is_sibling = "/" not in header and file.with_name(header).exists()
                if not is_sibling and not allowed(path, header):
                    yield f"{path} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or None)
