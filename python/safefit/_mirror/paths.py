"""Says where in a model an object is, for a message."""

from __future__ import annotations

import weakref
from typing import Any

from .._adapters import objects
from . import nodes


def describe(culprit: Any, root: Any, name: str) -> str:
    """By the shortest way from `root`, or its first item, which is called `name`. Empty if there is none."""
    queue, visited = [(root[0] if type(root) is tuple and root else root, name, "")], set()
    for node, path, layer in queue:
        if node is culprit:
            return f"`{path}`{layer}"
        if id(node) in visited or not objects.worth_searching(node):
            continue
        visited.add(id(node))
        if "Layer" in objects.keras_bases(type(node)) and path != name:
            layer = f', in the layer "{node.name}",'
        if type(node) is weakref.ref:
            queue.append((node(), path, layer))
        elif isinstance(node, (list, tuple, set)):
            queue += [(item, f"{path}[{i}]", layer) for i, item in enumerate(node)]
        elif isinstance(node, dict):
            queue += [(v, f"{path}[{k!r:.40}]", layer) for k, v in node.items()]
            queue += [(key, path, layer) for key in node]
        elif not isinstance(node, nodes.ForeignNode):
            queue += [(v, f"{path}.{k}", layer) for k, v in nodes.read(node, {}).attributes.items()]
    return ""
