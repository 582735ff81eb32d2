"""The rule for writing: only cortex's own, unchanged files are replaced, and none that is read."""

import json
import os
import stat
from pathlib import Path

import pytest

from cortexlearn import InputError
from cortexlearn.io.output import Output

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")


def publish(folder, files, reads=(), **options):
    with Output(folder, "test", reads).publishing(**options) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)


def visible(folder):
    files = filter(Path.is_file, folder.rglob("[!.]*"))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_stale_files_go_unless_they_were_edited_or_are_read(tmp_path):
    publish(tmp_path, dict.fromkeys(["a", "deep/er/stale", "edited", "read"], "old"))
    for name in ("edited", "deep/own"):
        (tmp_path / name).write_text("mine")
    with pytest.warns(UserWarning, match="kept edited.*read"):
        publish(tmp_path, {"a": "new"}, [tmp_path / "read"])
    assert visible(tmp_path) == {"a": "new", "edited": "mine", "read": "old", "deep/own": "mine"}


@pytest.mark.parametrize(("name", "cause"), [("b", "b changed after"), ("c", "of writing c")])
def test_a_file_in_the_way_stops_all_of_the_output(tmp_path, name, cause):
    publish(tmp_path, {"a": "old", "b": "old"})
    (tmp_path / name).write_text("mine")
    before = visible(tmp_path)
    with pytest.raises(InputError, match=cause):
        publish(tmp_path, dict.fromkeys("abc", "new"))
    assert visible(tmp_path) == before


@posix
def test_links_are_neither_followed_nor_replaced(tmp_path):
    publish(out := tmp_path / "out", {"a": "old", "sub/b": "old"})
    (tmp_path / "alias").symlink_to(out / "a")
    with pytest.raises(InputError, match="reads a"):
        publish(out, {"a": "new"}, [tmp_path / "alias"])
    (out / "sub").rename(tmp_path / "moved")
    (out / "sub").symlink_to(tmp_path / "moved")
    (out / "broken").symlink_to(tmp_path / "nowhere")
    for name in ("sub/b", "broken"):
        with pytest.raises(InputError, match=name):
            publish(out, {name: "new"})
    (tmp_path / "backup").hardlink_to(out / "a")
    with pytest.warns(UserWarning, match="kept sub/b"):
        publish(out, {"a": "new"})
    assert [(tmp_path / name).read_text() for name in ("backup", "moved/b")] == ["old", "old"]


def test_a_receipt_reaches_nothing_outside_its_folder_and_a_damaged_one_claims_nothing(tmp_path):
    publish(tmp_path, {"a": "old"})
    (hashes,) = Output(tmp_path, "test").written().values()
    (out := tmp_path / "out").mkdir()
    receipt = Output(out, "test").receipt
    receipt.write_text(json.dumps({"files": {"../a": hashes, str(tmp_path / "a"): hashes}}))
    publish(out, {"b": "old"})
    assert (tmp_path / "a").exists()
    receipt.write_text("[1]")
    with pytest.raises(InputError, match="no record"):
        publish(out, {"b": "new"})


@pytest.mark.parametrize("moves", range(5))
def test_a_stop_at_any_move_is_mended_by_the_next_output(tmp_path, monkeypatch, moves):
    publish(tmp_path, dict.fromkeys(["a", "done", "stale"], "old"))
    move, allowed = Path.replace, iter(range(moves))

    def stop_midway(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_midway)
        publish(tmp_path, dict.fromkeys(["a", "b", "done"], "new"), last="done")
    left = visible(tmp_path)
    assert "done" not in left or set(left.values()) == {left["done"]}
    publish(tmp_path, {"a": "third"})
    assert visible(tmp_path) == {"a": "third"}
    assert len(list(tmp_path.iterdir())) == 2


@posix
@pytest.mark.parametrize(
    ("file", "folder", "expected"),
    [
        (0o644, 0o755, 0o644),
        (0o644, 0o711, 0o644),
        (0o640, 0o755, 0o640),
        (0o644, 0o750, 0o640),
        (0o600, 0o755, 0o600),
        (0o644, 0o700, 0o600),
    ],
)
def test_files_are_no_more_readable_than_a_source_or_its_folders(tmp_path, file, folder, expected):
    (source := tmp_path / "private" / "inner" / "table").parent.mkdir(parents=True)
    source.touch()
    (link := tmp_path / "link").symlink_to(source)
    for path, mode in ((source, file), (source.parent, 0o755), (source.parents[1], folder)):
        path.chmod(mode)
    usual = os.umask(0o022)
    try:
        publish(tmp_path / "out", {"a": "new"}, [link])
        assert stat.S_IMODE((tmp_path / "out" / "a").stat().st_mode) == expected
        if os.geteuid() == 0 and expected == 0o640:  # our group is not the one that may read it
            for path in (source, source.parents[1]):
                os.chown(path, -1, os.getegid() + 1)
            publish(tmp_path / "out", {"a": "new"}, [link])
            assert stat.S_IMODE((tmp_path / "out" / "a").stat().st_mode) == 0o600
    finally:
        os.umask(usual)
