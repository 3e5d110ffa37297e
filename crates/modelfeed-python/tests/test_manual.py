"""The manual's shell and Python examples, its JSON and its links. `xtask/manual` runs its Rust."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial

import pytest
from modelfeed import pool
from support import COMMAND, CRATES

ROOT = CRATES.parent
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(CRATES.glob("*/README.md"))]
OTHERS = ["CHANGELOG.md", "CONTRIBUTING.md", "fuzz/README.md", "[be]*/*/README.md"]
PAGES = [*MANUAL, *(page for pattern in OTHERS for page in sorted(ROOT.glob(pattern)))]
BLOCK = re.compile(
    r"^(?P<skip><!-- not run: .+ -->\n)?```(?P<language>\S*)\n(?P<code>(?s:.*?))^```$"
    r"(?:\n\n```text\n(?P<output>(?s:.*?))^```$)?",
    re.MULTILINE,
)


def name(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    found = BLOCK.finditer(page.read_text("utf-8"))
    return [it for it in found if it["language"] in languages and not it["skip"]]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", it.lower()).replace(" ", "-") for it in headings}


@pytest.mark.filterwarnings("default::modelfeed.Notice")
@pytest.mark.parametrize("page", [it for it in MANUAL if blocks(it, "sh", "python")], ids=name)
def test_examples(page, tmp_path, monkeypatch, capfd, request):
    request.addfinalizer(partial(pool.set_limit, pool.limit()))
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    folders = [COMMAND.parent, os.path.dirname(sys.executable), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    variables = {"__name__": "__main__"}
    for block in blocks(page, "sh", "python"):
        capfd.readouterr()
        if block["language"] == "sh":
            subprocess.run(["bash", "-euo", "pipefail", "-c", block["code"]], check=True)
        else:
            above = "\n" * block.string.count("\n", 0, block.start("code"))
            exec(compile(above + block["code"], page, "exec"), variables)  # noqa: S102
        printed = "".join(capfd.readouterr())
        for line in (block["output"] or "").splitlines():
            assert line.strip(" .") in printed
    if page == MANUAL[0]:
        assert (tmp_path / "preview.png").read_bytes() == (ROOT / "docs/preview.png").read_bytes()


@pytest.mark.parametrize("page", [it for it in PAGES if blocks(it, "json")], ids=name)
def test_json(page):
    for block in blocks(page, "json"):
        assert json.loads(block["code"])


def test_links():
    broken = []
    for page in PAGES:
        text = BLOCK.sub("", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:|\w+::)([^)#\s]*)#?([^)\s]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{name(page)}: {path}#{anchor}")
    assert broken == []
