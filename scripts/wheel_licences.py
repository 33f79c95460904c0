"""Adds to a repaired wheel the licences of all that it holds. scripts/wheel calls this."""

import argparse
import glob
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

# What is compiled in, and so has no file of its own in the wheel.
COMPILED_IN = ["cli11", "cuda-cudart-static", "cuda-nvtx-dev", "fmt", "libgcc", "libhwy"]
COMPILED_IN += ["libstdcxx", "nanobind", "nlohmann_json", "nv-codec-headers", "yaml-cpp"]

# The libraries that are built from source packages.
BUILT = dict.fromkeys(["libavcodec", "libavformat", "libavutil", "libswscale"], "ffmpeg")
BUILT |= {"libtiff": "tiff", "libxml2": "libxml2"}

# Texts that conda-forge's licence files only refer to.
GPL_3 = "/usr/share/common-licenses/GPL-3"
REFERRED_TO = {"libgcc": GPL_3, "libstdcxx": GPL_3}
REFERRED_TO["pcre2"] = "/usr/share/doc/libpcre2-8-0/copyright"
REFERRED_TO["libjpeg-turbo"] = "/usr/share/doc/libjpeg*-turbo*/copyright"

GPL = {"x264", "x265"}


@dataclass
class Package:
    name: str
    version: str
    origin: str
    licences: list[Path]
    libraries: list[str]


def stem_of(library: str) -> str:
    """libgio-2.0.so.0 and auditwheel's libgio-2-1a2b3c4d.0.so.0 are both libgio-2."""
    return re.sub(r"-[0-9a-f]{8}$", "", library.partition(".")[0])


def conda_packages(prefix: Path) -> Iterator[Package]:
    for record in sorted(prefix.glob("conda-meta/*.json")):
        about = json.loads(record.read_text())
        texts = Path(about["extracted_package_dir"], "info/licenses").rglob("*")
        licences = [text for text in texts if text.is_file()]
        licences += [prefix / name for name in about["files"] if name.startswith("share/licenses/")]
        licences += map(Path, glob.glob(REFERRED_TO.get(about["name"], "")))
        files = map(Path, about["files"])
        libraries = [stem_of(file.name) for file in files if file.match("lib/*.so.*")]
        origin = f"conda-forge; {about['license']}"
        yield Package(about["name"], about["version"], origin, licences, libraries)


def source_packages(folder: Path) -> Iterator[Package]:
    for changelog in sorted(folder.glob("*/debian/changelog")):
        name, version = re.findall(r"^(\S+) \((.*?)\)", changelog.read_text())[0]
        root = changelog.parents[1]
        licences = [root / "debian/copyright", *root.glob("COPYING*"), *root.glob("LICENSE*")]
        libraries = [library for library, package in BUILT.items() if package == name]
        yield Package(name, version, "the distribution's source package", licences, libraries)


def version_of(package: str) -> str:
    query = ["dpkg-query", "--show", "--showformat=${Version}", package]
    return subprocess.check_output(query, text=True)


def installed_packages() -> Iterator[Package]:
    nanobind = metadata.distribution("nanobind")
    texts = [Path(file.locate()) for file in nanobind.files or () if "LICENSE" in file.name]
    yield Package("nanobind", nanobind.version, "PyPI; BSD-3-Clause", texts, [])
    headers = [Path("/usr/include/ffnvcodec/dynlink_loader.h")]  # Each starts with its licence.
    yield Package("nv-codec-headers", version_of("libffmpeg-nvenc-dev"), "MIT", headers, [])
    texts = [
        Path("/usr/share/doc/libaravis-0.8-0/copyright"),
        Path("/usr/share/common-licenses/LGPL-2"),
    ]
    origin = "the distribution's package"
    yield Package("aravis", version_of("libaravis-0.8-0"), origin, texts, ["libaravis-0"])


def held_in(wheel: Path, known: list[Package]) -> list[Package]:
    """The first of `known` for each part. A part without a licence ends the program."""
    held: dict[str, Package] = {}
    for part in [*COMPILED_IN, *(stem_of(file.name) for file in wheel.glob("framelane.libs/*"))]:
        package = next((one for one in known if part in (one.name, *one.libraries)), None)
        if package is None or not package.licences:
            sys.exit(f"the wheel holds {part}, and no licence of it was found")
        held[package.name] = package
    return sorted(held.values(), key=lambda package: package.name)


def add_licences(wheel: Path, packages: list[Package]) -> None:
    info = next(wheel.glob("*.dist-info"))
    for package in packages:
        folder = info / "licenses" / package.name
        folder.mkdir()
        for text in package.licences:
            shutil.copyfile(text, folder / text.name)
    rows = [f"{one.name} {one.version} ({one.origin})\n" for one in packages]
    (info / "licenses/BUNDLED").write_text("".join(rows))

    terms = "Apache-2.0 AND LGPL-2.1-or-later AND LicenseRef-BUNDLED"
    if GPL & {package.name for package in packages}:
        terms += " AND GPL-2.0-or-later"
    names = sorted(path.relative_to(info / "licenses") for path in info.glob("licenses/*/*"))
    fields = [f"License-Expression: {terms}", *(f"License-File: {n}" for n in ["BUNDLED", *names])]
    before, _, after = (info / "METADATA").read_text().partition("License-Expression: Apache-2.0")
    (info / "METADATA").write_text(before + "\n".join(fields) + after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("destination", type=Path)
    parser.add_argument("--conda", type=Path, nargs="+", required=True)
    parser.add_argument("--sources", type=Path, required=True)
    given = parser.parse_args()
    known = [*source_packages(given.sources), *installed_packages()]
    known += [package for prefix in given.conda for package in conda_packages(prefix)]

    tool = [sys.executable, "-m", "wheel"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*tool, "unpack", "-d", folder, given.wheel], check=True)
        unpacked = next(Path(folder).iterdir())
        add_licences(unpacked, held_in(unpacked, known))
        given.destination.mkdir(exist_ok=True)
        subprocess.run([*tool, "pack", "-d", given.destination, unpacked], check=True)


if __name__ == "__main__":
    main()
