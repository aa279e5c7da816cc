"""go.mod."""

import re

from camayoc._formats.manifests import Declared

_WORD = re.compile(r'[()]|[^\s()"`]++')


def go_mod(text: str) -> Declared:
    name, block = None, None
    declared = []
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = _WORD.findall(code)
        if not words or words[1:] == ["(", ")"]:
            continue
        if block and words == [")"]:
            block = None
        elif not block and words[1:] == ["("]:
            block = words[0]
        else:
            verb, *arguments = [block, *words] if block else words
            if verb == "module" and arguments:
                name = arguments[0]
            elif verb == "require":
                if len(arguments) != 2:
                    raise ValueError(f"line {number} is not a module and its version")
                if comment.partition(";")[0].strip() != "indirect":
                    declared.append((arguments[0], number))
    if block:
        raise ValueError("a parenthesis is not closed")
    return name, declared
