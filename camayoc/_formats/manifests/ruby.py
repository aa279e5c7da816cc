"""A Gemfile or a gemspec: the calls that name a gem with a literal."""

import re

from camayoc._formats.manifests import Declared

_TOKEN = re.compile(
    r"""\#.*+ | "(?:[^"\\]++|\\.)*+"? | '(?:[^'\\]++|\\.)*+'?
    | %[qQ]?(?:<[^>]*+>?|\{[^}]*+\}?|\([^)]*+\)?|\[[^\]]*+\]?)
    | <<[~-]?["']?[A-Z_]\w*+["']? | \.name\s*+= | [\w:]++ | [^\s(]""",
    re.X,
)
_NAME = re.compile(r"""(?:["']|%[qQ]?[<{(\[])([\w.-]++)["'>})\]]""")
_CALLS = ("gem", "add_dependency", "add_runtime_dependency", "add_development_dependency")


def gems(text: str) -> Declared:
    name, before, closing = None, "", None
    declared = []
    for number, line in enumerate(text.split("\n"), 1):
        if closing:  # Within a block comment or a here-document.
            closing = None if line.split()[:1] == [closing] else closing
        elif line.startswith("=begin"):
            closing = "=end"
        elif line == "__END__":
            break
        else:
            for token in _TOKEN.findall(line):
                if token.startswith("<<"):
                    closing = token.strip("<~-\"'")
                elif before in _CALLS and (literal := _NAME.fullmatch(token)):
                    declared.append((literal[1], number))
                elif before.startswith(".name") and (literal := _NAME.fullmatch(token)):
                    name = name or literal[1]
                before = before if token[0] == "#" else token
    return name, declared
