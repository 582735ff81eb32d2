import shutil
import stat
from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest
from nibabel import cifti2, freesurfer, gifti

from cortexlearn import InputError, Loader
from cortexlearn.anatomy.surfaces.smoothing import smooth, smoothing_steps
from cortexlearn.anatomy.surfaces.templates import fsaverage5
from cortexlearn.dataset.surfaces import subjects_dir
from cortexlearn.dataset.surfaces.assembly import add_surfaces
from cortexlearn.dataset.surfaces.settings import SurfaceSettings
from cortexlearn.dataset.surfaces.surface import Surface
from cortexlearn.dataset.surfaces.workspace import Workspace
from cortexlearn.plugin.catalogue import load_catalogue
from datafiles import assemble, write
from made_surfaces import ball, write_stack, write_subject

IDS = ["sub-01", "sub-02", "sub-03", "sub-04"]
MESHES = {"lh": ball(seed=1), "rh": ball(seed=2)}
MAPS = np.random.default_rng(0).uniform(1, 4, (4, 300)).astype(np.float32) * MESHES["lh"].cortex


@pytest.fixture
def read(tmp_path):
    write_subject(tmp_path / "ball", MESHES)
    people = write(tmp_path / "people.csv", "subject,age\n" + "".join(f"{s},30\n" for s in IDS))

    def read(name="thickness", sources=(), plugins=(), jobs=1, template="ball", **settings):
        dataset = assemble(sources, needs_label=False, participants=people)
        return add_surfaces(
            dataset,
            {name: SurfaceSettings(template=template, **settings)},
            base=tmp_path,
            catalogue=load_catalogue(plugins),
            workspace=Workspace(tmp_path / "cache", jobs),
        ).surfaces[name]

    return read


def write_gifti(path, maps):
    arrays = [gifti.GiftiDataArray(values) for values in np.atleast_2d(maps)]
    gifti.GiftiImage(darrays=arrays).to_filename(path)


def write_nifti(path, maps):
    frames = np.atleast_2d(maps).T.reshape(50, 1, 6, -1, order="F")
    nibabel.Nifti1Image(frames, np.eye(4)).to_filename(path)


def write_cifti(path, maps):
    maps = np.atleast_2d(maps)
    right = cifti2.BrainModelAxis.from_mask(MESHES["rh"].cortex, "cortex_right")
    left = cifti2.BrainModelAxis.from_mask(MESHES["lh"].cortex, "cortex_left")
    values = np.hstack([np.ones((len(maps), len(right))), maps[:, left.vertex]])
    axes = cifti2.ScalarAxis(["map"] * len(maps)), right + left
    cifti2.Cifti2Image(values, axes).to_filename(path)


WRITERS = {
    ".mgh": write_stack,
    ".mgz": write_stack,
    ".shape.gii": write_gifti,
    ".nii.gz": write_nifti,
    ".dscalar.nii": write_cifti,
}


@pytest.mark.parametrize("suffix", [*WRITERS, ".thickness"])
def test_every_format_gives_the_same_maps(tmp_path, read, suffix):
    for number, values in enumerate(MAPS, 1):  # the ids are spelt otherwise in the files' names
        WRITERS.get(suffix, freesurfer.write_morph_data)(tmp_path / f"{number}.lh{suffix}", values)
    maps = read(lh=f"{{subject}}.lh{suffix}").maps
    assert list(maps) == ["lh"]
    assert maps["lh"].dtype == np.float32
    np.testing.assert_array_equal(maps["lh"], MAPS)
    if suffix in WRITERS:
        WRITERS[suffix](tmp_path / f"stack{suffix}", MAPS)
        np.testing.assert_array_equal(
            read(lh=f"stack{suffix}", order="people.csv").maps["lh"], MAPS
        )


@pytest.mark.parametrize(
    "order",
    [
        "sub-03\nsub-01\nsub-09\nsub-04\nsub-02\n",
        "fsid age\nsub-03 1\nsub-01 2\nsub-09 5\nsub-04 3\nsub-02 4\n",
        "row;scan_code\n1;sub-03\n2;sub-01\n5;sub-09\n3;sub-04\n4;sub-02\n",
        "GroupDescriptorFile 1\nClass a\n" + "".join(f"Input sub-0{n} a\n" for n in "31942"),
    ],
)
def test_the_order_file_says_whose_each_frame_is(tmp_path, read, order):
    write_stack(tmp_path / "stack.mgz", MAPS[[2, 0, 0, 3, 1]])
    write(tmp_path / "order.txt", order)
    np.testing.assert_array_equal(read(lh="stack.mgz", order="order.txt").maps["lh"], MAPS)


def test_a_labs_loader_supplies_a_surface(tmp_path, read):
    np.save(tmp_path / "maps.npy", MAPS[::-1])
    loader = Loader(
        "npy",
        lambda path: pd.DataFrame(np.load(path), index=IDS[::-1]),
        recognises=lambda path: path.suffix == ".npy",
    )
    np.testing.assert_array_equal(read(lh="maps.npy", plugins=[loader]).maps["lh"], MAPS)


def test_files_are_smoothed_only_up_to_the_width_asked_for(tmp_path, read):
    mesh = MESHES["lh"]
    for name, added in [("plain.mgh", 25), ("lh.fwhm15.mgh", 20), ("lh.fwhm25.mgh", 0)]:
        write_stack(tmp_path / name, MAPS)
        smoothed = read(lh=name, order="people.csv", fwhm=25).maps["lh"][0]
        np.testing.assert_array_equal(smoothed, smooth(MAPS[0], mesh, smoothing_steps(mesh, added)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lh": "three.mgh"}, "3 frames, but people.csv lists 4"),
        ({"lh": "short.mgh"}, "299 values, but the mesh has 300"),
        ({"rh": "stack.mgh"}, "sub-01, sub-02, sub-03, sub-04: rh: .*other hemisphere"),
        ({"lh": "rh.stack.mgh"}, "named for the other hemisphere"),
        ({"lh": "blank.mgh"}, r"2 of 4 scans cannot be used:\s+sub-02, sub-04: .*0 or NaN"),
        ({"lh": "copied.mgh"}, "sub-04: its map is the very same as that of sub-02"),
        ({"lh": "{subject}.mgh"}, "sub-02, sub-03, sub-04: no file matches"),
        ({"lh": "cut.mgh"}, "cut.mgh: it cannot be read as a map"),
        ({"lh": "stack.mgh", "order": None}, "does not say whose"),
        ({"lh": "stack.mgh", "order": "twice.txt"}, "(?s)sub-01: 2 frames.*sub-04: no frames"),
        ({"lh": "stack.mgh", "template": "fsaverage"}, "template 'fsaverage' is not"),
        ({}, "no source is a SUBJECTS_DIR"),
    ],
)
def test_faults_in_files_are_named(tmp_path, read, settings, words, monkeypatch):
    monkeypatch.delenv("FREESURFER_HOME", raising=False)
    stacks = {"three": MAPS[:3], "short": MAPS[:, 1:], "stack": MAPS, "sub-01": MAPS[0]}
    stacks["copied"] = MAPS[[0, 1, 2, 1]]
    for name, maps in (stacks | {"blank": MAPS * [[1], [0], [1], [np.nan]]}).items():
        write_stack(tmp_path / f"{name}.mgh", maps)
    (tmp_path / "cut.mgh").write_bytes((tmp_path / "stack.mgh").read_bytes()[:3000])
    write(tmp_path / "twice.txt", "sub-01\nsub-02\nsub-03\nsub-01\n")
    with pytest.raises(InputError, match=words):
        read(**{"order": "people.csv"} | settings)


@pytest.fixture
def subjects(tmp_path):
    for number, subject in enumerate(IDS):
        own = dict.fromkeys(MESHES, replace(ball(900 + number), cortex=np.ones(900 + number, bool)))
        measures = {"thickness": lambda m: 3 + m.sphere[:, 2] / 100, "area": lambda m: m.areas}
        write_subject(tmp_path / "subjects" / subject, own, **measures)
    return tmp_path / "subjects"


def test_subjects_own_maps_are_resampled_once_and_in_private(tmp_path, read, subjects, monkeypatch):
    block = read(sources=subjects, fwhm=0, jobs=2)
    assert not (tmp_path / "cache").exists()  # nothing is resampled until it is needed
    for side, mesh in MESHES.items():
        truth = (3 + mesh.sphere[:, 2] / 100) * mesh.cortex
        assert np.abs(block.maps[side] - truth).max() < 0.06
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o700
    monkeypatch.setattr(subjects_dir, "link_spheres", None)
    assert read(sources=subjects, fwhm=0).fingerprint == block.fingerprint
    for side in MESHES:
        (tmp_path / f"ball/label/{side}.cortex.label").unlink()
    totals = read("area", subjects).maps["lh"].sum(axis=1)
    assert totals == pytest.approx(ball(900).areas.sum(), rel=2e-3)


def test_qcache_is_used_only_if_every_subject_has_it(read, subjects):
    native = read(sources=subjects).maps["lh"]
    for subject, values in zip(IDS, MAPS, strict=True):
        np.testing.assert_array_equal(read(sources=subjects).maps["lh"], native)
        for side in MESHES:
            write_stack(subjects / subject / f"surf/{side}.thickness.fwhm10.ball.mgh", values)
    np.testing.assert_array_equal(read(sources=subjects).maps["lh"], MAPS)


def test_a_copied_subject_folder_is_refused(read, subjects):
    shutil.copytree(subjects / "sub-01", subjects / "sub-03", dirs_exist_ok=True)
    with pytest.raises(InputError, match="sub-03: its map is the very same as that of sub-01"):
        _ = read(sources=subjects).maps


def test_every_subject_without_surfaces_is_listed(read, subjects):
    (subjects / "sub-02/surf/rh.sphere.reg").unlink()
    (subjects / "sub-04/surf/lh.thickness").unlink()
    with pytest.raises(InputError, match=r"(?s)sub-02: .*rh.sphere.reg.*sub-04: .*lh.thickness"):
        read(sources=subjects)


def test_qcache_on_fsaverage_serves_fsaverage5_and_keeps_the_total(read, subjects, shared):
    file = shared / "data/surfaces/qcache/subject1/surf/lh.area.fwhm10.fsaverage.mgh"
    fine, sizes = nibabel.load(file).get_fdata().ravel(), np.arange(1, 5)
    for subject, size in zip(IDS, sizes, strict=True):
        shutil.rmtree(subjects / subject / "surf")
        write_stack(subjects / subject / "surf" / file.name, size * fine)
    maps = read("area", subjects, template=None).maps
    assert maps["lh"].sum(axis=1) == pytest.approx(sizes * fine.sum(), rel=1e-5)
    cortex = fsaverage5("lh").cortex
    assert maps["lh"][0, cortex] == pytest.approx(16 * fine[:10242][cortex], rel=0.01)


def test_prediction_gets_patch_means_without_the_medial_wall(tmp_path, read):
    mesh = fsaverage5("lh")
    maps = np.random.default_rng(0).uniform(1, 4, (4, len(mesh))).astype(np.float32)
    maps[0, 7] = 0
    write_stack(tmp_path / "stack.mgh", maps)
    block = read(lh="stack.mgh", order="people.csv", template=None)
    features, patches = block.select("Surfaces.thickness"), block.surface.patches["lh"]
    means = pd.DataFrame(maps.T).replace(0, np.nan).groupby(patches).mean().drop(index=-1)
    np.testing.assert_allclose(block.values(features), means.T, rtol=1e-6)
    assert not block.select("thickness")
    stored = Surface.from_bytes(block.surface.to_bytes())
    assert list(stored.columns) == features
    np.testing.assert_array_equal(stored.meshes["lh"].sphere, mesh.sphere)
