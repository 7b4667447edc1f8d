"""The walk-throughs' commands and Python. `browser/test_walkthrough_steps.py` has their steps."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from veilflow.cli import main

DOCS = Path(__file__).parent.parent / "docs"
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(params=["analyst", "planner", "privacy"])
def blocks(request, tmp_path, monkeypatch):
    """The page's code by language. A block in any other language would go unchecked."""
    monkeypatch.chdir(tmp_path)
    text = (DOCS / f"walkthrough-{request.param}.md").read_text(encoding="utf-8")
    code = {"console": "", "pycon": ""}
    for language, block in re.findall(r"```(\w*)\n(.*?)```", text, re.DOTALL):
        code[language] += block
    return code


def test_the_commands_print_what_is_shown(blocks):
    runs = re.findall(r"^\$ veilflow (.*)\n((?:(?!\$ ).*\n)+)", blocks["console"], re.MULTILINE)
    assert len(runs) == blocks["console"].count("$ ") > 0
    for command, shown in runs:
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        assert doctest.OutputChecker().check_output(shown, result.output, LOOSELY), result.output


def test_the_python_gives_what_is_shown(blocks):
    examples = doctest.DocTestParser().get_doctest(blocks["pycon"], {}, "walk-through", None, 0)
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted > 3
    assert not outcome.failed
