"""The site that `make docs` builds can be searched offline, and a broken link fails its build."""

import re
import subprocess
import sys

import pytest

from manual import ROOT

pytestmark = pytest.mark.slow


def build(source, out):
    pytest.importorskip("myst_parser")
    words = ["-m", "sphinx", "-qW", "-c", ROOT / "docs/site", source, out]
    return subprocess.run([sys.executable, *words], capture_output=True, text=True)


def test_the_site_has_the_reference_and_loads_nothing_from_the_network(tmp_path):
    build(ROOT, tmp_path)
    assert "cortexlearn.plotting" in (tmp_path / "searchindex.js").read_text("utf-8")
    reference = (tmp_path / "docs/site/reference.html").read_text("utf-8")
    for name in ("run_study", "Results.summary", "plotting.plot_roc", "testing.run_checks"):
        assert f'id="cortexlearn.{name}"' in reference
    assert 'href="docs/commands.html"' in (tmp_path / "index.html").read_text("utf-8")
    loads = re.compile(r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//[^"']*""")
    pages = [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]
    assert [found for page in pages for found in loads.findall(page.read_text("utf-8"))] == []


def test_a_broken_link_fails_the_build(tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "docs/site").mkdir(parents=True)
    (source / "docs/site/reference.rst").write_text("Reference\n=========\n")
    (source / "CHANGELOG.md").write_text("# Changelog\n")
    for link, fails in (("CHANGELOG.md#changelog", False), ("CHANGELOG.md#gone", True)):
        (source / "README.md").write_text(f"# cortex\n\n[changes]({link})\n")
        assert bool(build(source, tmp_path / str(fails)).returncode) == fails
