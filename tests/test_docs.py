"""The examples in the README and the manual are run, in order, each page in a store of its own."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from typer.core import TyperGroup

from camayoc import Memory
from camayoc._app.cli.app import command_for

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANUAL = [page for part in ("guide", "reference", "design") for page in sorted((DOCS / part).glob("*.md"))]
PAGES = {page.name: page for page in (ROOT / "README.md", *MANUAL)}
# A transcript that cannot be run, such as one that starts a server, is fenced as `text`.
RUN = [name for name, page in PAGES.items() if "```console" in page.read_text()]


def shell(command, folder):
    script = folder / "camayoc"
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m camayoc "$@"\n')
    script.chmod(0o755)
    env = {**os.environ, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{command}"], env=env, capture_output=True, encoding="utf-8"
    )
    return done.stdout


def check_transcript(transcript, folder):
    """Each line that is shown must be printed, in any order; `...` stands for anything."""
    for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
        command, shown = re.match(r"((?:.*<<'EOF'\n(?s:.*?)\nEOF)|(?:.*\\\n)*.*)\n((?s:.*))", step).groups()
        printed = shell(command, folder)
        assert ("error:" in printed) == ("error:" in shown), printed
        for line in filter(str.strip, shown.splitlines()):
            pattern = ".*".join(r"\s+".join(map(re.escape, part.split())) for part in line.split("..."))
            assert re.search(pattern, printed), f"{command}\nshould print\n{line}\nbut printed\n{printed}"


@pytest.mark.parametrize("name", RUN)
def test_the_examples_run(name, memory, tmp_path):
    blocks = re.findall(r"^```(console|python|turtle)\n(.*?)^```", PAGES[name].read_text(), re.M | re.S)
    assert blocks
    for language, text in blocks:
        if language == "console":
            check_transcript(text, tmp_path)
        elif language == "python":
            exec(text, {})
        else:
            assert Memory().write(text)["recorded"]


def test_the_generated_pages_are_up_to_date(capsys):
    reference = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert reference["main"](check=True) == 0, capsys.readouterr().out


def test_every_command_is_documented():
    text = PAGES["commands.md"].read_text()
    for name, command in command_for(None).commands.items():
        for below in command.commands if isinstance(command, TyperGroup) else [""]:
            assert re.search(f"`{name} {below}".strip() + "[` ]", text)


def test_every_path_of_ours_that_the_manual_names_exists():
    ours = r"(?<![\w/.-])(?:camayoc/)?((?:_[a-z]+|benchmarks|scripts|tests|ontology)/[\w/.-]*[\w/])"
    for page in (*PAGES.values(), *(DOCS / "adr").glob("*.md")):
        # A code block names the files of its own example project.
        for path in re.findall(ours, re.sub(r"```.*?```", "", page.read_text(), flags=re.S)):
            assert (ROOT / path).exists() or (ROOT / "camayoc" / path).exists(), f"{page.name} names {path}"


def test_every_page_is_listed_and_every_link_leads_somewhere():
    readme = PAGES["README.md"].read_text()
    assert [page for page in MANUAL if page.relative_to(ROOT).as_posix() not in readme] == []
    for page in PAGES.values():
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
        for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
