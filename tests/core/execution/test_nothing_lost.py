"""Stops, reruns and rivals. A plugin file logs each ranking, and can hold a run midway."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from cortexlearn import InputError, load_results, run_study
from cortexlearn.execution import local
from cortexlearn.execution.sharing import Shared
from cortexlearn.execution.workers import count_jobs
from studies import assert_same_results, command, cortex, make_study, make_table, run, write_study

PLUGIN = """
import os, pathlib, time
from cortexlearn import Selector, hookimpl

def logged(X, y):
    log = pathlib.Path({log!r})
    with log.open("a") as file:
        print(os.getpid(), file=file)
    while log.with_name("hold").exists() and len(log.read_text().split()) > 24:
        time.sleep(0.02)
    return {sign}abs(X[y == 0].mean(0) - X[y == 1].mean(0))

@hookimpl
def cortex_selectors():
    return [Selector("logged", logged, thread_safe={safe}, cost=1)]
"""
STUDY = make_study({"outer": {"folds": 3, "repeats": 4}}, selectors={"logged": {}})
RANKINGS = 13 * 4  # twelve folds and the final model, each with three inner splits
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


class Bench:
    def __init__(self, folder):
        self.folder, self.out, self.plugin = folder, folder / "out", folder / "lab.py"
        self.study = write_study(folder, make_table(), STUDY)
        self.words = ["run", self.study, "--out", self.out, "--plugin", self.plugin, "--no-report"]
        self.write_plugin()

    def write_plugin(self, sign="", safe=False):
        self.plugin.write_text(PLUGIN.format(log=str(self.folder / "log"), sign=sign, safe=safe))

    def calls(self):
        log = self.folder / "log"
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []

    def run(self, out=None, **options):
        options = {"jobs": 1, "report": False, "plugins": [self.plugin]} | options
        return run_study(self.study, out or self.out, **options)

    def start(self, *words):
        """Start the command, and return once it is held midway."""
        (self.folder / "hold").touch()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command(*self.words, *words), **pipes)
        signal.signal(signal.SIGINT, before)
        wait_until(lambda: len(self.calls()) > 24 or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        time.sleep(0.3)
        return process

    def release(self):
        (self.folder / "hold").unlink(missing_ok=True)


@pytest.fixture
def bench(tmp_path):
    yield (bench := Bench(tmp_path))
    bench.release()


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@posix
@pytest.mark.parametrize(
    ("fault", "forked"),
    [(fault, False) for fault in ("ctrl-c", "kill", "dead worker")]
    + [(fault, sys.platform == "linux") for fault in ("time up", "kill", "dead worker")],
)
def test_a_stopped_run_resumes_to_the_same_results(bench, fault, forked):
    import psutil

    bench.write_plugin(safe=forked)
    process = bench.start("--jobs", 2)
    workers = set(bench.calls())
    assert process.pid not in workers
    assert all((psutil.Process(pid).cmdline() == process.args) == forked for pid in workers)
    if fault == "dead worker":
        os.kill(bench.calls()[-1], signal.SIGKILL)
    else:
        process.send_signal({"ctrl-c": signal.SIGINT, "time up": signal.SIGTERM}.get(fault, 9))
    _, errors = process.communicate(timeout=60)
    assert process.returncode == {"kill": -9, "dead worker": 1}.get(fault, 130)
    assert fault == "kill" or ("same command resumes" in errors and "Traceback" not in errors)
    wait_until(lambda: not any(map(alive, workers)))
    assert [path.name for path in bench.out.iterdir()] == [".work"]
    with pytest.raises(InputError, match="no finished results"):
        load_results(bench.out)
    bench.release()
    resumed = bench.run()
    assert len(bench.calls()) <= RANKINGS + 2 * 4  # each worker's task at the time, at most
    assert_same_results(resumed, bench.run(bench.folder / "unbroken"))


@pytest.mark.parametrize("spawns", [False, True])
def test_a_process_with_other_threads_is_never_forked(bench, monkeypatch, spawns):
    bench.write_plugin(safe=True)
    expected, done = bench.run(bench.folder / "alone"), threading.Event()
    monkeypatch.setattr(local, "_forked", None)
    monkeypatch.setattr(local, "_WORTH_SPAWNING", 1e-9 if spawns else 1e9)
    threading.Thread(target=done.wait).start()
    try:
        assert_same_results(bench.run(jobs=2), expected)
    finally:
        done.set()
    assert (set(bench.calls()) != {os.getpid()}) == spawns


@posix
def test_a_study_runs_inside_a_worker_of_the_users_own_pool():
    script = (
        "import multiprocessing, studies as s\n"
        "study = s.make_study({'permutations': 50})\n"
        "def count(seed): return len(s.run(s.make_table(seed), study, jobs=2).predictions)\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool: print(pool.map(count, [0]))"
    )
    tests = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tests).strip() == b"[48]"


@posix
def test_a_second_run_on_a_folder_is_refused(bench):
    first = bench.start("--jobs", 1)
    second = cortex(*bench.words)
    assert second.returncode == 2 and "another run is using this folder" in second.stderr
    bench.release()
    first.communicate(timeout=60)
    assert first.returncode == 0 and len(bench.calls()) == RANKINGS


NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
int flock(int file, int how) { errno = ENOLCK; return -1; }
int fcntl64(int file, int what, ...) {
    __builtin_va_list more;
    __builtin_va_start(more, what);
    if (what == F_SETLK || what == F_SETLKW || what == F_GETLK) return flock(file, what);
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl64");
    return real(file, what, __builtin_va_arg(more, void *));
}
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and cc")
def test_a_file_system_without_locks_keeps_rivals_out_and_resumes_after_a_kill(bench, monkeypatch):
    library = bench.folder / "no_locks.so"
    compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library, "-ldl"]
    subprocess.run(compiler, input=NO_LOCKS, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", str(library))  # every lock fails, as on such an NFS mount
    first = bench.start("--jobs", 1)
    second = cortex(*bench.words)
    assert second.returncode == 2 and f"delete {bench.out}/.work/running" in second.stderr
    first.kill()
    first.communicate(timeout=60)
    bench.release()
    resumed = cortex(*bench.words, "--jobs", 1)
    assert resumed.returncode == 0 and len(bench.calls()) <= RANKINGS + 4, resumed.stderr


def test_a_console_in_windows_1252_shows_what_it_can(tmp_path):
    study = write_study(tmp_path, make_table(groups=("ILAE ≥ 2", "contrôle")), make_study())
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    words = ("run", study, "--out", tmp_path / "out", "--no-report", "--jobs=1")
    done = cortex(*words, env=environment, encoding="cp1252")
    assert done.returncode == 0, done.stderr
    assert "ILAE \\u2265 2" in done.stdout and "contrôle" in done.stdout


def test_new_interpreters_share_large_arrays_and_may_change_their_own_copy(tmp_path):
    arrays = [np.arange(2.0**18).reshape(512, -1).T, np.arange(3)]
    sent = pickle.dumps(Shared(arrays, tmp_path))
    assert len(sent) < 2000
    pickle.loads(sent).load()[0][:] = 0
    np.testing.assert_equal(pickle.loads(sent).load(), arrays)


@posix
@pytest.mark.parametrize("when", ["fitting", "publishing"])
def test_a_full_disk_loses_nothing(bench, when):
    import resource

    if when == "publishing":
        bench.run()
    limit = 60_000 if when == "fitting" else 6_000
    files = {path: path.read_bytes() for path in bench.out.glob("*.*") if path.is_file()}
    stopped = cortex(
        *bench.words,
        "--jobs=1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert stopped.returncode == 1 and "same command resumes" in stopped.stderr
    assert files == {path: path.read_bytes() for path in bench.out.glob("*.*") if path.is_file()}
    resumed = bench.run()
    assert len(bench.calls()) <= RANKINGS + 4
    assert_same_results(resumed, bench.run(bench.folder / "unbroken"))


def test_additions_reuse_what_is_done_and_changed_code_does_not(bench):
    first = bench.run()
    assert_same_results(first, bench.run())
    assert len(bench.calls()) == RANKINGS
    for permutations in (1, 3):
        study = STUDY | {"validation": STUDY["validation"] | {"permutations": permutations}}
        write_study(bench.folder, make_table(), study)
        more = bench.run()
        assert len(bench.calls()) == RANKINGS + permutations * 12 * 4
    assert_same_results(more, bench.run(bench.folder / "fresh"))
    bench.write_plugin(sign="-")
    assert not bench.run().predictions["score"].equals(first.predictions["score"])


def test_adding_a_classifier_fits_only_that_one(tmp_path, monkeypatch):
    table, study = make_table(), make_study()
    study["classifiers"] = {"lda": {}, **study["classifiers"]}
    run(table, study, tmp_path / "out")
    study["classifiers"] = {"nb": {}, **study["classifiers"]}
    fresh = run(table, study, tmp_path / "fresh")
    monkeypatch.setattr("cortexlearn_plugins.kernels.svm_paths.sweep", None)
    assert_same_results(fresh, run(table, study, tmp_path / "out"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".work" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("seed", "change", "named"),
    [
        (1, {}, "the data"),
        (0, {"seed": 1}, "seed"),
        (0, {"contrasts": {"reverse": ["control", "patient"]}}, "contrasts"),
        (0, {"classifiers": {"nb": {}}}, "classifiers.svm"),
        (0, {"preprocess": {}}, "preprocess"),
        (0, make_study({"permutations": 1}), "permutations"),
    ],
)
def test_a_different_study_never_overwrites_unasked(tmp_path, seed, change, named):
    study = make_study({"permutations": 2})
    run(make_table(), study, out := tmp_path / "out")
    (notes := out / "tables" / "my notes.csv").write_text("mine")
    before = contents(out)
    with pytest.raises(InputError, match=f"different study.*{named}"):
        run(make_table(seed), study | change, out)
    assert contents(out) == before
    replaced = run(make_table(seed), study | change, out, overwrite=True)
    assert_same_results(replaced, run(make_table(seed), study | change))
    assert notes.read_text() == "mine"


def test_overwriting_leaves_no_earlier_model_or_table_though_the_work_was_deleted(tmp_path):
    study = make_study({"learning_curve": [0.5]})
    run(make_table(groups=("control", "left", "right")), study, out := tmp_path / "out")
    shutil.rmtree(out / ".work")
    for folder in (out, tmp_path / "fresh"):
        run(make_table(), make_study(), folder, overwrite=True)
    kept, fresh = ({p.relative_to(f) for p in contents(f)} for f in (out, tmp_path / "fresh"))
    assert kept == fresh


def test_someone_elses_files_are_not_replaced(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.csv"):
        run(make_table(), make_study(), tmp_path, overwrite=True)
    assert list(tmp_path.iterdir()) == [tmp_path / "summary.csv"]


def test_a_stop_while_results_move_in_leaves_none_that_pass_for_finished(tmp_path, monkeypatch):
    table, study = make_table(), make_study({"permutations": 1})
    run(table, make_study(), tmp_path)
    move = Path.replace

    def stop_midway(source, target):
        if source.name == "folds.parquet":
            raise KeyboardInterrupt
        return move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_midway)
        run(table, study, tmp_path)
    with pytest.raises(InputError, match="no finished results"):
        load_results(tmp_path)
    assert_same_results(run(table, study, tmp_path), run(table, study))


def test_a_damaged_ledger_is_made_again(tmp_path):
    first = run(make_table(), make_study(), tmp_path)
    (tmp_path / ".work" / "ledger.sqlite").write_bytes(b"junk" * 1000)
    assert_same_results(first, run(make_table(), make_study(), tmp_path))


def test_the_default_job_count_respects_allocation_and_affinity(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert (count_jobs(None), count_jobs(5)) == (1, 5)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0}, raising=False)
    assert count_jobs(None) == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_blas_has_one_thread_in_every_worker(jobs, monkeypatch):
    from threadpoolctl import threadpool_info, threadpool_limits

    from cortexlearn import Selector

    def count_threads(X, y):
        assert {
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        } == {1}
        assert jobs == 1 or os.environ["VECLIB_MAXIMUM_THREADS"] == "1"  # Apple's Accelerate
        return X.var(axis=0)

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "2")
    study = make_study(selectors={"count": {}})
    with threadpool_limits(2):
        results = run(make_table(), study, plugins=[Selector("count", count_threads)], jobs=jobs)
    assert len(results.predictions) == 48


@pytest.fixture
def scheduler(tmp_path):
    """A scheduler and two worker processes on loopback, with their status pages there too."""
    distributed = pytest.importorskip("distributed")
    where = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs=pages,
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=50,
        **where,
    ) as cluster:
        yield cluster


@posix
def test_a_cluster_that_loses_a_worker_gives_the_local_results(bench, scheduler):
    import psutil

    process = bench.start("--cluster", scheduler.scheduler_address)
    processes = [psutil.Process(pid) for pid in (os.getpid(), process.pid, *set(bench.calls()))]
    sockets = [c for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
    assert process.pid not in bench.calls()
    os.kill(bench.calls()[-1], signal.SIGKILL)
    bench.release()
    _, errors = process.communicate(timeout=180)
    assert process.returncode == 0, errors
    assert_same_results(load_results(bench.out), bench.run(bench.folder / "local"))


@posix
def test_a_cluster_that_loses_every_worker_says_so_and_stops(bench, scheduler, monkeypatch):
    monkeypatch.setenv("CORTEX_WORKER_WAIT", "1")
    process = bench.start("--cluster", scheduler.scheduler_address)
    for nanny in scheduler.workers.values():
        scheduler.sync(nanny.close, timeout=0.5)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and "lost every worker. Waiting up to 1 second" in errors
    assert "same command resumes" in errors and "Traceback" not in errors
    bench.release()
    bench.run()
    assert len(bench.calls()) <= RANKINGS + 2 * 4


def test_a_worker_that_lacks_a_plugin_is_named_before_work_starts(tmp_path, scheduler, monkeypatch):
    from cortexlearn.plugin import catalogue

    (about := tmp_path / "lab-2.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 2.0\n")
    (about / "entry_points.txt").write_text("[cortexlearn.v1]\nlab = lab\n")
    bench = Bench(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # after the workers have started
    monkeypatch.setattr(catalogue, "_installed", catalogue._installed.__wrapped__)
    with scheduler.get_client() as client:
        with pytest.raises(InputError, match=r"tcp://127.0.0.1:\d+ lacks lab 2.0"):
            bench.run(plugins=[], cluster=client)
        assert not bench.calls()
        table, study = make_table(), make_study()
        assert_same_results(run(table, study, cluster=client), run(table, study))


def test_single_precision_steps_on_many_rows_repeat_exactly_in_other_processes(tmp_path):
    table = make_table(rows=2400, columns=37, effect=0.5)
    study = make_study(classifiers={"lr": {"penalty": "l2"}, **make_study()["classifiers"]})
    path = write_study(tmp_path, table, study)
    assert cortex("run", path, "--out", tmp_path / "out", "--no-report", "--jobs=2").returncode == 0
    assert_same_results(load_results(tmp_path / "out"), run_study(path, jobs=1))
