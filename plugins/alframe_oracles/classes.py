"""Class names as a person types them, or a program prints them."""

from collections.abc import Sequence
from typing import Any


def class_named(text: str, classes: Sequence[Any]) -> int | None:
    """The position of that class. Letter case counts only where it tells two apart."""
    names = [str(name).strip() for name in classes]
    if text in names:
        return names.index(text)
    alike = [i for i, name in enumerate(names) if name.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None
