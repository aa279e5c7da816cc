"""Finding the files that an instruction file brings in with `@path`."""

import re

from markdown_it.tree import SyntaxTreeNode

from camayoc._formats import markdown

_MENTION = re.compile(r"(?<![^\s(*_\[])@(?:import ++)?((?:\\ |[^\s`<>\"'|()\[\],;*@])++)(?=(.?))")
_RELATIVE = ("./", "../", "~/", "/")
# A list of endings, because `@pytest.fixture`, `@ann.lee` and `@types/node` have the same shape as a path.
_FILE = re.compile(
    r"\.(?:md|mdc|mdx|markdown|txt|rst|adoc|org|json[c5]?|ya?ml|toml|ini|cfg|conf|xml|csv|lock|sh|ps1|sql"
    r"|py|pyi|rb|go|rs|java|kts?|swift|cs|cpp|hpp|[ch]|php|[cm]?[jt]sx?|vue|svelte|s?css|html|proto|prisma"
    r"|graphql|gradle|tf|example)\Z"
    r"|(?:\A|/)(?:README|LICENSE|CONTRIBUTING|CHANGELOG|AGENTS|(?:Make|Docker|Just|Gem|Rake)file|\.[\w.-]++)\Z",
    re.IGNORECASE,
)


def find_imports(tree: SyntaxTreeNode) -> list[tuple[str, int]]:
    """Each path outside code, with its line."""
    imports = []
    for node in tree.walk():
        if node.type == "inline" and node.map and "@" in node.content:
            prose = markdown.without_code(node.content)
            for line, text in enumerate(prose.split("\n"), node.map[0] + 1):
                imports += [(path, line) for path in _paths(text)]
    return imports


def is_only_imports(line: str) -> bool:
    return line.startswith("@") and not _MENTION.sub("", line).strip(" ,;")


def _paths(line: str) -> list[str]:
    paths = []
    for found in _MENTION.finditer(line):
        path = found[1].partition("#")[0].rstrip(".:!?_").replace("\\ ", " ")
        is_call = found[2] == "("
        if not is_call and not path.endswith("/") and (path.startswith(_RELATIVE) or _FILE.search(path)):
            paths.append(path)
    return paths
