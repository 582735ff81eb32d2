"""The manual's pages and their fenced blocks. What a block's fence says decides how it is tested.

- `python`: run, sharing variables with the page's earlier blocks.
- `sh`: run, if it holds only `cortex` commands and is no synopsis (with `[--option]` or `...`).
- `toml`: checked as a study file, or a part of one.
- with `title="NAME"`: saved under that name for later blocks; a `.py` file is a plugin.
- with `skip`, or in any other language, such as `console` or `text`: left alone.

Each page starts in a folder that holds `cortex-demo/`, and that cohort's `subjects/` and
`participants.csv`.
"""

import re
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    title: str | None
    text: str

    @property
    def is_cortex_commands(self):
        lines = [line for line in self.text.replace("\\\n", " ").splitlines() if line.strip()]
        only_cortex = all(line.startswith(("cortex ", "#")) for line in lines)
        return self.language == "sh" and only_cortex and not re.search(r"\[-|\.\.\.", self.text)


def blocks(markdown):
    return [
        Block(language, next(iter(re.findall(r'title="(.+?)"', words)), None), dedent(text))
        for _, language, words, text in FENCED.findall(markdown)
        if "skip" not in words.split()
    ]
