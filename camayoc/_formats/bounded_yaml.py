"""YAML whose cost is linear in its length, whoever wrote it."""

from typing import Any

import yaml

from camayoc._base import limits


class Loader(yaml.BaseLoader):
    """It builds only text, so `0012` stays a record's number and `no` a word."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._repeated = 0

    def fetch_flow_collection_start(self, token: Any) -> None:
        """For each token, the scanner looks at every bracket that is open."""
        if self.flow_level >= limits.NESTING_DEPTH:
            raise yaml.YAMLError("it is nested too deeply")
        super().fetch_flow_collection_start(token)

    def compose_node(self, parent: Any, index: Any) -> Any:
        """An alias costs its reader as much as the text that it stands for."""
        is_alias = self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        if is_alias and node and node.end_mark:
            self._repeated += node.end_mark.index - node.start_mark.index
        if self._repeated > limits.YAML_REPEATED_CHARACTERS:
            raise yaml.YAMLError("its aliases repeat too much")
        return node
