"""Rigs that record, and that yield sets of frames."""

import gc
import os
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from rigs import (
    CLIP,
    LOOP,
    SIZE,
    aligned_length,
    clips,
    lossy_clips,
    number_of,
    numbered,
    push,
    rows,
    shown,
    tags_of,
)
from tools import files, probe, wait_for

import framelane
from framelane import ArgumentError, Camera, Identity, Output, Rig

PUSHED = CLIP | {"fps": 100, "trigger": "Line1"}  # At this rate a queue holds 16 frames.


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("torch")
    return request.param


def test_lossy_cameras_give_aligned_files_and_count_their_repeats(device):
    with Rig(lossy_clips(3), "cam{n}.mp4", duration=1, **CLIP | {"device": device}) as rig:
        assert rig.wait()
    assert aligned_length("cam0.mp4", "cam1.mp4", "cam2.mp4") == 50
    for number, stats in enumerate(rig.stats):
        statuses = [row["status"] for row in rows(f"cam{number}.mp4")]
        counts = {"ok": stats.frames_out, **stats.dropped_by}
        assert counts == {why: statuses.count(why) for why in ("ok", "camera", "corrupt", "queue")}
        assert stats.dropped == stats.repeated == 50 - stats.frames_out > 0
        assert (stats.triggered, stats.failure) == (True, None)
        assert rig.recorders[number].stats.device.startswith(device)


def test_a_camera_s_options_follow_the_rig_s():
    crop = (0, 0, 32, 16)
    cameras = [
        Camera("sim:", name="left", set={"DeviceSerialNumber": 77}, tags={"lens": "8 mm"}),
        Camera("sim:", "own.mkv", crop=None, outputs=[Output("small.mp4", crop=crop)], qp=30),
    ]
    shared = {"size": SIZE, "fps": 50, "frames": 8, "crop": (0, 0, 48, 32), "bitrate": 1e6}
    features = iter([("DeviceSerialNumber", "all")])
    with Rig(cameras, "day/{name}-{serial}.mp4", set=features, tags={"lab": 3}, **shared) as rig:
        rig.wait()
    assert [recorder.serial for recorder in rig.recorders] == ["77", "all"]
    widths = [probe(name)["width"] for name in ("day/left-77.mp4", "own.mkv", "small.mp4")]
    assert widths == [48, 64, 32]
    assert tags_of("day/left-77.mp4").items() >= {"lab": "3", "lens": "8 mm"}.items()
    assert "lens" not in tags_of("own.mkv")


@pytest.mark.parametrize(("to", "shape"), [(None, (48, 64)), ("rgb", (48, 64, 3))])
def test_every_index_has_its_set(to, shape, device):
    with Rig(lossy_clips(), to=to, frames=60, **CLIP | {"device": device}) as rig:
        sets = list(rig)
    assert [frames.index for frames in sets] == list(range(60))
    assert {"ok", "camera"} <= {status for frames in sets for status in frames.statuses}
    for frames in sets:
        assert [frame is not None for frame in frames] == list(frames.ok)
        for frame in filter(None, frames):
            assert (frame.shape, frame.device[:3]) == (shape, device[:3])
            assert number_of(np.asarray(frame)) == frame.identity.index == frames.index
    assert files() == ["clip.raw"]


def test_sets_come_while_it_records_with_options_of_their_own():
    half = Output(to="rgb_planar_f32", crop=(32, 0, 32, 16))
    with Rig(clips(), "cam{n}.mp4", to=half, frames=20, **CLIP) as rig:
        stacks = [np.asarray(frames) for frames in rig if frames.complete]
    assert aligned_length("cam0.mp4", "cam1.mp4") == 20
    assert stacks[0].shape == (2, 3, 16, 32)
    assert stacks[0] == pytest.approx(20 / 255, abs=0.002)


def test_raw_sets_are_not_developed_like_the_video():
    with Rig([Camera()], "a.mp4", to="raw", flip="h", white=100, **PUSHED) as rig:
        push(rig.recorders[0], [0])
        assert np.array_equal(rig.read(60)[0], numbered(0))


def test_a_reader_that_is_behind_costs_the_files_nothing():
    with Rig(clips(), "cam{n}.mp4", to="raw", frames=40, **CLIP) as rig:
        rig.wait()
        statuses = [frames.statuses for frames in rig]
    assert len(statuses) == aligned_length("cam0.mp4", "cam1.mp4") == 40
    assert ("queue", "queue") in statuses[20:]
    assert rig.recorders[0].output_stats[1].dropped > rig.stats[0].dropped


def test_a_missing_frame_is_none_or_filled_and_never_stacked_unseen(device):
    with Rig([Camera(), Camera()], **PUSHED | {"device": device}) as rig:
        push(rig.recorders[0], range(4))
        push(rig.recorders[1], [1, 3])
        first, _, third, last = (rig.read(60) for _ in range(4))
    assert (third.statuses, third.complete, third[1], len(third)) == (
        ("ok", "camera"),
        False,
        None,
        2,
    )
    assert not np.stack(first.filled())[1].any()
    assert np.array_equal(np.stack(third.filled()), [numbered(2), numbered(1)])
    assert np.array_equal(last, [numbered(3)] * 2)
    with pytest.raises(ArgumentError, match=r"camera 1 has no frame at index 2 .* filled\(\)"):
        np.asarray(third)
    assert rig.read() is None


@pytest.mark.parametrize("format", ["SRGGB10P", "BayerRG12", "nv12", "i420", "bgr", "rgb_planar"])
def test_raw_sets_hold_any_format_bit_for_bit(format):
    Path("a.raw").write_bytes(np.random.default_rng(1).integers(0, 16, 99_999, "u1").tobytes())
    described = {"format": format, "size": SIZE, "frames": 1, "fps": 50}
    (expected,) = framelane.open("a.raw", **described)
    with Rig(["a.raw"], **described) as rig:
        (frames,) = rig
    assert frames[0].format == expected.format
    assert np.array_equal(frames[0], expected)


def test_sets_become_one_tensor(torch):
    with Rig([Camera(), Camera()], to="rgb_planar_f16", **PUSHED | {"device": "cuda"}) as rig:
        push(rig.recorders[0], range(3), lambda picture: torch.tensor(picture, device="cuda"))
        push(rig.recorders[1], [0, 2])
        sets = [rig.read(60) for _ in range(3)]
    batch = torch.stack([torch.from_dlpack(frame) for frame in sets[1].filled()])
    assert (batch.is_cuda, batch.shape) == (True, (2, 3, 48, 64))
    assert batch[:, 0].float().cpu().numpy() * 255 == pytest.approx(
        np.stack([numbered(1), numbered(0)]), abs=0.6
    )


def test_pushed_frames_keep_their_places_and_packets_say_which_are_repeats():
    packets = []
    cameras = [Camera(serial="A1"), Camera(serial="B2")]
    with Rig(cameras, "{serial}.mp4", on_packet=packets.append, **PUSHED) as rig:
        push(rig.recorders[0], range(8))
        push(rig.recorders[1], [0, 1, 2])
        rig.recorders[1].report_corrupt(Identity(frame_id=503))
        push(rig.recorders[1], [4, 7])
    assert aligned_length("A1.mp4", "B2.mp4") == 8
    assert shown("B2.mp4") == [0, 1, 2, 2, 4, 4, 4, 7]
    statuses = ["ok", "ok", "ok", "corrupt", "ok", "camera", "camera", "ok"]
    assert [row["status"] for row in rows("B2.mp4")] == statuses
    assert [packet.status for packet in packets if packet.camera == 1] == statuses
    assert [(s.repeated, s.triggered, s.state) for s in rig.stats] == [
        (0, True, None),
        (3, True, None),
    ]
    with pytest.raises(ArgumentError, match="closed"):
        push(rig.recorders[0], [8])


def test_pushed_cameras_are_matched_by_their_own_numbers_and_clocks():
    with Rig([Camera(), Camera()], "cam{n}.mp4", **PUSHED) as rig:
        start = time.monotonic_ns()
        time.sleep(0.2)
        for index in range(12):
            for camera, first_id in enumerate([100, 70_000]):
                if (camera, index) not in [(1, 0), (0, 5)]:
                    host_ns = start + index * 10**7
                    identity = Identity(frame_id=first_id + index, host_ns=host_ns)
                    rig.recorders[camera].write(numbered(index), identity=identity)
    assert aligned_length("cam0.mp4", "cam1.mp4") >= 12
    assert (rows("cam1.mp4")[0]["status"], rows("cam0.mp4")[5]["status"]) == ("camera", "camera")


def test_fail_on_drop_raises_after_whole_files():
    rig = Rig(lossy_clips(), "cam{n}.mp4", frames=30, fail_on_drop=True, **CLIP)
    rig.wait()
    with pytest.raises(framelane.Error, match="drop"):
        rig.close()
    rig.close()
    assert aligned_length("cam0.mp4", "cam1.mp4") == 30


def test_trials_have_their_own_files_while_the_cameras_run_on():
    with Rig(clips(), "{trial}/cam{n}.mp4", pre_roll=0.2, **CLIP) as rig:
        assert rig.latest_trial is None
        wait_for(lambda: rig.stats[0].indices > 30)
        with rig.trial("walk") as walk:
            assert walk.running
            wait_for(lambda: rig.latest_trial.frames > walk.pre_roll_frames + 5)
        with pytest.raises(framelane.Error, match="exists"):
            rig.start_trial("walk")
        assert rig.start_trial().name == "001"
        wait_for(lambda: rig.latest_trial.frames > 30)
        numbered_trial = rig.stop_trial()
    assert rig.latest_trial == numbered_trial
    for trial in walk, numbered_trial:
        videos = [f"{trial.name}/cam{number}.mp4" for number in range(2)]
        assert aligned_length(*videos, first=trial.first_index) == trial.frames
        assert (trial.pre_roll_frames >= 10, trial.running) == (True, False)


@pytest.mark.parametrize("says_when", [False, True])
def test_a_burst_of_pushes_is_matched_by_its_host_times_or_else_is_warned_of(says_when, caplog):
    described = {"format": "gray8", "size": (64, 48), "fps": 50, "trigger": "Line1"}
    start = time.monotonic_ns()
    with Rig([Camera(), Camera()], "cam{n}.mp4", **described) as rig:
        for trigger in range(12):
            clock = trigger * 20_000_000
            for recorder in rig.recorders[: 1 if trigger < 2 else 2]:
                times = {"camera_ns": clock, "host_ns": start + clock if says_when else None}
                identity = framelane.Identity(frame_id=trigger, **times)
                recorder.write(np.zeros((48, 64), np.uint8), identity=identity)
    assert ("faster than its clock says" in caplog.text) != says_when
    if says_when:
        first, second = (framelane.read_frame_log(f"cam{n}.mp4") for n in range(2))
        assert set((first.frame_id - second.frame_id).compressed()) == {0}


def test_a_trial_ends_with_its_duration_an_exception_or_the_rig():
    with Rig(clips(), "cam{n}.mp4", trials=True, duration=0.4, **CLIP) as rig:
        with rig.trial("timed") as timed:
            assert rig.wait_for_trial()
        assert not rig.wait(0.01)

    def interrupt(rig):
        with rig.trial("cut"):
            wait_for(lambda: rig.latest_trial.frames > 3)
            raise KeyError

    with Rig(clips(), "cam{n}.mp4", trials=True, **CLIP) as rig:
        with pytest.raises(KeyError):
            interrupt(rig)
        cut = rig.latest_trial
        rig.start_trial("last")
        assert not rig.wait_for_trial(0.01)
        wait_for(lambda: rig.latest_trial.frames > 3)
    assert timed.frames == 20
    for trial in timed, cut, rig.latest_trial:
        videos = [f"cam{number}-{trial.name}.mp4" for number in range(2)]
        assert aligned_length(*videos, first=trial.first_index) == trial.frames


def test_the_newest_frame_is_there_for_a_preview(device):
    preview = Output(to="bgr", device=device)
    with Rig(clips(), "cam{n}.mp4", outputs=[preview], **CLIP | {"device": device}) as rig:
        for recorder in rig.recorders:
            frame = recorder.newest(timeout=60)
            assert number_of(np.asarray(frame)) == frame.identity.index % LOOP


def test_a_loop_on_another_thread_gets_every_set_and_on_packet_may_stop_the_rig():
    indices = []

    def stop_soon(packet):
        if packet.identity.index >= 10:
            rig.stop()

    def read_slowly():
        for frames in rig:
            indices.append(frames.index)
            wait_for(closed.is_set)

    closed = threading.Event()
    with Rig(clips(), "cam{n}.mp4", to="raw", on_packet=stop_soon, **CLIP) as rig:
        reader = threading.Thread(target=read_slowly)
        reader.start()
        wait_for(lambda: indices)
        rig.wait()
    closed.set()
    reader.join()
    assert indices == list(range(aligned_length("cam0.mp4", "cam1.mp4")))


def test_a_callback_that_waits_for_its_rig_is_told_so():
    watcher = Output(on_packet=lambda _: rig.wait())
    rig = Rig(clips(1), "a.mp4", outputs=[watcher], frames=10, **CLIP)
    rig.wait()
    with pytest.raises(framelane.Error, match="on_packet raised") as failure:
        rig.close()
    assert "cannot wait for its rig" in str(failure.value.__cause__)
    assert aligned_length("a.mp4") == 10


def test_a_camera_that_gives_nothing_fails_and_is_logged(caplog):
    rig = Rig([*clips(1), Camera(name="mute")], "cam{n}.mp4", **CLIP)
    rig.start()
    wait_for(lambda: rig.stats[0].frames_out > 3)
    with pytest.raises(framelane.IoError, match="mute: no frame came"):
        rig.close()
    assert "no frame came" in rig.stats[1].failure
    assert "no frame came" in caplog.text
    assert aligned_length("cam0.mp4") > 3


def test_a_rig_that_never_started_leaves_nothing():
    rig = Rig(clips(), "cam{n}.mp4", **CLIP)
    rig.stop()
    assert rig.wait()
    rig.close()
    assert files() == ["clip.raw"]


def test_an_interrupted_rig_lets_go_of_its_cameras_though_the_traceback_is_kept():
    def has_it_open():
        return any(
            link.resolve() == Path("clip.raw").resolve() for link in Path("/proc/self/fd").iterdir()
        )

    def interrupted():
        with Rig(["clip.raw"], to="raw", **CLIP | {"fps": 0.01}) as rig:
            assert has_it_open()
            for _ in rig:
                rig.read(0.01)

    clips()
    gc.disable()
    try:
        with pytest.raises(framelane.TimeLimitError) as kept:
            interrupted()
        assert not has_it_open()
        with pytest.raises(framelane.Error) as also_kept:
            Rig(["clip.raw", "clip.raw"], "same.mp4", **CLIP)
        assert not has_it_open()
    finally:
        gc.enable()
    assert kept.tb is not also_kept.tb


SIM = {"size": SIZE, "device": "cpu"}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Rig(), "needs cameras"),
        (lambda: Rig("sim:", "a.mp4"), "a list of them"),
        (lambda: Rig(["sim:"], "a.mp4", segment=3), "did you mean 'segment_seconds'"),
        (lambda: Rig(["sim:"], "a.mp4", duration=0), "duration is 0"),
        (lambda: Rig(["sim:"], "a.mp4", gaps="fill"), "'repeat', 'keep'"),
        (lambda: Rig(["sim:"], "a.mp4", set="Gain=1"), "a dict, or a list"),
        (lambda: Rig(["sim:"], "a.mp4", set={"Gain": None}), "a string, a number or a bool"),
        (lambda: Rig(["sim:"], auto=True), "add to='rgb'"),
        (lambda: Rig(["sim:"] * 2, "a.mp4", **SIM), "a.mp4"),
        (lambda: Rig(["sim:", Camera("sim:", size=(0, 1))], "{n}.mp4"), "camera 1: the size"),
        (lambda: Rig(["sim:", Camera("sim:", to="rgb")]), "to all or to none"),
        (lambda: Rig([Camera("sim:", serial="1")], "a.mp4"), "of its own"),
        (lambda: Rig([Camera(format="gray8")], "a.mp4"), "needs size and fps"),
        (lambda: Rig([Camera()], "a.mp4", gain=2, **CLIP), "gain would have no effect"),
        (lambda: Rig(["sim:"], "a.mp4", **SIM).read(), "add to='rgb'"),
        (lambda: Rig(["sim:"], "a.mp4", **SIM).start_trial(), "trials=True"),
        (lambda: Rig(["sim:"], "a.mp4", trials=True, **SIM).start_trial(""), "is empty"),
        (lambda: Rig(["sim:"], **SIM).recorders[0].write(numbered(0)), "has a source"),
        (lambda: Rig([Camera()], **CLIP).recorders[0].write(numbered(0)[:8]), "48"),
    ],
)
def test_wrong_calls_say_what_is_wrong(call, words):
    with pytest.raises((ArgumentError, TypeError), match=words):
        call()
    gc.collect()
    assert not os.listdir()
