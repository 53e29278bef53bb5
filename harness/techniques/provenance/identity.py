"""Hashes an estimator with everything that it holds, and collects the code behind it."""

import dis
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from harness.techniques.provenance.hashing import digest
from harness.techniques.provenance.libraries import (
    LIBRARIES,
    installation,
    is_tested,
    library_name,
    version_of,
)
from harness.techniques.provenance.own_code import reach
from harness.techniques.provenance.user_code import file_of, is_users, modules_behind, source_digest

IN_EVERY_FIT = ("numpy", "scipy", "pandas", "sklearn", "harness")
# What Python keeps in a class for its own purposes.
_BOOKKEEPING = (
    *("__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_"),
    *("__annotat", "__dataclass_", "__orig_bases__", "__parameters__"),
)


@dataclass
class Provenance:
    """The code that some estimators rest on."""

    versions: dict[str, str | None] = field(default_factory=dict)  # by import name
    sources: dict[str, str] = field(default_factory=dict)  # hashes of other modules, by name
    foreign: bool = False  # whether any of it is outside the libraries that we test against
    uncertain: bool = False  # whether they hold something that cannot be identified

    @classmethod
    def of_all(cls, each: Iterable["Provenance"]) -> "Provenance":
        """The code behind some steps, and behind every fit."""
        whole = cls({package: version_of(package) for package in IN_EVERY_FIT})
        for one in each:
            whole.versions |= one.versions
            whole.sources |= one.sources
            whole.foreign |= one.foreign
            whole.uncertain |= one.uncertain
        return whole

    def differences(self) -> str:
        """How this process's code differs from what another recorded; empty if it does not."""
        found = [
            f"{library_name(package)} is {version_of(package) or 'absent'} there and {version} here"
            for package, version in self.versions.items()
            if version_of(package) != version
        ]
        found += [
            f"the source of {module} differs"
            for module, expected in self.sources.items()
            if source_digest(module) != expected
        ]
        return "; ".join(found)


def identify(value: Any) -> tuple[str, Provenance]:
    """A hash that is equal only for values that behave alike, unless they are `uncertain`."""
    walk = _Walk()
    content, code = walk.describe(value), walk.provenance
    libraries = [installation(name) for name in sorted(code.versions) if not is_tested(name)]
    versions, sources = sorted(code.versions.items()), sorted(code.sources.items())
    return digest(content, versions, libraries, sources), code


class _Walk:
    """Goes where pickle would, and on into users' classes and functions."""

    def __init__(self) -> None:
        self.provenance = Provenance()
        self._modules: set[str] = set()
        self._seen: dict[int, tuple[Any, str]] = {}  # it keeps each value, so no id is used twice

    def describe(self, value: Any) -> object:
        if value is None or type(value) in (bool, int, float, complex, str):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, f"cycle {len(self._seen)}"
            try:
                content = self._content(value)
            except Exception:  # it cannot be pickled, like a lock or a connection
                self.provenance.uncertain = self.provenance.foreign = True
                content = id(value)
            self._seen[id(value)] = value, digest(type(value).__name__, content)
        return [self._seen[id(value)][1]]

    def _each(self, values: Iterable[Any]) -> list[object]:
        return [self.describe(value) for value in values]

    def _content(self, value: Any) -> object:
        kind = type(value)
        if kind in (bytes, bytearray):
            return hashlib.sha256(value).digest()
        if kind in (list, tuple):
            return self._each(value)
        if kind is dict:
            return self._each(value), self._each(value.values())
        if kind in (set, frozenset):
            return sorted(map(repr, self._each(value)))
        if kind is FunctionType:
            return self._function(value)
        if kind is cached_property:  # it holds a lock
            return self.describe(value.func)
        if issubclass(kind, ModuleType):
            self._note(value.__name__)
            return value.__name__
        return self._class(value) if issubclass(kind, type) else self._instance(value)

    def _instance(self, value: Any) -> object:
        from cloudpickle import Pickler

        reducer = Pickler.dispatch_table.get(type(value))
        parts = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(parts, str):  # pickled by name, like a ufunc or a cached function
            self._note(module := getattr(value, "__module__", None) or type(value).__module__)
            return module, parts, self.describe(getattr(value, "__wrapped__", None))
        return self._each([*part] if isinstance(part, Iterator) else part for part in parts)

    def _class(self, cls: type) -> object:
        for base in cls.__mro__:
            self._note(base.__module__)
        if _is_librarys(cls.__module__) and (_is_named(cls) or cls.__module__ == "builtins"):
            return cls.__module__, cls.__qualname__
        members = {name: m for name, m in vars(cls).items() if not name.startswith(_BOOKKEEPING)}
        return cls.__module__, cls.__qualname__, self._each([type(cls), cls.__bases__, members])

    def _function(self, function: FunctionType) -> object:
        space = function.__globals__
        self._note(home := space.get("__name__") or "__main__")  # `functools.wraps` hides it
        name = home, function.__qualname__
        if _is_librarys(home) and function.__module__ == home and _is_named(function):
            return name
        held = [cell.cell_contents for cell in function.__closure__ or ()]
        held += [function.__defaults__, function.__kwdefaults__, vars(function)]
        code = _code(function.__code__)
        if not _is_librarys(home):
            for module in code.imports:
                self._note(module)
            read = {name: space[name] for name in code.globals if name in space}
            held += [read, [*_attributes(read.values(), code.names, set())]]
            if {"environ", "getenv"} & {*code.names}:
                names = (each for each in (*code.texts, *read.values()) if isinstance(each, str))
                held.append({name: os.environ.get(name) for name in names})
        return name, code.digest, self._each(held)

    def _note(self, module: str) -> None:
        """Adds a module's version or source to the provenance."""
        package, code = module.partition(".")[0], self.provenance
        if module in self._modules or package in sys.stdlib_module_names:
            return
        self._modules.add(module)
        if package == "harness":
            packages = {module, *LIBRARIES.keys() & reach(module).packages}
        elif package in LIBRARIES:
            packages = {package}
        else:
            code.foreign, packages = True, set()
            if module != "__main__" and file_of(module):  # a script's code travels by value
                code.sources[module] = source_digest(module)
                imports = (
                    name for each in modules_behind(module).values() for name in each.imports
                )
                packages = {package, *(name.partition(".")[0] for name in imports)}
                packages -= {"harness", *sys.stdlib_module_names}
        code.versions |= {name: version for name in packages if (version := version_of(name))}


class _Code(NamedTuple):
    """A function's compiled code, with that of the functions inside it."""

    digest: str  # the same wherever it stands in a file or a notebook
    names: list[str]  # of globals and attributes
    globals: list[str]
    imports: list[str]
    texts: list[str]


@lru_cache(4096)
def _code(code: CodeType) -> _Code:
    steps = [step for each in _nested(code) for step in dis.get_instructions(each)]

    def operands(*operations: str) -> list[Any]:
        return [step.argval for step in steps if step.opname in operations]

    def constant(value: object) -> object:
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        return None if isinstance(value, CodeType) else value

    shapes = [
        (c.co_varnames, c.co_argcount, c.co_kwonlyargcount, c.co_flags, c.co_exceptiontable)
        for c in _nested(code)
    ]
    return _Code(
        digest(shapes, [(step.opname, constant(step.argval)) for step in steps]),
        [name for each in _nested(code) for name in each.co_names],
        operands("LOAD_GLOBAL", "LOAD_NAME"),
        operands("IMPORT_NAME"),
        [text for text in operands("LOAD_CONST") if isinstance(text, str)],
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield from _nested(inner)


def _attributes(values: Iterable[Any], names: list[str], seen: set[str]) -> Iterator[Any]:
    """What a function may read from the user's modules among `values`, as in `settings.DEPTH`."""
    for module in (value for value in values if isinstance(value, ModuleType)):
        if module.__name__ not in seen and not _is_librarys(module.__name__):
            seen.add(module.__name__)
            yield (read := {name: vars(module)[name] for name in names if name in vars(module)})
            yield from _attributes(read.values(), names, seen)


def _is_librarys(module: str) -> bool:
    """Whether a version vouches for its code."""
    file = module != "__main__" and file_of(module)
    return is_tested(module) or bool(file and not is_users(file))


def _is_named(code: Any) -> bool:
    """Whether its name leads to it, as it does not for a lambda or a closure."""
    found = sys.modules.get(code.__module__)
    return reduce(lambda at, n: getattr(at, n, None), code.__qualname__.split("."), found) is code
