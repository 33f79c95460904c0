"""FetchContent from a git URL."""

import json
import re
import shutil
from pathlib import Path

import pytest
from gpu_code import needs_cuda
from packaging_steps import ROOT, check_caller, files_in, run


def configure(*options, languages="CXX", source="record.cpp", fetch=True, status=0):
    if fetch:
        commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
        options = (f"-DREPOSITORY={ROOT.as_uri()}", f"-DCOMMIT={commit}", *options)
    project = ["-GNinja", "-S", ROOT / "tests/packages/parent", "-B", "build"]
    choice = [f"-DLANGUAGES={languages}", f"-DSOURCE={source}"]
    listing = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    return run("cmake", *project, *choice, listing, *options, status=status)


def cache():
    text = Path("build/CMakeCache.txt").read_text()
    return dict(re.findall(r"^([\w-]+):\w+=(.*)$", text, re.MULTILINE))


def command_for(source):
    commands = json.loads(Path("build/compile_commands.json").read_text())
    return next(entry["command"] for entry in commands if entry["file"].endswith(source))


@pytest.mark.parametrize(("languages", "source"), [("CXX", "record.cpp"), ("C", "record.c")])
def test_a_parent_of_one_language_records(languages, source):
    configure("-DFRAMELANE_WARNINGS_AS_ERRORS=ON", languages=languages, source=source)
    run("cmake", "--build", "build")
    shutil.rmtree("build/_deps/framelane-src")
    check_caller("build/caller")


def test_the_parents_cache_and_flags_stay_as_they_were():
    configure(fetch=False)
    before, command = cache(), command_for("record.cpp")
    configure()
    after = cache()
    del before["CMAKE_NUMBER_OF_MAKEFILES"]
    assert {name: after[name] for name in before} == before
    assert "CMAKE_PROJECT_VERSION" not in after
    added = set(command_for("record.cpp").split()) ^ set(command.split())
    assert added == {f"-I{Path.cwd()}/build/_deps/framelane-src/include"}


def test_the_library_is_optimised_unless_the_parent_says_otherwise():
    configure()
    assert " -O3 " in command_for("plain/rows.cpp")
    configure("-DCMAKE_BUILD_TYPE=Debug")
    assert " -O" not in command_for("plain/rows.cpp")


def test_it_adds_the_library_and_nothing_else():
    configure()
    targets = run("ninja", "-C", "build", "-t", "targets", "all")
    assert set(re.findall(r"CMakeFiles/(\w+)\.dir", targets)) == {"caller", "framelane_objects"}
    assert "Total Tests: 0" in run("ctest", "--test-dir", "build", "--show-only")
    assert not list(Path("build").rglob("CPackConfig.cmake"))
    run("cmake", "--install", "build", "--prefix", "prefix")
    assert not files_in(Path("prefix"))


def test_the_program_and_install_rules_come_on_request():
    configure("-DFRAMELANE_CLI=ON", "-DFRAMELANE_INSTALL=ON")
    assert command_for("cli/main.cpp")
    rules = Path("build/_deps/framelane-build/cmake_install.cmake").read_text()
    assert "libframelane.so.1" in rules
    assert not list(Path("build").rglob("CPackConfig.cmake"))


@needs_cuda
def test_a_parent_may_enable_cuda_afterwards(monkeypatch):
    monkeypatch.delenv("CUDAARCHS", raising=False)
    configure("-DKERNEL=ON")
    run("cmake", "--build", "build", "--target", "kernel")


@needs_cuda
@pytest.mark.parametrize(("parents", "ours"), [("61;86", "sm_86"), ("52", "sm_75")])
def test_architectures_before_turing_are_left_to_the_parent(parents, ours):
    configure(f"-DARCHITECTURES={parents}", languages="CXX;CUDA")
    command = command_for("plain/develop.cu")
    assert ours in command
    assert not re.search(r"sm_[56]\d", command)


def test_a_parents_own_fmt_is_used_as_headers():
    configure("-DOWN_FMT=ON")
    assert "-DFMT_HEADER_ONLY" in command_for("base/log.cpp")


def test_one_error_names_every_missing_package():
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{n}=ON" for n in ("fmt", "CLI11", "nlohmann_json")]
    no_headers = ["-DCMAKE_FIND_ROOT_PATH=/none", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    message = configure("-DFRAMELANE_CLI=ON", *hidden, *no_headers, status=1)
    for package in ("libfmt-dev", "libhwy-dev", "libcli11-dev", "nlohmann-json3-dev"):
        assert package in message
