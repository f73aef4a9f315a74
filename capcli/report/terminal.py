"""Show a document's text, or a file's name, without letting it steer the terminal."""


def printable(text: object) -> str:
    """One line, with escapes and other control characters spelled out."""
    line = " ".join(str(text).splitlines()).replace("\t", " ")
    return "".join(each if each.isprintable() else " " if each.isspace() else ascii(each)[1:-1] for each in line)
