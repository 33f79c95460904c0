"""cmake --install, after which the tree is moved."""

import re
from pathlib import Path

import pytest
from gpu_code import check_every_architecture, needs_cuda
from packaging_steps import (
    build_with_cmake,
    build_with_pkg_config,
    check_caller,
    check_plugin,
    check_program,
    configure_caller,
    files_in,
    needed_libraries,
    run,
)


@pytest.fixture
def release(released):
    return released("release")


@pytest.mark.parametrize("source", ["record.c", "record.cpp"])
@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config])
def test_a_caller_records(release, build, source):
    check_caller(build(source, release.prefix))


def test_the_program_needs_no_other_component(release):
    check_program(release.folder / "Program/bin/framelane")


def test_the_plugin_finds_the_library_beside_it(release):
    check_plugin(next(release.prefix.rglob("gstreamer-1.0")))


def test_the_components_share_only_the_licence(release):
    runtime, development, program, plugin = (
        files_in(release.folder / name)
        for name in ("Runtime", "Development", "Program", "GStreamer")
    )
    assert runtime | development | program | plugin == files_in(release.prefix)
    assert runtime & program == {"share/doc/framelane/LICENSE"}
    assert not development & (runtime | program)
    assert any(name.endswith("/libframelane.so.1") for name in runtime)


def test_find_package_checks_the_version(release):
    version = run(release.program, "--version").split()[-1]
    prefix = f"-DCMAKE_PREFIX_PATH={release.prefix}"
    configure_caller("record.c", prefix, f"-DVERSION={version}")
    assert "compatible" in configure_caller("record.c", prefix, "-DVERSION=99", status=1)


def test_find_package_sees_through_a_linked_lib_folder(release):
    """As /lib is a link to /usr/lib, with no /include beside it."""
    Path("lib").symlink_to(release.library.parent)
    check_caller(build_with_cmake("record.c", Path.cwd()))


def test_no_file_names_where_it_was_built_or_installed(release):
    for name in files_in(release.prefix):
        assert bytes(release.folder) not in (release.prefix / name).read_bytes(), name


def test_the_library_exports_its_headers_and_nothing_else(release):
    headers = "".join(path.read_text() for path in release.prefix.glob("include/framelane/*.h"))
    declared = set(re.findall(r"^FL_API [^(]*?(fl_\w+)\(", headers, re.MULTILINE))
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", release.library)
    assert set(exported.split()) == declared
    assert re.search(r"SONAME +libframelane\.so\.1\n", run("objdump", "-p", release.library))


def test_the_library_is_small_and_needs_nothing_of_nvidias(release):
    assert release.library.stat().st_size < 25_000_000
    for binary in (release.library, release.program):
        needed = needed_libraries(binary)
        assert "avcodec" in needed
        assert not [name for name in needed if name.startswith(("cu", "npp", "nv", "GL", "EGL"))]


@needs_cuda
def test_it_has_code_for_every_gpu(release):
    for binary in (release.library, release.program):
        check_every_architecture(binary)
