"""Writes a new plugin package from templates."""

from __future__ import annotations

import keyword
import re
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path

from cortexlearn._utils.errors import InputError

_NAME = re.compile(r"[A-Za-z]([A-Za-z0-9_-]{0,62}[A-Za-z0-9])?")


class Kind(StrEnum):
    """The kinds of component, in the order that data meets them."""

    LOADER = "loader"
    PREPROCESSOR = "preprocessor"
    SELECTOR = "selector"
    CLASSIFIER = "classifier"
    REGRESSOR = "regressor"


def write_package(folder: Path, kind: Kind) -> list[Path]:
    """Write a package named after `folder`, which must be new or empty. Gives its files."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("it exists, and is never overwritten", "Choose another name.", folder)
    name, module = folder.name, folder.name.lower().replace("-", "_")
    _check_name(name, module, kind)
    templates = Environment(
        loader=PackageLoader(__name__),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    files = {
        folder / "pyproject.toml": "pyproject.toml",
        folder / "README.md": "README.md",
        folder / "src" / module / "__init__.py": "hook.py",
        folder / "src" / module / f"{kind}.py": f"{kind}.py",
        folder / "tests" / f"test_{module}.py": "test.py",
    }
    try:
        for path, template in files.items():
            text = templates.get_template(f"{template}.j2").render(
                name=name, module=module, kind=kind.value
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    except OSError as error:
        cause = f"it cannot be written ({error.strerror})"
        raise InputError(cause, "Run the command in a folder of your own.", folder) from None
    return list(files)


def _check_name(name: str, module: str, kind: Kind) -> None:
    from cortexlearn.plugin.catalogue import load_catalogue

    if not _NAME.fullmatch(name):
        mend = "Start with a letter, and go on with letters, digits, - or _."
        raise InputError(f"'{name}' cannot name a package", mend)
    mend = f"Choose another, such as 'mylab-{name}'."
    spec = find_spec(module)
    if keyword.iskeyword(module) or (spec and spec.origin):
        raise InputError(f"the name '{module}' is taken, by Python or an installed package", mend)
    if name == "auto" or load_catalogue().matches(kind, name):
        raise InputError(f"the {kind} name '{name}' is taken", mend)
