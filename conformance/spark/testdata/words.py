"""A module that executors can import only through --py-files."""


def split(line: str) -> list[str]:
    return line.split()
