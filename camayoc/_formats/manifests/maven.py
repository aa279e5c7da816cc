"""pom.xml, Gradle's scripts and its version catalogs, which all name a package `group:artifact`."""

import re
from collections.abc import Iterator

from camayoc._base import limits
from camayoc._formats.manifests import Declared
from camayoc._formats.manifests.document import from_toml

# Not <dependencyManagement>, which only sets versions, also those of indirect dependencies.
_DEPENDENCY = (
    ("project", "dependencies", "dependency"),
    ("project", "profiles", "profile", "dependencies", "dependency"),
)
_PROPERTY = re.compile(r"\$\{([^${}]++)\}")
_PROPERTY_DEPTH = 4

_GRADLE_TOKEN = re.compile(
    r"""//[^\n]*+ | /\* (?:[^*]++|\*(?!/))*+ (?:\*/)?
    | "{3} (?:[^"]++|"(?!""))*+ "{0,5} | '{3} (?:[^']++|'(?!''))*+ '{0,5}
    | " (?:[^"\\\n]++|\\.)*+ "? | ' (?:[^'\\\n]++|\\.)*+ '?
    | \w++ | [\n{}()\[\],;]""",
    re.X,
)
_COORDINATES = re.compile(r"""["']([A-Za-z$][\w.${}-]*+:[A-Za-z$][\w.${}-]*+)[:@"']""")
# Blocks, and then statements, that may hold coordinates without depending on them.
_OTHER_BLOCKS = {"capabilities", "components", "constraints", "dependencyManagement", "ext", "modules"}
_OTHER_STATEMENTS = {"def", "ext", "extra", "if", "logger", "print", "println", "throw", "val", "var"}


def pom(text: str) -> Declared:
    from xml.parsers import expat

    parser = expat.ParserCreate()
    path: list[str] = []
    content: list[str] = []
    properties: dict[str, str] = {}
    fields: dict[str, tuple[str, int]] = {}
    found: list[tuple[str, str, int]] = []
    # XML allows nothing before its declaration, but people leave blank lines there.
    body = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))

    def start(tag: str, _: object) -> None:
        path.append(tag.rpartition(":")[2])
        content.clear()
        if len(path) > limits.NESTING_DEPTH:
            raise ValueError("it is nested too deeply")

    def end(_: str) -> None:
        tag, value = path.pop(), "".join(content).strip()[: limits.PACKAGE_NAME_CHARACTERS]
        parent = tuple(path)
        content.clear()
        if parent in _DEPENDENCY:
            fields[tag] = value, parser.CurrentLineNumber + skipped
        elif (*parent, tag) in _DEPENDENCY:
            if "artifactId" in fields:
                found.append((fields.get("groupId", ("", 0))[0], *fields["artifactId"]))
            fields.clear()
        elif parent == ("project", "properties"):
            properties[tag] = value
        elif parent in (("project",), ("project", "parent")):
            properties[".".join((*parent, tag))] = value

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares an XML entity")

    def expanded(value: str) -> str:
        for _ in range(_PROPERTY_DEPTH):
            value = _PROPERTY.sub(lambda used: properties.get(used[1], used[0]), value)
            if len(value) > limits.PACKAGE_NAME_CHARACTERS:
                raise ValueError("a package's name is too long")
        return value

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = content.append, refuse_entity
    # With this, an entity such as &oslash;, which Maven knows without a declaration, is passed over.
    parser.UseForeignDTD(True)
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        raise ValueError(f"{expat.ErrorString(error.code)} (line {error.lineno + skipped})") from None
    properties.setdefault("project.groupId", properties.get("project.parent.groupId", ""))
    own = expanded("${project.groupId}:${project.artifactId}") if "project.artifactId" in properties else None
    return own, [(expanded(f"{group}:{artifact}"), line) for group, artifact, line in found]


def gradle(text: str) -> Declared:
    """The coordinates that are written out in a `dependencies` block, in Groovy or in Kotlin."""
    declared: list[tuple[str, int]] = []
    declaring, barred = [False], [False]  # For each block that is open.
    for words, ending in _statements(text):
        names = [word for word, _ in words]
        aside = barred[-1] or not _OTHER_STATEMENTS.isdisjoint(names[:1])
        if not aside and (declaring[-1] or names[:2] == ["dependencies", "add"]):
            declared += _coordinates(words)
        if ending == "{":
            barred.append(barred[-1] or not _OTHER_BLOCKS.isdisjoint(names))
            declaring.append(declaring[-1] or names[-1:] == ["dependencies"])
        elif ending == "}" and len(declaring) > 1:
            del declaring[-1], barred[-1]
    return None, declared


def version_catalog(text: str) -> Declared:
    declared = []

    for _, node in from_toml(text).at("libraries").members():
        group, name = node.at("group").text, node.at("name").text
        module = f"{group}:{name}" if group and name else node.text or node.at("module").text or ""
        if ":" in module:
            declared.append((":".join(module.split(":")[:2]), node.line))
    return None, declared


def _statements(text: str) -> Iterator[tuple[list[tuple[str, int]], str]]:
    """The words and strings of each statement, with their lines, and the sign that ends it."""
    words: list[tuple[str, int]] = []
    line, brackets, previous = 1, 0, ""
    for token in _GRADLE_TOKEN.findall(f"{text}\n"):
        if token in ("{", "}", ";") or (token == "\n" and not brackets and previous != ","):
            yield words, token
            words, brackets = [], 0
        elif token in ("(", "["):
            brackets += 1
        elif token in (")", "]"):
            brackets = max(brackets - 1, 0)
            if not brackets and words and words[0][0] == "if" and token == ")":
                words = []  # What follows the condition is a statement of its own.
        elif token[0] not in "/,\n":
            words.append((token, line))
        line += token.count("\n")
        previous = previous if token[0] in "/\n" else token


def _coordinates(words: list[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    named: dict[str, str] = {}
    before = ""
    for word, line in words:
        if word in ("because", "exclude"):
            return
        if word[0] in "\"'":
            if before in ("group", "name"):
                named[before] = word[1:-1]
                if len(named) == 2:
                    yield f"{named.pop('group')}:{named.pop('name')}", line
            elif before == "kotlin":
                yield f"org.jetbrains.kotlin:kotlin-{word[1:-1]}", line
            elif before not in ("project", "path", "files") and (found := _COORDINATES.match(word)):
                yield found[1], line
        before = word
