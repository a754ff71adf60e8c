"""The docs say what the program does: transcripts are replayed at the real prompt."""

import os
import re
import shutil

import pexpect
import pytest

from maudlin.engine.commands.table import COMMANDS
from support.paths import EXAMPLES, MAUDLIN, ROOT

PROMPT = "maudlin> "
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TIME = re.compile(r"\b\d+(\.\d+)? m?s\b")
# A verdict with evidence, or an unknown one, can come early. How many states were explored by then
# is an accident of the search.
EARLY = re.compile(
    r"^((?:[✗?]|✓(?=.*\n.)) \w+ \(.*, )[\d,]+ states?(?: reused| explored)?(?=, TIME\))", re.M
)


def blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def tidy(output):
    text = "".join(TIME.sub("TIME", line.rstrip()) + "\n" for line in output.strip().splitlines())
    return EARLY.sub(r"\1STATES", text)


def says(documented, printed):
    """`…` alone on a line stands for any number of lines."""
    lines = tidy(documented).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "…" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, tidy(printed)) is not None


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLES, tmp_path / "examples")


@pages_with("maudlin-session")
def test_transcripts(page, folder):
    """The blocks of a page run one after the other in one session."""
    environment = {**os.environ, "TERM": "dumb", "COLUMNS": "100", "HOME": str(folder.parent)}
    prompt = pexpect.spawn(
        MAUDLIN, cwd=folder, env=environment, echo=False, encoding="utf-8", dimensions=(50, 100)
    )
    prompt.delaybeforesend = None
    try:
        prompt.expect_exact(PROMPT, timeout=60)
        for block in blocks(page, "maudlin-session"):
            for exchange in re.split(f"^{PROMPT}", block, flags=re.MULTILINE)[1:]:
                command, _, documented = exchange.partition("\n")
                prompt.sendline(command)
                prompt.expect_exact(PROMPT, timeout=120)
                printed = prompt.before.replace("\r\n", "\n").replace(f"{folder}/", "")
                assert says(documented, printed), f"{PROMPT}{command}\n{printed}"
    finally:
        prompt.close(force=True)


@pages_with("python")
def test_python_examples_pass_their_assertions(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    for block in blocks(page, "python"):
        assert "assert" in block
        exec(compile(block, str(page), "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_every_command_and_option_is_documented():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in reference] == []
    options = {option.spellings for spec in COMMANDS.values() for option in spec.options}
    assert [names for names in options if not any(f"`{name}" in manual for name in names)] == []
