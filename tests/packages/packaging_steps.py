"""What a user does with a package, and how the result is judged."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT, decode, probe

CALLER = ROOT / "tests/packages/caller"
LANGUAGES = {"record.c": "C", "record.cpp": "CXX", "wrap_texture.c": "C"}
SIMULATED = ["--size", "320x240", "--frames", "30"]


@dataclass
class Release:
    """What is left of a build: `prefix`, a folder for each component, and perhaps a .deb."""

    folder: Path

    @property
    def prefix(self):
        return self.folder / "moved"

    @property
    def program(self):
        return self.prefix / "bin/framelane"

    @property
    def library(self):
        return next(self.prefix.rglob("libframelane.so"))


def run(*command, status=0, env=None, cwd=None):
    """Returns all that the command printed. `env` adds to the environment."""
    done = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def configure_caller(source, *options, status=0):
    choice = [f"-DSOURCE={source}", f"-DLANGUAGE={LANGUAGES[source]}"]
    return run("cmake", "-GNinja", "-S", CALLER, "-B", source, *choice, *options, status=status)


def build_with_cmake(source, prefix=""):
    configure_caller(source, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source)
    return Path(source, "caller").resolve()


def build_with_pkg_config(source, prefix=None):
    env = {"PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))} if prefix else {}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "framelane", env=env))
    if prefix:
        libdir = run("pkg-config", "--variable=libdir", "framelane", env=env)
        flags.append(f"-Wl,-rpath,{libdir.strip()}")
    compiler = {"C": "cc", "CXX": "c++"}[LANGUAGES[source]]
    run(compiler, CALLER / source, *flags, "-o", "caller")
    return Path("caller").resolve()


def check_video(path):
    """It has the 30 frames that every caller here records, and they are not all alike."""
    stream = probe(path)
    codec = "rawvideo" if path.endswith(".y4m") else "h264"
    assert (stream["codec_name"], stream["width"], stream["height"]) == (codec, 320, 240)
    assert stream["r_frame_rate"] == "100/1"
    frames = decode(path).reshape(-1, 320 * 240 * 3 // 2)
    assert len(frames) == 30
    assert (frames[0] != frames[-1]).any()


def check_caller(caller, output="out.mp4"):
    run(caller, output)
    check_video(output)


def check_program(program, output="sim.mp4"):
    run(program, "convert", "sim:", output, *SIMULATED)
    check_video(output)


def check_plugin(folder=None):
    """GStreamer finds it by itself, unless its folder is named."""
    env = {"GST_REGISTRY": str(Path.cwd() / "registry.bin"), "GST_PLUGIN_PATH": str(folder or "")}
    pipeline = (
        "videotestsrc num-buffers=30 ! video/x-bayer,width=320,height=240,framerate=100/1 "
        "! framelanedevelop ! framelaneh264enc ! filesink location=gst.h264"
    )
    run("gst-launch-1.0", *pipeline.split(), env=env)
    check_video("gst.h264")


def needed_libraries(binary):
    """Their names without "lib" and what follows: {"c", "avcodec"}."""
    rows = (line.split() for line in run("objdump", "-p", binary).splitlines())
    names = (row[1] for row in rows if row[:1] == ["NEEDED"])
    return {name[3:].partition(".so")[0] for name in names if name.startswith("lib")}
