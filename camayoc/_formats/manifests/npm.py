"""package.json, and the catalogs of a pnpm or Bun workspace."""

from camayoc._formats.manifests import Declared
from camayoc._formats.manifests.document import from_json

_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def package_json(text: str) -> Declared:
    root = from_json(text)
    tables = [root.at(key) for key in _TABLES]
    for holder in (root, root.at("workspaces")):
        tables += holder.at("catalog"), *(catalog for _, catalog in holder.at("catalogs").members())
    members = (member for table in tables for member in table.members())
    # npm has no comments, and people write them under the key "//".
    declared = [(_package(key, node.text), node.line) for key, node in members if not key.startswith("//")]
    return root.at("name").text, declared


def pnpm_workspace(text: str) -> Declared:
    import yaml

    from camayoc._formats import bounded_yaml

    try:
        root = yaml.compose(text, bounded_yaml.Loader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None

    def members(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        return [(key, value) for key, value in pairs if isinstance(key, yaml.ScalarNode)]

    top = {key.value: value for key, value in members(root)}
    # Aliases may repeat one catalog any number of times.
    catalogs = dict.fromkeys([top.get("catalog"), *(value for _, value in members(top.get("catalogs")))])
    return None, [
        (_package(key.value, version.value), key.start_mark.line + 1)
        for catalog in catalogs
        for key, version in members(catalog)
        if isinstance(version, yaml.ScalarNode)
    ]


def _package(key: str, version: str | None) -> str:
    """An alias such as `"old": "npm:@scope/real@1"` installs the package that it names."""
    if not version or not version.startswith("npm:"):
        return key
    name = version[4:5] + version[5:214].partition("@")[0]
    is_range = "@" not in version[5:] and not name.strip("0123456789.x^~<>=*| ")  # Yarn's `npm:^1.2`.
    return key if is_range else name
