"""Prints the name and version of each installed dependency."""

from importlib import metadata

from perfbot_harness import environment


def main(_arguments: list[str]) -> None:
    seen_names = {""}
    for distribution in metadata.distributions():  # In the order of sys.path: the first wins.
        name = environment.normalize_name(distribution)
        # What comes from a source directory is the project itself.
        if name not in seen_names and "dir_info" not in environment.read_origin(distribution):
            print(distribution.name, distribution.version)
        seen_names.add(name)
