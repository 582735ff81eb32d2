"""Sphinx's settings for `make docs`. The source is the repository, so links work as written."""

import re
import shutil
from importlib import metadata
from pathlib import Path

project = html_title = "cortex"
release = metadata.version("cortexlearn")
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/site/*.rst"]

html_theme = "furo"  # it uses the system's fonts, and loads nothing from the network
html_show_copyright = html_copy_source = False
myst_heading_anchors = 4
default_role = "py:obj"
autodoc_default_options = {"members": True}
autodoc_typehints = "none"  # the docstrings give the types, with shapes
numpydoc_show_class_members = False
suppress_warnings = ["misc.highlighting_failure"]


def add_contents(app, name, source):
    """List the pages in the order in which the README links to them, then any others."""
    if name == root_doc:
        pages = {page.stem for page in Path(app.srcdir, "docs").glob("*.md")}
        linked = re.findall(r"\]\(docs/([\w-]+)\.md\)", source[0].rpartition("\n|---")[2])
        listed = [f"docs/{page}" for page in dict.fromkeys([*linked, *sorted(pages)])]
        entries = "\n".join([*listed, "docs/site/reference", "CHANGELOG"])
        source[0] += f"\n```{{toctree}}\n:hidden:\n{entries}\n```\n"


def add_index(app, error):
    if not error:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("build-finished", add_index)
