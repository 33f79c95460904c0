"""`video[i]` is the i-th frame that decoding from the start gives, in any process."""

import multiprocessing
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from arrays import noise
from tools import FFMPEG_4, PASSTHROUGH
from videos import COUNT, HEIGHT, PATTERN, WIDTH, X264, X265, entries, make, same_as, stacked

import framelane

UNEVEN = f"-vf setpts=N*N/200/TB+N/25/TB {PASSTHROUGH}"
OPEN_GOP = f"{X264}:open-gop=1"

# The steps that make each video. A later one reads the output of the one before.
VIDEOS = {
    "no B-frames": [f"{X264}:bframes=0 a.mp4"],
    "indexed fragments": [f"{X264}:bframes=0 -movflags frag_keyframe+dash+global_sidx a.mp4"],
    "uneven rate in MP4": [f"{UNEVEN} {X264}:bframes=0 a.mp4"],
    "B-frames in MP4": [f"{X264} a.mp4"],
    "B-frames in MKV": [f"{X264} a.mkv"],
    "B-frames in AVI": [f"{X264} a.avi"],
    "B-frames in TS": [f"{X264} a.ts"],
    "B-frames in FLV": [f"{X264} a.flv"],
    "slices": [f"{X264}:slices=4 a.mp4"],
    "cropped": [f"{X264}:crop-rect=0,4,6,8 a.mp4"],
    "HEVC with slices": [f"{X265}:slices=2:ctu=16 a.mp4"],
    "fragments": [f"{X264} -movflags frag_keyframe+empty_moov a.mp4"],
    "sound": [f"-f lavfi -i sine=d=3 {X264} a.mkv"],
    "open GOPs": [f"{OPEN_GOP} a.mp4"],
    "open GOPs in AVI": [f"{OPEN_GOP} a.avi"],
    "raw H.264": [f"{OPEN_GOP} a.h264"],
    "made-up timestamps": [f"{X264} a.h264", "-i a.h264 -c copy a.mp4"],
    "an edit list": [f"{OPEN_GOP} a.mp4", "-ss 0.55 -i a.mp4 -c copy b.mp4"],
    "uneven rate": [f"{UNEVEN} {X264} a.mkv"],
    "intra refresh": [f"{X264}:intra-refresh=1:bframes=0 a.mp4"],
    "intra refresh in TS": [f"{X264}:intra-refresh=1:keyint=12 a.ts"],
    "interlaced": [f"{X264}:interlaced=1 a.ts"],
    "HEVC": [f"{X265} a.mp4"],
    "raw HEVC": [f"{X265} a.hevc"],
    "HEVC from an open GOP on": [f"{X265} a.mkv", "-ss 0.6 -i a.mkv -c copy b.mkv"],
    "HEVC of 10 bits": [f"{X265} -pix_fmt yuv420p10le a.mkv"],
    "VP9": ["-c:v libvpx-vp9 -g 10 -cpu-used 8 a.webm"],
    "MPEG-4": ["-c:v mpeg4 -bf 2 -g 9 a.avi"],
    "MPEG-2": ["-c:v mpeg2video -bf 2 -g 9 a.mpg"],
    "FFV1": ["-c:v ffv1 -level 3 -g 7 a.mkv"],
    "Y4M": ["a.y4m"],
    "Y4M of 10 bits": ["-pix_fmt yuv420p10le -strict -1 a.y4m"],
}


def video_of(kind):
    first, *later = VIDEOS[kind]
    return [make(first), *(make(step, "") for step in later)][-1]


@pytest.mark.parametrize("kind", VIDEOS)
def test_every_index_is_ffmpegs_frame(kind, capfd, caplog):
    name = video_of(kind)
    video = framelane.open(name)
    expected = same_as(video, name)
    in_order = [(np.array(frame), frame.timestamp) for frame in video]
    assert np.array_equal([samples for samples, _ in in_order], expected)

    video = framelane.open(name)
    assert len(video) == len(expected)
    for index in [*np.random.default_rng(1).permutation(len(video)), *range(len(video))[::-1]]:
        frame = video[index]
        assert np.array_equal(frame, expected[index]), index
        assert (frame.timestamp, frame.identity.index) == (in_order[index][1], index)
    assert np.array_equal(stacked(video), expected)
    assert all(np.diff([time for _, time in in_order]) > 0)
    assert capfd.readouterr().err == ""
    assert "damaged" not in caplog.text
    assert "cut short" not in caplog.text


@pytest.mark.parametrize("kind", ["uneven rate", "an edit list", "B-frames in TS"])
def test_timestamps_are_the_files(kind):
    name = video_of(kind)
    key = "pkt_pts_time" if FFMPEG_4 else "pts_time"
    expected = [float(frame[key]) * 1e9 for frame in entries(name, "frames")]
    assert framelane.open(name)[:].timestamps == pytest.approx(expected, abs=1000)


def test_a_stream_that_starts_within_a_gop_starts_at_its_first_whole_frame(caplog):
    name = make(f"{X264} a.ts")
    expected = same_as(framelane.open(name), name)
    Path("b.ts").write_bytes(Path(name).read_bytes()[int(entries(name, "packets")[4]["pos"]) :])
    assert np.array_equal(stacked(framelane.open("b.ts")), expected[10:])
    assert np.array_equal(framelane.open("b.ts")[::-1], expected[:9:-1])
    assert "middle of a GOP" in caplog.text


def test_joined_streams_whose_timestamps_start_again():
    name = make(f"{X264} a.ts")
    expected = same_as(framelane.open(name), name)
    Path("b.ts").write_bytes(Path(name).read_bytes() * 2)
    video = framelane.open("b.ts")
    assert len(video) == 2 * COUNT
    for index in (75, 3, 41, 39, 40, 12):
        assert np.array_equal(video[index], expected[index % COUNT])


def test_a_batch_is_one_array_in_the_order_that_was_asked_for():
    video = framelane.open(make(f"{X264} a.mp4"), to="rgb_planar_f32")
    expected = stacked(video)
    for wanted in ([31, 2, -1, 2, 17], np.array([5, 4]), slice(3, 30, 7), slice(None, None, -9)):
        batch = video[wanted]
        assert (batch.shape, batch.dtype) == (expected[wanted].shape, np.float32)
        assert np.array_equal(np.from_dlpack(batch), expected[wanted])
        assert np.array_equal(stacked(batch), expected[wanted])
        assert [one.index for one in batch.identities] == list(np.arange(COUNT)[wanted])
    assert np.asarray(video[[]]).shape == (0, 3, HEIGHT, WIDTH)
    kept = [np.asarray(video[[n, n + 1]]) for n in range(12)]
    assert np.array_equal(kept, [expected[n : n + 2] for n in range(12)])


def test_a_batch_reads_each_gop_once():
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    name = make(f"-vf noise=alls=99:allf=t {X264}:qp=4 a.mp4", PATTERN.replace("96x64", "320x240"))
    video = framelane.open(name)
    len(video)
    before = bytes_read()
    video[np.random.default_rng(1).permutation(COUNT)]
    assert bytes_read() - before < 1.2 * os.path.getsize(name)


def test_indexing_leaves_the_iterator_where_it_is_and_seek_moves_it():
    video = framelane.open(make(f"{X264} a.mp4"), frames=30)
    assert [next(video).sequence, video[25].sequence, next(video).sequence] == [0, 25, 1]
    assert [frame.sequence for frame in video] == list(range(2, 30))
    video.seek(-3)
    assert [frame.sequence for frame in video] == [27, 28, 29]
    for index in (30, -31, [0, 30]):
        with pytest.raises(IndexError, match="there are 30"):
            video[index]
    for index in (1.5, "a", [True, False], np.ones(30, bool)):
        with pytest.raises(TypeError):
            video[index]


def test_automatic_levels_do_not_depend_on_the_order():
    raw = noise(6, 48, 64) // np.arange(1, 7, dtype=np.uint8)[:, None, None]
    raw.tofile("a.raw")
    video = framelane.open("a.raw", "bggr8", size=(64, 48), to="rgb", auto=True)
    assert np.array_equal(video[[5, 0, 3]], framelane.develop(raw[[5, 0, 3]], "bggr8", auto=True))


def test_headerless_frames_and_y4m_with_parameters():
    raw = noise(3, 4, 8)
    Path("a.raw").write_bytes(b"header" + raw.tobytes())
    video = framelane.open("a.raw", "gray8", size=(6, 4), stride=8, offset=6)
    held = [video[n % 3] for n in range(2, 14)]
    assert np.array_equal(stacked(held), raw[np.arange(2, 14) % 3, :, :6])

    Path("a.y4m").write_bytes(b"YUV4MPEG2 W2 H2\nFRAME Xa\nabcdefFRAME\nghijklFRAME Xbb\nmnopqr")
    assert np.asarray(framelane.open("a.y4m")[::-1]).tobytes() == b"mnopqrghijklabcdef"


@pytest.mark.parametrize("live", [False, True])
def test_a_camera_has_no_length(live):
    source = framelane.open("sim:", size=(64, 48), frames=2, live=live)
    for use in (len, pickle.dumps, lambda camera: camera[0]):
        with pytest.raises(TypeError, match="a camera"):
            use(source)
    assert source
    assert len(list(source)) > 0


class Clips:
    """A dataset as PyTorch wants it, which is opened in the parent."""

    def __init__(self, name):
        self.video = framelane.open(name)
        self.develop = framelane.Developer(to="bgr", flip="h")

    def __len__(self):
        return len(self.video)

    def __getitem__(self, index):
        return np.array(self.develop(self.video[index]))


def send_items(clips, indices, results):
    os.chdir("/")
    results.put([clips[index] for index in indices])
    clips.video.close()


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("output", [f"{X264} a.mp4", "a.y4m"])
def test_a_video_that_the_parent_has_used_works_in_a_child(method, output):
    clips = Clips(make(output))
    expected = np.stack([clips[index] for index in range(len(clips))])
    next(clips.video)
    context = multiprocessing.get_context(method)
    results = context.Queue()
    child = context.Process(target=send_items, args=(clips, [33, 4, 20], results))
    child.start()
    assert np.array_equal(results.get(timeout=60), expected[[33, 4, 20]])
    child.join()
    assert child.exitcode == 0
    assert np.array_equal(clips.develop(next(clips.video)), expected[1])


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pytorchs_data_loader(method):
    data = pytest.importorskip("torch.utils.data")
    clips = Clips(make(f"{X264} a.mp4"))
    expected = np.stack([clips[index] for index in range(len(clips))])
    order = np.random.default_rng(1).permutation(COUNT).tolist()
    loader = data.DataLoader(clips, 8, sampler=order, num_workers=2, multiprocessing_context=method)
    for _ in range(2):
        assert np.array_equal(np.concatenate(list(loader)), expected[order])
