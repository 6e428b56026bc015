"""Frozen dataclasses that are quick to define.

`dataclass` compiles six methods for each class, which for a product's records is a sixth of a
command's time. Here all records share one `__eq__`, `__hash__` and `__repr__`.
"""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True, slots=True)`."""
    for name, method in (("__eq__", _equals), ("__hash__", _hash), ("__repr__", _repr)):
        setattr(cls, name, method)
    return dataclass(frozen=True, slots=True, eq=False, repr=False)(cls)


def _values(instance: Any) -> tuple[Any, ...]:
    return tuple(getattr(instance, name) for name in instance.__dataclass_fields__)


def _equals(self: Any, other: Any) -> Any:
    if other.__class__ is not self.__class__:
        return NotImplemented
    return _values(self) == _values(other)


def _hash(self: Any) -> int:
    return hash(_values(self))


def _repr(self: Any) -> str:
    arguments = [f"{member.name}={getattr(self, member.name)!r}" for member in fields(self)]
    return f"{type(self).__qualname__}({', '.join(arguments)})"
