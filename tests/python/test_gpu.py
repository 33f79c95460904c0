"""With real PyTorch and CuPy, on side streams. Each stall is checked to have lasted."""

import contextlib
import gc
import os
import threading
import time

import numpy as np
import pytest
from arrays import OnlyCudaInterface, OnlyDlpack, OnlyLegacyDlpack, lumas, noise, run_python
from tools import decode, probe, times

import framelane
from framelane import Recorder, develop

STALL = 600_000_000  # Cycles: about a third of a second.
RAW = noise(240, 320)


class PyTorch:
    def __init__(self, torch):
        self.module = torch
        self.stream = torch.cuda.Stream
        self.on = torch.cuda.stream

    def array(self, values):
        return self.module.tensor(values, device="cuda")

    def values(self, array):
        return array.cpu().numpy()

    def copy(self, array):
        return array.clone()

    def stall(self):
        """Returns a function that tells whether the current stream is still stalled."""
        self.module.cuda._sleep(STALL)
        end = self.module.cuda.current_stream().record_event()
        return lambda: not end.query()

    def settle(self):
        self.module.cuda.synchronize()


class CuPy:
    def __init__(self, cupy):
        self.module = cupy
        self.array, self.values, self.copy = cupy.array, cupy.asnumpy, cupy.copy
        self.settle = cupy.cuda.runtime.deviceSynchronize
        self.spin = cupy.RawKernel(
            """extern "C" __global__ void spin(long long cycles) {
                for (long long end = clock64() + cycles; clock64() < end;) {}
            }""",
            "spin",
        )

    def stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def on(self, stream):
        return stream

    def stall(self):
        self.spin((1,), (1,), (np.int64(STALL),))
        end = self.module.cuda.get_current_stream().record()
        return lambda: not end.done


@pytest.fixture(params=[("torch", PyTorch), ("cupy", CuPy)], ids=["torch", "cupy"])
def gpu(request):
    name, adapter = request.param
    library = adapter(request.getfixturevalue(name))
    # The first launch of a kernel may wait for the whole device, which would end a stall.
    warm = library.array(RAW)
    warm[...] = library.copy(warm)
    warm[...] = 0
    library.copy(develop(warm, "bggr8"))
    library.settle()
    return library


def same(array, wanted):
    return np.abs(np.asarray(array, float) - wanted).max() <= 1


@contextlib.contextmanager
def produced_late(gpu):
    """RAW on a side stream, where it arrives after a stall and is wiped after the block."""
    real, raw, side = gpu.array(RAW), gpu.array(RAW * 0), gpu.stream()
    gpu.settle()
    with gpu.on(side):
        stalled = gpu.stall()
        raw[...] = real
        yield raw, stalled
        raw[...] = 0
    gpu.settle()


def test_the_result_is_the_library_s_own_and_nothing_waits(gpu):
    with produced_late(gpu) as (raw, stalled):
        rgb = develop(raw, "BayerBG8")
        seen = gpu.copy(rgb)
        assert stalled()
    assert type(rgb) is type(raw)
    assert same(gpu.values(seen), develop(RAW, "bggr8"))


def test_another_stream_is_ordered_both_ways(gpu):
    other = gpu.stream()
    with produced_late(gpu) as (raw, stalled):
        with gpu.on(other):
            gpu.stall()
            gpu.stall()
        seen = gpu.copy(develop(raw, "bggr8", stream=other))
        assert stalled()
    assert same(gpu.values(seen), develop(RAW, "bggr8"))


@pytest.mark.parametrize("only", [OnlyDlpack, OnlyLegacyDlpack, OnlyCudaInterface])
def test_the_protocols_alone_keep_the_order(gpu, only):
    def shown(array):
        if only is OnlyCudaInterface and isinstance(gpu, PyTorch):  # It names no stream itself.
            return only(array, stream=gpu.module.cuda.current_stream().cuda_stream)
        return only(array)

    out = gpu.array(np.zeros((240, 320, 3), np.uint8))
    with produced_late(gpu) as (raw, _):
        frame = develop(shown(raw), "bggr8")
    with produced_late(gpu) as (raw, _):
        develop(shown(raw), "bggr8", out=shown(out))
        seen = gpu.copy(out)
    assert (type(frame), frame.device) == (framelane.Frame, "cuda:0")
    assert same(frame, develop(RAW, "bggr8"))
    assert same(gpu.values(seen), develop(RAW, "bggr8"))


@pytest.mark.parametrize("take", ["from_dlpack", "legacy", "interface"])
def test_a_consumer_s_stream_waits_for_the_frame(gpu, take):
    work, consumer = gpu.stream(), gpu.stream()
    with produced_late(gpu) as (raw, stalled):
        frame = develop(OnlyDlpack(raw), "bggr8", stream=work)
        with gpu.on(consumer):
            if take == "interface":
                interface = OnlyCudaInterface(frame)
                seen = develop(interface, stream=consumer)
            else:
                shown = frame if take == "from_dlpack" else OnlyLegacyDlpack(frame)
                seen = gpu.copy(gpu.module.from_dlpack(shown))
        assert stalled()
        gpu.settle()
    assert same(seen if take == "interface" else gpu.values(seen), develop(RAW, "bggr8"))


def test_managed_memory_is_found_whichever_device_dlpack_names(cupy):
    class Managed(OnlyDlpack):
        def __dlpack_device__(self):
            return 13, 7  # The number means nothing for managed memory.

    mosaic = noise(32, 48)
    managed = cupy.ndarray(mosaic.shape, mosaic.dtype, cupy.cuda.malloc_managed(mosaic.nbytes))
    managed.set(mosaic)
    result = develop(Managed(managed), "bggr8")
    assert result.device == "cuda:0"
    assert np.abs(np.asarray(result).astype(int) - develop(mosaic, "bggr8")).max() <= 1


def test_pytorch_in_and_cupy_out(torch, cupy):
    source, target = PyTorch(torch), CuPy(cupy)
    out = cupy.zeros((3, 240, 320), np.float16)
    with produced_late(source) as (raw, _), target.stream():
        target.stall()
        target.stall()
        seen = develop(raw, "bggr8", out=out).copy()
    assert same(seen.get().astype(float) * 255, develop(RAW, "bggr8", to="rgb_planar"))


def test_an_input_that_is_dropped_outlasts_the_work(gpu):
    side = gpu.stream()
    raw = gpu.array(RAW)
    gpu.settle()
    with gpu.on(side):
        stalled = gpu.stall()
        rgb = develop(raw, "bggr8")
    del raw
    for junk in [gpu.module.empty_like(rgb[..., 0]) for _ in range(8)]:
        junk[...] = 0
    assert stalled()
    gpu.settle()
    assert same(gpu.values(rgb), develop(RAW, "bggr8"))


def test_views_batches_and_mixed_places(gpu):
    batch = noise(4, 60, 90)
    for view in (lambda a: a, lambda a: a[::2, 3:51, 5:69], lambda a: a[:, :, ::2]):
        wanted = develop(view(batch), "bggr8")
        assert same(gpu.values(develop(view(gpu.array(batch)), "bggr8")), wanted)
        assert same(develop(view(gpu.array(batch)), "bggr8", out=np.empty_like(wanted)), wanted)
        out = gpu.array(np.zeros((*wanted.shape[:-1], 6), np.float32))[..., ::2]
        assert same(gpu.values(develop(view(batch), "bggr8", out=out)) * 255, wanted)
    with pytest.raises(ValueError, match=r"as uint8, and the array is .*int32"):
        develop(gpu.array(RAW.astype(np.int32)), "bggr8")


def test_pytorch_s_own_layouts(torch):
    raw = torch.tensor(noise(2, 1, 48, 64), device="cuda")
    planar = develop(raw, "bggr8", to="rgb_planar_f16", mean=[0.5] * 3, scale=[2] * 3)
    out = torch.zeros_like(planar, memory_format=torch.channels_last)
    assert torch.equal(develop(raw, "bggr8", out=out, mean=[0.5] * 3, scale=[2] * 3), planar)
    assert develop(raw.cpu().pin_memory(), "bggr8").device.type == "cpu"
    learnt = torch.ones(3, 8, 8, device="cuda", requires_grad=True)
    assert develop(learnt).min() == 255
    with pytest.raises(ValueError, match="gradient"):
        develop(learnt.detach().clone(), out=learnt)
    with pytest.raises(ValueError, match=r"is torch\.bfloat16"):
        develop(learnt.bfloat16())


def numbered(count):
    np.repeat(np.arange(count, dtype=np.uint8), 240 * 320).tofile("a.raw")
    return framelane.open("a.raw", "bggr8", size=(320, 240), to="rgb", device="cuda")


@pytest.mark.parametrize("take", ["from_dlpack", "asarray"])
def test_a_frame_is_not_reused_under_pending_work(gpu, take):
    source, side = numbered(40), gpu.stream()
    if take == "asarray" and isinstance(gpu, PyTorch):
        take = "as_tensor"
    options = {"device": "cuda"} if take == "as_tensor" else {}
    with gpu.on(side):
        stalled = gpu.stall()
        seen = [gpu.copy(getattr(gpu.module, take)(next(source), **options))]
        assert stalled() or take != "from_dlpack"
        seen += [gpu.copy(getattr(gpu.module, take)(frame, **options)) for frame in source]
    gpu.settle()
    assert [set(gpu.values(array).ravel()) for array in seen] == [{i} for i in range(40)]


def address(array):
    return array.__cuda_array_interface__["data"][0]


def test_frames_go_round_unless_they_are_kept(gpu):
    kept = [gpu.module.from_dlpack(frame) for frame in numbered(250)]
    assert [int(array.max()) for array in kept] == list(range(250))
    assert len({address(gpu.module.from_dlpack(frame)) for frame in numbered(250)}) <= 6


def test_an_export_without_an_end_leaves_the_pool(torch):
    source = numbered(4)
    for export in (lambda f: f.__cuda_array_interface__, lambda f: f.__dlpack__(stream=-1)):
        export(next(source))
        framelane._core.run_errands()
        assert not source._spares._returned
    next(source).__dlpack__(stream=1)
    framelane._core.run_errands()
    assert source._spares._returned
    with pytest.raises(ValueError, match="no stream 0"):
        next(source).__dlpack__(stream=0)


def test_an_array_may_outlive_its_stream_and_end_on_another_thread(cupy):
    source = numbered(2)
    with cupy.cuda.Stream(non_blocking=True):
        held = [cupy.from_dlpack(next(source))]
    gc.collect()
    thread = threading.Thread(target=held.clear)
    thread.start()
    thread.join()
    assert cupy.from_dlpack(next(source)).get().min() == 1


@pytest.mark.parametrize("live", [False, True])
def test_one_tensor_rewritten_behind_a_stall_gives_every_frame(gpu, live):
    picture, count = gpu.array(np.zeros((240, 320, 3), np.uint8)), 8 if live else 40
    gpu.settle()
    with Recorder("a.mp4", fps=100, live=live) as video, gpu.on(gpu.stream()):
        for number in range(3):  # The first frames load the encoder's kernels.
            picture[...] = 6 * number
            video.write(picture)
        while video.stats.frames_out < 3:
            time.sleep(0.001)
        stalled = gpu.stall()
        for number in range(3, count):
            picture[...] = 6 * number
            video.write(picture)
            assert number > 3 or stalled()
        picture[...] = 255
    assert lumas(decode("a.mp4"), 240, 320) == pytest.approx(range(0, 6 * count, 6), abs=2)
    assert (video.stats.device, probe("a.mp4")["codec_name"]) == ("cuda:0", "h264")


@pytest.mark.parametrize(
    "options", [{}, {"encoder": "software"}, {"size": (64, 48), "device": "cpu"}]
)
@pytest.mark.parametrize(
    ("format", "to"), [("rgb", "rgb_planar"), ("nv12", "nv12"), ("bggr8", "gray8")]
)
def test_batches_of_raw_rgb_and_nv12(gpu, format, to, options):
    levels = np.arange(0, 240, 20, dtype=np.uint8)
    batch = develop(gpu.array(np.tile(levels[:, None, None], (48, 64))), "gray8", to=to)
    with Recorder("a.mp4", format, **options) as video:
        video.write(batch[:-1])
        video.write(gpu.values(batch[-1]))
    assert lumas(decode("a.mp4"), 48, 64) == pytest.approx(levels, abs=2)


def test_a_stuck_output_holds_back_a_batch_and_loses_none_of_it(gpu):
    out, into = os.pipe()
    batch = noise(40, 240, 320, 3)
    arrays = gpu.array(batch)
    gpu.settle()

    def record():
        with Recorder(f"/dev/fd/{into}", container="rgb", overwrite=True) as video:
            video.write(arrays)
        os.close(into)

    writer = threading.Thread(target=record)
    writer.start()
    writer.join(1)
    assert writer.is_alive()
    with open(out, "rb") as pipe:
        assert pipe.read() == batch.tobytes()


def test_timestamps_reach_the_file(gpu):
    with Recorder("a.mkv", fps=100) as video:
        video.write(gpu.array(noise(3, 48, 64, 3)), timestamp=[5_000_000, 25_000_000, 95_000_000])
    assert times("a.mkv") == pytest.approx([0, 0.02, 0.09])


def test_doubles_and_padded_rows(gpu):
    picture = noise(48, 64, 3)
    doubles = gpu.array(picture / 255)
    assert same(gpu.values(develop(doubles)), picture)
    out = gpu.array(np.zeros((3, 48, 64)))
    assert same(gpu.values(develop(doubles, out=out)) * 255, picture.transpose(2, 0, 1))
    with Recorder("a.rgb") as video:
        video.write(doubles)
    assert same(np.fromfile("a.rgb", "u1"), picture.ravel())
    words = picture[..., 0].astype("u2") * 16
    rows = gpu.array(np.pad(words.view("u1"), ((0, 0), (0, 32))))
    assert same(gpu.values(develop(rows, "SBGGR12", size=(64, 48))), develop(words, "SBGGR12"))


def test_a_single_call_is_checked_without_a_wait(gpu, caplog):
    wrong = gpu.array(noise(48, 64, 3).astype("f4"))
    develop(wrong / 255)
    developer = framelane.Developer()
    gpu.settle()
    with gpu.on(gpu.stream()):
        stalled = gpu.stall()
        developer(wrong)
        assert stalled()
    gpu.settle()
    end = time.monotonic() + 5
    while not caplog.messages and time.monotonic() < end:
        time.sleep(0.001)
        framelane._core.run_errands()
    assert ["try white=255" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("live", [False, True])
def test_each_recording_of_one_wrong_tensor_is_told_once(gpu, caplog, live):
    wrong = gpu.array(noise(48, 64, 3).astype("f4"))
    for count in (1, 2):
        with Recorder(f"{count}.mp4", live=live, flip="h") as video:
            video.write(wrong)
        assert ["try white=255" in message for message in caplog.messages] == [True] * count


def test_a_script_that_ends_at_once_is_told(torch):
    done = run_python("import torch; framelane.develop(torch.rand(8, 8, 3).cuda() * 255).cpu()")
    assert (done.returncode, done.stderr.count("try white=255")) == (0, 1), done.stderr


@pytest.mark.parametrize("kept", [True, False])
def test_what_was_drawn_into_a_frame_is_recorded_with_it(gpu, kept):
    frame, side = next(numbered(1)), gpu.stream()
    with Recorder("a.rgb", "rgb", size=(320, 240)) as video:
        video.write(frame)
        with gpu.on(side):
            array = gpu.module.from_dlpack(frame)
            gpu.stall()
            array[...] = 200
        if not kept:
            del array
        frame._handle.restamp((10**9, None))
        video.write(frame)
    assert list(np.fromfile("a.rgb", "u1").reshape(2, -1).mean(1)) == [0, 200]
