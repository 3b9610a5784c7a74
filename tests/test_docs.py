"""The manual's examples, and its generated pages. `make docs` checks the site's links."""

import re
import shlex
import shutil
import subprocess

import pytest
import typer
import yaml
from snakemake.cli import get_argument_parser
from typer.testing import CliRunner

from docs.generate import DOCS, MARK, render_pages
from openended.cli import app
from openended.config.load import load_config

ROOT = DOCS.parent
READMES = [*ROOT.glob("*.md"), *ROOT.glob("[!._]*/README.md")]
PAGES = sorted([*READMES, *DOCS.glob("*.md")])
# tests/app/test_tutorial.py runs own-system.md.
EXAMPLE_PAGES = [
    page for page in PAGES if "```python" in page.read_text("utf-8") and page.stem != "own-system"
]
MAX_WORD_COUNT = 15_000
# The commands of a tutorial that end by themselves.
BATCH_COMMANDS = {"explore", "evolve", "render", "export"}


def get_page_name(page):
    return str(page.relative_to(ROOT))


def list_blocks(page):
    return re.findall(r"^```(python|sh|yaml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def split_commands(block):
    return [shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()]


def test_generated_pages_are_current():
    for path, text in render_pages().items():
        assert path.read_text("utf-8") == text, "run python -m docs.generate"


def test_manual_is_within_its_word_limit():
    pages = [page for page in PAGES if page.name != "CHANGELOG.md"]
    texts = [page.read_text("utf-8").partition(MARK)[0] for page in pages]
    assert len(" ".join(texts).split()) <= MAX_WORD_COUNT


@pytest.mark.parametrize("page", READMES, ids=get_page_name)
def test_links_outside_the_site_have_targets(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_commands_and_settings_are_valid(subtests):
    commands = typer.main.get_command(app).commands
    for page, (language, block) in ((p, b) for p in PAGES for b in list_blocks(p)):
        with subtests.test(page=get_page_name(page), block=block):
            if language == "yaml":
                load_config(yaml.safe_load(block))
            for path in re.findall(r"\bexamples/\w+\.\w+", block):
                assert (ROOT / path).exists()
            for words in split_commands(block) if language == "sh" else ():
                match words:
                    case ["openended", name, *arguments]:
                        command = commands[name]
                        command.make_parser(typer.Context(command)).parse_args(arguments)
                    case ["snakemake", *arguments]:
                        assert get_argument_parser().parse_known_args(arguments)[1] == []
                    case ["make", *arguments]:
                        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True)


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=get_page_name)
def test_examples_run_at_the_smoke_scale(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, original in list_blocks(page):
        block = original.replace("quick", "smoke")
        if language == "python":
            exec(block, namespace)
        elif language == "sh" and page.name.startswith("tutorial-"):
            for program, name, *arguments in split_commands(block):
                if program == "openended" and name in BATCH_COMMANDS:
                    result = CliRunner().invoke(app, [name, *arguments], catch_exceptions=False)
                    assert result.exit_code == 0, result.output
                    assert (tmp_path / arguments[arguments.index("--out") + 1]).stat().st_size
