"""FFV1 from arrays, and back into them."""

import numpy as np
import pytest

import framelane


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.parametrize(
    ("frames", "format"),
    [
        (noise(3, 47, 65, dtype=np.uint16), "gray16"),
        (noise(3, 47, 65, 3), None),
        (noise(3, 47, 65, 3), "bgr"),
        (noise(3, 47, 65, 4), None),
        (noise(3, 3, 47, 65), None),
        (noise(3, 47, 65, 3, dtype=np.uint16), None),
        (noise(3, 47, 65), "grbg8"),
        (noise(3, 72, 64), "nv12"),
        (noise(3, 48, 64, 2), "yuyv"),
    ],
)
def test_arrays_come_back_as_they_were(frames, format):
    with framelane.Recorder("a.mkv", codec="ffv1", format=format) as video:
        for frame in frames:
            video.write(frame)
    with framelane.open("a.mkv") as video:
        assert len(video) == 3
        assert np.array_equal(np.asarray(video[2]), frames[2])
        assert np.array_equal([np.array(video[i]) for i in range(3)], frames)


@pytest.mark.parametrize(
    "look",
    [
        {"auto": True},
        {"auto": True, "black": 0, "gamma": "none"},
        {"wb": "auto", "flip": "h"},
        {"white": 200, "crop": (1, 2, 40, 30), "demosaic": "best"},
    ],
)
def test_the_options_that_were_kept_develop_it_later(look):
    raw = next(iter(framelane.open("sim:", size=(96, 64), frames=1)))
    with framelane.Recorder("a.mkv", codec="ffv1", **look) as video:
        video.write(raw)
    with framelane.open("a.mkv") as video:
        assert np.array_equal(video[0], raw)
        assert np.array_equal(framelane.develop(video[0]), framelane.develop(raw, **look))


def test_packets_come_with_what_decodes_them():
    av = pytest.importorskip("av")
    frames, packets = noise(2, 47, 65), []
    with framelane.Recorder(None, codec="ffv1", format="gray8", on_packet=packets.append) as video:
        for frame in frames:
            video.write(frame)
    decoder = av.CodecContext.create("ffv1", "r")
    decoder.extradata, decoder.width, decoder.height = packets[0].configuration, 65, 47
    decoder.thread_count = 1
    decoded = [picture for one in packets for picture in decoder.decode(av.Packet(one.data))]
    assert np.array_equal([picture.to_ndarray() for picture in decoded], frames)


def test_segments_that_are_read_as_one_keep_their_identities():
    options = {"codec": "ffv1", "format": "gray8", "fps": 50, "live": True, "segment_seconds": 0.04}
    with framelane.Recorder("a.mkv", **options) as video:
        for index, frame in enumerate(noise(4, 48, 64)):
            video.write(frame, timestamp=index * 20_000_000)
    apart = [frame.identity for n in range(2) for frame in framelane.open(f"a-{n:06}.mkv")]
    assert [identity.index for identity in apart] == [0, 1, 2, 3]
    assert all(identity.host_ns for identity in apart)
    assert [frame.identity for frame in framelane.open("a-*.mkv")] == apart
