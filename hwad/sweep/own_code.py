"""Tells the user's own code from that of Python, hwad and the installed libraries."""

import dis
import sys
from collections.abc import Collection, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType


def own_modules() -> list[str]:
    """The imported top-level modules of the user's own, apart from the script or notebook."""
    own = []
    for name, module in list(sys.modules.items()):
        if "." in name or name in sys.stdlib_module_names or name in {"hwad", "__main__"}:
            continue
        spec = getattr(module, "__spec__", None)
        if spec is not None and spec.name == name == module.__name__:
            places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
            if places and not any(_is_installed(Path(place)) for place in places):
                own.append(name)
    return own


@cache
def _is_installed(place: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(place.parts):
        return True
    beside = metadata.distributions(path=[str(place.parent)])
    return any(file.parts[0] == place.name for each in beside for file in each.files or ())


def is_own(value: object, modules: Collection[str]) -> bool:
    """Whether it is a function, class or module of the user's own."""
    if isinstance(value, FunctionType):
        # A decorator can give a function another's __module__.
        name = value.__globals__.get("__name__")
    elif isinstance(value, type | ModuleType):
        name = value.__module__ if isinstance(value, type) else value.__name__
    else:
        return False
    top = str(name).partition(".")[0]
    return top == "__main__" or top in modules or (isinstance(value, FunctionType) and top not in sys.modules)


def changes_in_a_copy(value: object, modules: Collection[str]) -> bool:
    """Whether it would act otherwise in a process that has only copies of the user's functions and classes."""
    if not is_own(value, modules):
        # A library's class travels by its name, and so without a method that the user has replaced.
        return isinstance(value, type) and any(
            is_own(member, modules) for kind in value.__mro__ for member in vars(kind).values()
        )
    if isinstance(value, FunctionType):
        return any(name in {"", "__main__", *modules} or not find_spec(name) for name in _imported(value.__code__))
    # The copy of a module does not share its variables with the copies of its functions.
    return isinstance(value, ModuleType)


def _imported(code: CodeType) -> Iterator[str]:
    yield from (each.argval.partition(".")[0] for each in dis.get_instructions(code) if each.opname == "IMPORT_NAME")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imported(constant)
