"""Carries points over from an earlier set of parameters."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import TypeGuard

import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe_manifolds.ranges.axis import Axis, Listed
from alframe_manifolds.ranges.parameters import Fixed, Parameter


def carried_over(
    old: Mapping[str, Parameter], new: Mapping[str, Parameter], points: Array
) -> Array:
    """The points under the `new` parameters. A row that they cannot express is NaN."""
    _require_same_meaning(old, new)
    varied = [name for name, parameter in old.items() if isinstance(parameter, Axis)]
    given = dict(zip(varied, np.reshape(points, (-1, len(varied))).T, strict=True))
    columns, lost = [], np.zeros(len(points), dtype=bool)
    for name, now in new.items():
        was, values = old[name], given.get(name, np.zeros(len(points)))
        if _is_text(was):
            places = {choice: place for place, choice in enumerate(_names(now))}
            moved = [places.get(choice, np.nan) for choice in _names(was)]
            values = np.array([*moved, np.nan])[np.nan_to_num(values, nan=-1).astype(int)]
        elif not isinstance(was, Axis):
            values = np.full(len(points), float(was))
        if isinstance(now, Axis):
            columns.append(values)
        else:
            lost |= values != (0 if isinstance(now, str) else float(now))
    moved_points = np.column_stack(columns).astype(float)
    moved_points[lost | np.isnan(moved_points).any(axis=1)] = np.nan
    return moved_points


def _require_same_meaning(old: Mapping[str, Parameter], new: Mapping[str, Parameter]) -> None:
    removed = ", ".join(repr(name) for name in old if name not in new)
    added = ", ".join(repr(name) for name in new if name not in old)
    if removed and added:
        raise ArgumentError(f"the parameter {removed} was renamed or replaced by {added}")
    if removed:
        raise ArgumentError(f"the parameter {removed} was removed; fix it at a value instead")
    if added:
        raise ArgumentError(f"the parameter {added} is new, and old answers have no value for it")
    for name, now in new.items():
        was = old[name]
        if not (isinstance(was, Axis) or isinstance(now, Axis) or was == now):
            raise ArgumentError(
                f"{name!r} was fixed at {was!r}, and is now fixed at {now!r}. To keep the old "
                "answers, let it take both values"
            )
        if _is_text(was) != _is_text(now):
            kinds = ("text", "a number") if _is_text(was) else ("a number", "text")
            raise ArgumentError(f"{name!r} was {kinds[0]}, and is now {kinds[1]}")


def changes(old: Mapping[str, Parameter], new: Mapping[str, Parameter]) -> Iterator[str]:
    """A line for each difference."""
    if list(old) != list(new):
        yield "the parameters are in another order"
    for name, now in new.items():
        if (was := old[name]) == now:
            continue
        if _is_list(was) and _is_list(now) and was.log == now.log:
            before, after = _entries(was), _entries(now)
            added = [entry for entry in after if entry not in before]
            removed = [entry for entry in before if entry not in after]
            news = [
                f"{verb} {_brief(e)}" for verb, e in (("gained", added), ("lost", removed)) if e
            ]
            yield f"{name!r} {' and '.join(news) or 'has its choices in another order'}"
        else:
            yield f"{name!r} was {_described(was)}, and is now {_described(now)}"


def _is_list(parameter: Parameter) -> TypeGuard[Listed]:
    return isinstance(parameter, Listed) and not parameter.is_random


def _names(parameter: Parameter) -> tuple[str, ...]:
    if isinstance(parameter, Axis):
        return parameter.choices
    return (parameter,) if isinstance(parameter, str) else ()


def _is_text(parameter: Parameter) -> bool:
    return bool(_names(parameter))


def _entries(axis: Listed) -> dict[Fixed, None]:
    return dict.fromkeys(map(axis.shown, axis.values))


def _brief(entries: list[Fixed]) -> str:
    return reprlib.repr(entries)[1:-1]


def _described(parameter: Parameter) -> str:
    if not isinstance(parameter, Axis):
        return f"fixed at {parameter!r}"
    is_named = parameter.choices and not parameter.is_random
    return f"one of {_brief(list(parameter.choices))}" if is_named else str(parameter)
