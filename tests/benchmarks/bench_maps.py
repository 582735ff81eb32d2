"""Group maps and prediction on simulated surfaces: speed, memory and false positives.

    python tests/benchmarks/bench_maps.py speed PEERS_PYTHON [--quick]   about 3 minutes
    python tests/benchmarks/bench_maps.py memory [--quick]               about 1 minute
    python tests/benchmarks/bench_maps.py prediction [--quick]           about 1 minute
    python tests/benchmarks/bench_maps.py errors [--quick]               about 2 minutes

PEERS_PYTHON is an interpreter that has what ../shared/reference/map_peers.py asks for. The shared
fsaverage has only a left hemisphere, which stands in for the right one too.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel import freesurfer
from timing import CORTEX, SHARED, timed, timed_command

from cortexlearn import load_results, run_study
from cortexlearn.anatomy.surfaces.smoothing import smooth, smoothing_steps
from cortexlearn.anatomy.surfaces.templates import find_template
from cortexlearn.api.preparation import prepare
from cortexlearn.api.run import run_prepared
from cortexlearn.simulate.surfaces import planted_patch

sys.path.append(str(Path(__file__).parents[1]))
from made_surfaces import ball, write_stack, write_subject

QUICK = "--quick" in sys.argv
CORRECTIONS = ("max-t", "cluster", "tfce")
# Reading is not counted, and nor is a peer's fixed cost, which a run of one permutation measures.
PEER_DRIVER = """
import json, sys, time
import map_peers
data, counts, found = map_peers.load(*sys.argv[1:4]), json.loads(sys.argv[4]), {}
for correction, count in counts.items():
    times = []
    map_peers.PEERS[correction][1](data[0][:2000], data[1], data[2][:2000, :2000], 3)  # warms up
    for permutations in (1, 1, count):  # the first call at full size is slower than later ones
        start = time.perf_counter()
        map_peers.PEERS[correction][1](*data, permutations)
        times.append(time.perf_counter() - start)
    found[correction] = (times[2] - min(times[:2])) / (count - 1)
print(json.dumps(found))
"""


def write_cohort(folder, template, people, effect=0.0, sources=100):
    """Stacks of thickness smoothed by 10 mm. Beyond `sources` people, they are mixtures of maps."""
    for file in (SHARED / "data/surfaces" / template).glob("*/lh.*"):
        for side in ("lh", "rh"):
            link = folder / "template" / file.parent.name / f"{side}{file.name[2:]}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    mesh, random = find_template(Path("template"), folder, [])["lh"], np.random.default_rng(0)
    steps, patient = smoothing_steps(mesh, 10), np.arange(people) % 2 == 0
    noise = np.array([smooth(random.normal(size=len(mesh)), mesh, steps) for _ in range(sources)])
    noise *= 0.2 / noise.std()
    patch = planted_patch(mesh, 10)
    for side in ("lh", "rh"):
        if people > sources:
            maps = random.standard_normal((people, sources), np.float32) / sources**0.5 @ noise
        else:
            maps = random.permutation(noise)[:people]
        maps += 2.5 * mesh.cortex
        maps[np.ix_(patient, patch)] -= 0.2 * effect * (side == "lh")
        write_stack(folder / f"{side}.mgh", maps)
    table = {
        "participant_id": [f"s{number:04}" for number in range(people)],
        "group": np.where(patient, "patient", "control"),
        "age": random.uniform(20, 60, people).round(1),
    }
    pd.DataFrame(table).to_csv(folder / "people.csv", index=False)
    return mesh, patch


def write_study(folder, sections):
    (folder / "study.toml").write_text(
        '[data]\nparticipants = "people.csv"\n[surfaces.thickness]\ntemplate = "template"\n'
        f'lh = "lh.mgh"\nrh = "rh.mgh"\norder = "people.csv"\n{sections}\n'
    )
    return folder / "study.toml"


def peers_seconds(folder, mesh, counts):
    """The peers take one mesh, so both hemispheres are joined into one."""
    stacks = [freesurfer.load(folder / f"{side}.mgh").dataobj for side in ("lh", "rh")]
    write_stack(folder / "both.mgh", np.vstack(stacks)[:, 0, 0].T)
    faces = np.vstack([mesh.faces, mesh.faces + len(mesh)])
    freesurfer.write_geometry(folder / "both.white", np.vstack([mesh.points] * 2), faces)
    files = [folder / name for name in ("both.mgh", "both.white", "people.csv")]
    command = [sys.argv[2], "-B", "-c", PEER_DRIVER, *files, json.dumps(counts)]
    return json.loads(subprocess.check_output(command, cwd=SHARED / "reference"))


def speed(scratch):
    """Milliseconds for each permutation on all cores. cortex's include its fit and its tables."""
    sizes = [
        ("fsaverage5", 100, 500 if QUICK else 5000, [100] * 3 if QUICK else [1000] * 3),
        ("fsaverage", 1000, 600, [50, 65, 50]),
    ]
    for template, people, own_count, peer_counts in sizes[: 2 - QUICK]:
        folder = scratch / template
        mesh, _ = write_cohort(folder, template, people)
        peers = peers_seconds(folder, mesh, dict(zip(CORRECTIONS, peer_counts, strict=True)))
        for correction in CORRECTIONS:
            for count in (20, own_count)[people > 500 :]:  # the first loads the libraries
                section = f'[maps.m]\ncorrection = "{correction}"\npermutations = {count}'
                prepared = prepare(write_study(folder, section))
                options = {"jobs": None, "report": False, "progress": False}
                own = timed(lambda: run_prepared(prepared, None, **options)) / count  # noqa: B023
            print(
                f"{people} on {template}, {correction}: {own * 1e3:.3f} ms, peer "
                f"{peers[correction] * 1e3:.3f} ms, {peers[correction] / own:.1f}x",
                flush=True,
            )


def memory(scratch):
    people = 100 if QUICK else 1000
    write_cohort(scratch, "fsaverage", people, sources=10)
    study = write_study(scratch, "[maps.m]\npermutations = 200")
    _, megabytes = timed_command(CORTEX, "maps", study, "--out", scratch / "out")
    print(f"TFCE of {people} x 327,684 with its report: {megabytes:,.0f} MB at the peak")


def prediction(scratch):
    template = "fsaverage5" if QUICK else "fsaverage"
    mesh, patch = write_cohort(scratch, template, 200, effect=2.0, sources=200)
    study = write_study(scratch, '[feature_sets]\nvertices = ["surfaces.thickness"]')
    seconds, megabytes = timed_command(CORTEX, "run", study, "--out", scratch / "out")
    results = load_results(scratch / "out")
    importance = results.importance.query("selector == 'auto'")
    side, vertex = importance["feature"][importance["pattern"].abs().idxmax()].split(".")[-2:]
    print(
        f"Recommended pipelines on 200 x {2 * len(mesh):,}: {seconds:.0f} s, {megabytes:,.0f} MB, "
        f"AUC {results.headline['auc'][0]:.2f}; the pattern's peak is "
        f"{'in' if side == 'lh' and patch[int(vertex)] else 'outside'} the planted 10 mm patch"
    )


def errors(scratch):
    """No group differs. Patients are older, mostly at one site and more often scanned twice."""
    meshes = {"lh": ball(200, seed=1), "rh": ball(200, seed=2)}
    write_subject(scratch / "ball", meshes)
    blur = {s: (m.adjacency.toarray() + np.eye(200)) / 7**0.5 for s, m in meshes.items()}
    vertices = {"features": "surfaces.thickness", "permutations": 499}
    maps = {name: vertices | {"correction": name} for name in ("fdr", *CORRECTIONS)}
    maps["regions"] = {"features": "thickness", "permutations": 499}
    files = {side: scratch / f"{side}.mgh" for side in meshes}
    surface = files | {"template": scratch / "ball", "order": scratch / "people.csv"}
    regions = [
        f"{side}_{name}_thickness" for side in meshes for name in ("insula", "cuneus", "lingual")
    ]
    count, found = 20 if QUICK else 1000, []
    for seed in range(count):
        random, patient = np.random.default_rng(seed), np.arange(40) < 16
        age = random.normal(40, 8, 40) + 12 * patient
        north = random.random(40) < np.where(patient, 0.75, 0.25)
        rows = np.r_[np.arange(40), np.flatnonzero(random.random(40) < 0.2 + 0.3 * patient)]
        people = pd.DataFrame({"person": [f"p{n}" for n in range(40)], "age": age}).assign(
            group=np.where(patient, "patient", "control"), site=np.where(north, "north", "south")
        )
        people = people.iloc[rows].assign(subject=[f"s{n:03}" for n in range(len(rows))])
        people.to_csv(scratch / "people.csv", index=False)
        for side in meshes:
            own = random.normal(size=(40, 200)) @ blur[side] + (20 - 0.1 * age + north)[:, None]
            values = own[rows] + random.normal(0, 0.3, (len(rows), 200))
            write_stack(files[side], values)
        table = pd.DataFrame(values[:, :6], columns=regions).mask(
            random.random((len(rows), 6)) < 0.05
        )
        study = {
            "seed": seed,
            "data": {"person": "person"},
            "surfaces": {"thickness": surface},
            "maps": maps,
        }
        table["subject"] = people["subject"].to_numpy()
        results = run_study(study, features=table, participants=people, jobs=1)
        found.append(results.record.frame("maps").set_index("map")["significant"] > 0)
    for name, rate in pd.DataFrame(found).mean().items():
        print(f"{name}: a false finding in {rate:.1%} of {count:,} null cohorts")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, prediction, errors)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        parts[sys.argv[1]](Path(folder))
