"""Each way to get framelane, as a user meets it. scripts/test-packages runs these."""

import functools
import shutil

import pytest
from packaging_steps import ROOT, Release, run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Builds a preset from the last commit. Its sources and build tree are gone afterwards."""

    @functools.cache
    def release(preset):
        folder = tmp_path_factory.mktemp(preset)
        source = folder / "source"
        build = source / "build" / preset
        run("git", "clone", ROOT, source)
        options = ["TESTS=OFF", "BENCHMARKS=OFF", "WARNINGS_AS_ERRORS=ON"]
        run("cmake", "--preset", preset, *(f"-DFRAMELANE_{o}" for o in options), cwd=source)
        run("cmake", "--build", build)

        made = Release(folder)
        run("cmake", "--install", build, "--prefix", folder / "first")
        (folder / "first").rename(made.prefix)
        for component in ("Runtime", "Development", "GStreamer", "Program"):
            run(
                "cmake",
                "--install",
                build,
                "--prefix",
                folder / component,
                "--component",
                component,
            )
        if preset == "release" and shutil.which("dpkg-shlibdeps"):
            run("cpack", "-B", folder, cwd=build)
            shutil.rmtree(folder / "_CPack_Packages")
        shutil.rmtree(source)
        return made

    return release
