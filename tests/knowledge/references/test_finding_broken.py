"""Broken references, in small real repositories."""

import os
import subprocess
from pathlib import Path

import pytest

from camayoc._base import git
from camayoc._knowledge.checks import changes
from camayoc._knowledge.references.finding import Document, broken_by, find_broken
from camayoc._store.checkout.overlay import Cache

RULES, ADR = "AGENTS.md", "docs/adr/0001-billing.md"
DOCUMENTS = [Document(RULES, False), Document(ADR, True)]
CODE = "def charge_card(card):\n    return card\n\n\ndef refund_order(order):\n    return order\n"
PYPROJECT = '[project]\nname = "shop"\ndependencies = ["requests"%s]\n'


class Project:
    def __init__(self, root: Path, cache: Path) -> None:
        self.root, self.cache = root, Cache(cache)

    def git(self, *words: str) -> str:
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        env = git.environment() | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_ALLOW_PROTOCOL": "file"}
        return subprocess.check_output(["git", *who, *words], cwd=self.root, env=env, text=True).strip()

    def write(self, files: dict[str, str | None]) -> None:
        for name, text in files.items():
            if text is None:
                (self.root / name).unlink()
            else:
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).write_bytes(text.encode())

    def commit(self, files: dict[str, str | None]) -> str:
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "Change")
        return self.git("rev-parse", "HEAD")

    def scan(self):
        return find_broken(self.root, DOCUMENTS, self.cache)

    def broken(self):
        return {each["reference"]: (each["kind"], each["commit"], each["now"]) for each in self.scan().broken}

    def just_broken(self):
        change = changes.since(self.root, self.git("rev-parse", "HEAD"))
        found = broken_by(self.root, DOCUMENTS, change, self.cache)
        return {each["reference"]: (each["kind"], each["now"]) for each in found}


@pytest.fixture
def project(tmp_path):
    (root := tmp_path / "shop").mkdir()
    made = Project(root, tmp_path / "cache")
    made.git("init", "-q")
    made.commit(
        {
            "src/billing.py": CODE,
            "src/app.py": "print(1)\n",
            "Makefile": "test:\n\ttrue\nlint:\n\ttrue\nrun-%:\n\ttrue\n",
            "pyproject.toml": PYPROJECT % ', "pydantic-settings"',
            ".gitignore": "src/made/\n",
        }
    )
    return made


def test_a_moved_file_has_its_lines_its_commit_and_its_latest_name(project):
    project.commit({RULES: "\ufeff# Shop\r\n\r\nSee `src/billing.py`.\r\nAnd `src/billing.py:12`.\r\n"})
    moved = project.commit({"src/billing.py": None, "src/pay.py": CODE + "# more\n"})
    project.commit({"src/pay.py": None, "lib/pay.py": CODE})
    assert project.scan().broken == [
        {
            "source": RULES,
            "line": 3,
            "lines": [3, 4],
            "reference": "src/billing.py",
            "kind": "path",
            "commit": moved,
            "now": "lib/pay.py",
        }
    ]


def test_a_symbol_goes_with_its_last_definition(project):
    project.commit({ADR: "## Decision\n\n`charge_card()` and `refund_order` take payments.\n"})
    project.commit({"src/billing.py": "", "src/pay.py": CODE})
    assert project.broken() == {}
    gone = project.commit({"src/pay.py": "def refundOrder(order): ...\n"})
    project.commit({"src/pay.py": "def refundOrder(order): ...\n\n"})
    assert project.broken() == {"charge_card": ("symbol", gone, None)}
    project.write({"src/app.py": CODE})
    assert project.broken() == {}


def test_a_dependency_is_broken_unless_the_project_still_runs_it(project):
    project.commit({ADR: "## Decision\n\nConfiguration uses pydantic-settings.\n"})
    gone = project.commit({"pyproject.toml": PYPROJECT % ""})
    assert project.broken() == {"pydantic-settings": ("dependency", gone, None)}
    project.write({"setup.sh": "pip install pydantic-settings\n"})
    assert project.broken() == {}


def test_targets_are_sought_in_every_build_file(project):
    commands = (
        "make lint\nmake test run-web V=1\nnpm run bundle\npnpm run serve\njust ship\njust d\npnpm install"
    )
    project.commit(
        {
            RULES: f"```sh\n{commands}\n```\n",
            "web/package.json": '{"scripts": {"bundle": "x"}}',
            "tools/deploy.just": "alias d := deploy\ndeploy where='a':\n  true\n",
        }
    )
    gone = project.commit({"Makefile": "test:\n\ttrue\nrun-%:\n\ttrue\n"})
    never = ("target", None, None)
    assert project.broken() == {
        "make lint": ("target", gone, None),
        "pnpm run serve": never,
        "just ship": never,
    }


def test_a_diagram_is_rebuilt_so_that_a_namesake_hides_nothing(project):
    diagram = "```\nshop/\n├── src/\n│   ├── app.py\n│   └── billing.py  # Payments\n└── Makefile\n```\n"
    project.commit({RULES: diagram, "tools/billing.py": "pass\n"})
    gone = project.commit({"src/billing.py": None})
    assert project.broken() == {"src/billing.py": ("path", gone, None)}


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("Routes are in `src/routes.py`.", "src/routes.py"),
        ("Read [the guide](guide.md#start).", "guide.md"),
        ("```sh\ncd src\npython seed_all.py\n```", "seed_all.py"),
    ],
)
def test_what_was_never_there_is_broken_in_instructions(project, text, reference):
    project.write({RULES: text})
    assert project.broken() == {reference: ("path", None, None)}


@pytest.mark.parametrize(
    "text",
    [
        "Use `and/or`, `tools/list`, `linux/amd64`, `/api/users` and `Node.js`.",
        "It is in `app.py`, which is `src/app`.",
        "Put it beside the others, e.g. `src/orders.py`.",
        "Create `src/orders.py` first.",
        "`src/orders.py` was removed.",
        "Tests are `src/my_feature.py` and `src/<name>.py`.",
        "The client is `src/made/client.py`, and the bundle is `src/dist/app.js`.",
        "Read [this](../../outside.md) and [that](https://example.com/a.md).",
        "## Roadmap\n\n### Orders\n\nThey are in `src/orders.py`.",
        "<!--\n`src/orders.py`\n-->",
        "```sh\ncd /srv/other\nmake deploy\ncat src/orders.py\n```",
    ],
)
def test_what_is_no_claim_about_this_repository_is_no_finding(project, text):
    project.write({RULES: text})
    assert project.broken() == {}


def test_an_adr_may_tell_history_and_name_what_it_passed_over(project):
    project.commit({"src/app.py": None})
    project.commit({ADR: "## Alternatives\n\n`src/billing.py`\n\n## Decision\n\nWe split `src/app.py`.\n"})
    project.commit({"src/billing.py": None})
    scan = project.scan()
    assert (scan.broken, [each["reference"] for each in scan.suspected]) == ([], ["src/app.py"])


def test_a_moved_adr_keeps_its_age(project):
    text = "## Decision\n\nPayments are in `src/billing.py`.\n"
    project.commit({"0001.md": text})
    gone = project.commit({"src/billing.py": None})
    project.commit({"0001.md": None, ADR: text})
    assert project.broken() == {"src/billing.py": ("path", gone, None)}


def test_what_is_cached_of_another_branch_is_not_used(project):
    start = project.commit({RULES: "`src/billing.py` has `charge_card`.\n"})
    first = project.commit({"src/billing.py": None})
    assert {commit for _, commit, _ in project.broken().values()} == {first}
    project.git("checkout", "-q", start)
    assert project.broken() == {}
    second = project.commit({"src/billing.py": None, "other.txt": ""})
    assert project.broken() == {
        "src/billing.py": ("path", second, None),
        "charge_card": ("symbol", second, None),
    }


def test_a_project_may_be_a_folder_of_its_repository(project, tmp_path):
    project.commit({f"src/{RULES}": "See `billing.py`.\n"})
    gone = project.commit({"src/billing.py": None, "src/pay.py": CODE})
    assert Project(project.root / "src", tmp_path / "c").broken() == {"billing.py": ("path", gone, "pay.py")}


def test_without_history_it_says_what_it_could_not_judge(project, tmp_path):
    project.commit({RULES: "`src/billing.py` has `charge_card`.\n"})
    project.commit({"src/billing.py": None})
    assert project.scan().unjudged == []
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "shallow"))
    shallow = Project(tmp_path / "shallow", tmp_path / "c")
    assert shallow.broken() == {"src/billing.py": ("path", None, None)}
    assert "shallow" in shallow.scan().unjudged[0]
    (tmp_path / "shallow/.git").rename(tmp_path / "aside")
    assert "not in a git repository" in shallow.scan().unjudged[0]


def test_a_link_out_of_the_project_is_not_read(project, tmp_path):
    (tmp_path / "outside.md").write_text("Routes are in `src/routes.py`.\n")
    (project.root / RULES).symlink_to(tmp_path / "outside.md")
    assert project.scan() == ([], [], [])


def test_a_change_answers_only_for_what_it_broke(project):
    text = (
        "`src/billing.py`, `src/never.py`, `charge_card`, `refund_order`, `make lint`, `pydantic-settings`\n"
    )
    project.commit({RULES: text})
    project.write({"src/app.py": "print(2)\n"})
    assert project.just_broken() == {}
    project.write(
        {
            "src/billing.py": None,
            "src/pay.py": CODE.replace("charge_card", "charge"),
            "Makefile": "test:\n\ttrue\n",
            "pyproject.toml": PYPROJECT % "",
        }
    )
    assert project.just_broken() == {
        "src/billing.py": ("path", "src/pay.py"),
        "charge_card": ("symbol", None),
        "make lint": ("target", None),
        "pydantic-settings": ("dependency", None),
    }
    project.write({RULES: "`src/pay.py`\n"})
    assert project.just_broken() == {}
