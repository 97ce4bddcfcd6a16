"""Finds the files in which an ONNX graph keeps its weights, as every graph over 2 GB must."""

from pathlib import Path, PurePosixPath

from automemory.errors import UnavailableError


def external_files(graph: Path) -> list[str]:
    """Their paths from the graph's folder. The graph holds these, so the files cannot be renamed."""
    import onnx

    content = onnx.load(graph, load_external_data=False).graph
    constants = [attribute.t for node in content.node for attribute in node.attribute]
    entries = [entry for tensor in (*content.initializer, *constants) for entry in tensor.external_data]
    names = sorted({entry.value for entry in entries if entry.key == "location"})
    for name in names:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise UnavailableError(f"its graph names a file outside its folder: {name}.")
    return names
