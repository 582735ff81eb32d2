"""An atlas of the user's own, traced from a ball whose regions are known."""

import json

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import Feature, InputError
from cortexlearn.plotting.atlas.geometry import by_geometry, surface
from cortexlearn.plotting.atlas.tracing import UNITS, trace_image
from cortexlearn.report import trace_atlas
from report_studies import BALL_REGIONS, ball, write_ball


@pytest.fixture
def files(tmp_path):
    return write_ball(tmp_path)


def trace(annotation, mesh):
    return trace_atlas({"lh": annotation, "rh": annotation}, {"lh": mesh, "rh": mesh})


def test_regions_show_in_the_views_that_face_them(files):
    geometry = surface(outlines := json.loads(json.dumps(trace(*files))))
    sides = {"lh": "Left", "rh": "Right"}
    views = {f"{sides[view.hemisphere]} {view.title}": view for view in geometry.views}

    def centre(title, side, key):
        return views[title].regions[side, key].vertices.mean(axis=0) / views[title].size

    assert centre("Left lateral", "lh", "gandsfront")[0] < 0.15
    assert centre("Left medial", "lh", "gandsfront")[0] > 0.85
    assert centre("Right lateral", "rh", "top")[1] > 0.85
    assert centre("Right lateral", "rh", "towardsright") == pytest.approx([0.5, 0.5], abs=0.05)
    assert ("lh", "towardsright") in views["Left medial"].regions
    assert ("lh", "towardsright") not in views["Left lateral"].regions
    assert ("lh", "top") not in views["Left ventral"].regions
    assert ("lh", "unknown") not in geometry.names
    feature = Feature("f", "region", "lh", "G_and_S_front", "ball", "area")
    assert list(by_geometry([feature], outlines).values()) == [[0]]
    assert not by_geometry([feature], None)


def test_gifti_files_give_the_same_outlines(files, tmp_path):
    gifti, (_, _, labels) = nibabel.gifti, ball()
    points, faces = nibabel.freesurfer.read_geometry(files[1])
    table = gifti.GiftiLabelTable()
    for key, name in enumerate(BALL_REGIONS):
        table.labels.append(gifti.GiftiLabel(key * 7))
        table.labels[-1].label = name
    keys = gifti.GiftiDataArray(np.int32(labels * 7), "label")
    mesh = [
        gifti.GiftiDataArray(np.float32(points), "pointset"),
        gifti.GiftiDataArray(np.int32(faces), "triangle"),
    ]
    gifti.GiftiImage(darrays=[keys], labeltable=table).to_filename(tmp_path / "a.label.gii")
    gifti.GiftiImage(darrays=mesh).to_filename(tmp_path / "a.surf.gii")
    assert trace(tmp_path / "a.label.gii", tmp_path / "a.surf.gii") == trace(*files)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("fault", ["absent", "empty", "text", "cut", "swapped"])
def test_a_bad_file_is_named(files, which, fault):
    bad, content = files[which], {"empty": b"", "text": b"subject,group\n" * 50}
    content |= {"cut": bad.read_bytes()[:5000], "swapped": files[1 - which].read_bytes()}
    bad.unlink()
    if fault != "absent":
        bad.write_bytes(content[fault])
    with pytest.raises(InputError, match=bad.name):
        trace(*files)


def test_files_of_different_meshes_are_refused(files):
    nibabel.freesurfer.write_geometry(files[1], np.eye(3), np.array([[0, 1, 2]]))
    with pytest.raises(InputError, match=r"labels 3000 vertices, but ball\.inflated has 3"):
        trace(*files)


def test_both_hemispheres_are_needed(files):
    with pytest.raises(InputError, match="each hemisphere"):
        trace_atlas({"lh": files[0]}, {"lh": files[1], "rh": files[1]})


def test_outlines_of_a_newer_format_are_refused():
    with pytest.raises(InputError, match="newer"):
        surface({"format_version": 2})


@given(st.integers(20, 45), st.integers(8, 14))
def test_a_traced_ring_keeps_its_area_and_its_hole(outer, inner):
    distance = np.hypot(*np.mgrid[-60:60, -60:60])
    image = np.select([distance < inner, distance < outer], [3, 2])
    rings = trace_image(image, {2: "ring"}, blur=1)["regions"]["ring"]
    corners = [np.reshape(ring, (-1, 2)).T / UNITS for ring in rings]
    area = sum(x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in corners) / 2
    assert abs(area) == pytest.approx(np.pi * (outer**2 - inner**2), rel=0.05)
