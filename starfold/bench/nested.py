"""Nested data as one flat mapping."""

import msgspec


def flatten(value: object) -> dict[str, object]:
    """The leaves of records, mappings and lists, under names such as `groups[0].size`."""
    leaves: dict[str, object] = {}

    def visit(item: object, path: str) -> None:
        if isinstance(item, dict):
            for key, child in item.items():
                visit(child, f"{path}.{key}" if path else key)
        elif isinstance(item, list | tuple):
            for place, child in enumerate(item):
                visit(child, f"{path}[{place}]")
        else:
            leaves[path] = item

    visit(msgspec.to_builtins(value), "")
    return leaves
