import subprocess
import sys

from camayoc._app.cli.declaring import every_command, find_command

LOADED = """
import sys
from camayoc._app.cli.app import command_for
print(*command_for(sys.argv[1]).commands)
print(*(name for name, module in sys.modules.items() if ".cli." in name and hasattr(module, "commands")))
"""


def test_the_text_search_finds_each_command_where_it_is_declared():
    declared = every_command()
    assert {"recall", "blocked-by", "import"} <= set(declared)
    assert {name: find_command(name) for name in declared} == declared
    assert [find_command(name) for name in ("adr", "--help", "re.all", "\udcff")] == [None] * 4


def test_a_run_loads_and_builds_only_its_own_command():
    # `token` and `shapes` each have an `add` too.
    printed = subprocess.check_output([sys.executable, "-c", LOADED, "add"], text=True)
    assert printed.splitlines() == ["add", "camayoc._app.cli.facts"]
