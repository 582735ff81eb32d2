"""The manual is complete, its links resolve and its examples run. See manual.py for the rules."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel
from typer.main import get_command

import cortexlearn
import cortexlearn.testing
from cortexlearn.cli.app import app
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.plugin.describing import describe_options
from cortexlearn.study.components import configure
from cortexlearn.study.defaults import sections_in_effect
from cortexlearn.study.settings import SearchSettings, Study, parse_study
from cortexlearn.targets import TARGET_KINDS
from manual import FENCED, PAGES, ROOT, blocks

TEXTS = {page: page.read_text("utf-8") for page in PAGES}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def as_code(text):
    """All that a page sets as code, in blocks or inline."""
    inline = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return "\n".join([*(match[3] for match in FENCED.findall(text)), *inline])


CODE = [as_code(text) for text in TEXTS.values()]


def undocumented(subject, parts=()):
    """The subject, or those of its parts that no page which names the subject has."""

    def having(name, pages):
        return [page for page in pages if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", page)]

    pages = having(subject, CODE)
    return (
        [f"{subject} {part}" for part in parts if not having(part, pages)] if pages else [subject]
    )


def expect_none(gaps):
    assert not gaps, f"not in the manual: {'; '.join(gaps)}"


def commands(command, path):
    yield path, [name for p in command.params for name in p.opts if name.startswith("--")]
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for key, field in annotation.model_fields.items():
            yield field.alias or key
            yield from keys_of(field.annotation)
    for part in get_args(annotation):
        yield from keys_of(part)


def test_every_command_and_option_is_documented():
    found = dict(commands(get_command(app), "cortex"))
    assert "--kind" in found["cortex plugins new"]
    expect_none([gap for item in found.items() for gap in undocumented(*item)])


def test_every_study_key_is_documented():
    keys = {*keys_of(Study), *keys_of(SearchSettings), "use"}
    assert {"leave_out", "sources", "surfaces"} <= keys
    expect_none([gap for key in sorted(keys) for gap in undocumented(key)])


def test_every_built_in_and_its_options_are_documented():
    gaps = [
        gap
        for entry in load_catalogue().entries
        if entry.built_in
        for gap in undocumented(
            entry.name, [o["option"] for o in describe_options(entry.component)]
        )
    ]
    expect_none(gaps)


def test_every_public_name_is_documented():
    names = [*cortexlearn.__all__, *cortexlearn.testing.__all__]
    expect_none([gap for name in names for gap in undocumented(name)])


def test_a_gap_would_be_noticed():
    assert undocumented("cortex plugin") == ["cortex plugin"]
    assert undocumented("cortex plugins", ["--json", "--jso"]) == ["cortex plugins --jso"]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_internal_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", TEXTS[page])):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@each_page
def test_study_fragments_are_valid(page, tmp_path):
    for block in blocks(TEXTS[page]):
        if block.title and block.language == "python":
            (tmp_path / block.title).write_text(block.text, "utf-8")
        elif block.language == "toml":
            written = tomllib.loads(block.text)
            study = parse_study(written | {"data": {"sources": "x", **written.get("data", {})}})
            catalogue = load_catalogue(tmp_path.glob("*.py"))
            for kind in TARGET_KINDS:
                if kind.section in written or kind.estimators in written or kind.kind == "classes":
                    sections = sections_in_effect(study, kind.estimators)
                    configure(sections, kind.estimators, kind.kind, catalogue)


def shell(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        ["bash", "-exc", script], cwd=folder, env=os.environ | {"PATH": path}, check=True
    )


@pytest.fixture(scope="session")
def after_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shell("cortex demo && cp -R cortex-demo/simulated/{subjects,participants.csv} .", folder)
    return folder


@pytest.mark.slow
@each_page
def test_examples_run(page, after_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(after_demo, tmp_path / "page"))
    variables = {"__name__": "manual_page"}
    for block in blocks(TEXTS[page]):
        if block.title:
            Path(block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            exec(compile(block.text, str(page.relative_to(ROOT)), "exec"), variables)
        elif block.is_cortex_commands:
            shell(block.text, Path.cwd())
