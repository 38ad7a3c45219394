"""Reads what happened, what was tried and what came of it from a postmortem."""

from memory.reader.reading import Reading

__all__ = ["Reading", "read_postmortem"]


def read_postmortem(text: str, *, name: str = "", insist: bool = False) -> Reading:
    """`name`, the file's, hints at the date and title.

    Raises InvalidInputError for blank or overlong text. Unless `insist`, it raises the subclass
    `genre.NotAPostmortemError` for text that is plainly something else.
    """
    # Its patterns take a while to compile, and most commands read no document.
    from memory.reader import builtin, genre
    from memory.reader.structure.document import parse

    genre.check_size(text)
    document = parse(text)
    if not insist:
        genre.check_genre(document)
    return builtin.read(document, name)
