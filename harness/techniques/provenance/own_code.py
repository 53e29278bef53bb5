"""Hashes of our own code: of what a fit can run, and of everything."""

import ast
import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.places import cache_home
from harness.techniques.provenance.hashing import digest

ROOT = Path(__file__).parents[2]
FITTING = "harness.fitting.fitter"  # every fit starts here
_EVERYTHING = "*"


class Reach(NamedTuple):
    """The definitions that a module can run, found by following the names that it uses."""

    digest: str  # the same whatever their comments, docstrings and layout
    packages: list[str]  # those from outside that they use


@cache
def reach(module: str) -> Reach:
    """Kept on disk until a file of ours changes, since parsing them takes a tenth of a start."""
    file, stamp = cache_home() / "code" / f"{module}.json", own_source() + sys.version
    with suppress(OSError, ValueError, LookupError, TypeError):
        return Reach(*json.loads(file.read_bytes())[stamp])
    found = _follow(module)
    with suppress(OSError):  # half a file is no JSON, so a reader just does the work itself
        # The path is relative for a user with no home, and an edit can overtake a long session.
        if file.is_absolute() and own_source.__wrapped__() == own_source():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps({stamp: found}), encoding="utf-8")
    return found


def _follow(module: str) -> Reach:
    seen, pending = set[tuple[str, str]](), [(module, _EVERYTHING)]
    code, packages = set[tuple[str, str]](), set[str]()
    while pending:
        home, name = wanted = pending.pop()
        if (package := home.partition(".")[0]) != "harness":
            packages.add(package)
        elif f"{home}.{name}" in _files():
            pending.append((f"{home}.{name}", _EVERYTHING))
        elif wanted not in seen:
            seen.add(wanted)
            parsed = _parsed(home)
            if name == _EVERYTHING:
                pending += [(home, each) for each in (*parsed.statements, *parsed.imports)]
            pending += [(home, ""), *parsed.imports.get(name, ())]
            for statement in parsed.statements.get(name, ()):
                nodes = [*ast.walk(statement)]
                pending += [(home, node.id) for node in nodes if isinstance(node, ast.Name)]
                pending += [source for node in nodes for _, source in _imported(node)]
                code.add((home, _text(nodes)))
    return Reach(digest(sorted(code)), sorted(packages))


@cache
def own_source() -> str:
    """A hash of all our modules and templates, as they are written."""
    files = (file for name in ("**/*.py", "**/templates/*") for file in sorted(ROOT.glob(name)))
    content = b"\0".join(file.read_bytes() for file in files if not file.name.startswith("."))
    return hashlib.sha256(content).hexdigest()[:20]


class _Module(NamedTuple):
    statements: dict[str, list[ast.stmt]]  # by the name that they define; "" where there is none
    imports: dict[str, list[tuple[str, str]]]  # for each name, the module and its name there


@cache
def _parsed(module: str) -> _Module:
    found = _Module(defaultdict(list), defaultdict(list))
    for statement in ast.parse(_files()[module].read_bytes()).body:
        is_for_types = isinstance(statement, ast.If) and "TYPE_CHECKING" in ast.dump(statement.test)
        if not isinstance(statement, ast.ClassDef | ast.FunctionDef):
            for name, source in (each for node in ast.walk(statement) for each in _imported(node)):
                found.imports[name].append(source)
        if not (is_for_types or isinstance(statement, ast.Import | ast.ImportFrom)):
            found.statements[_defined(statement)] += [statement] * (not _is_docstring(statement))
    return found


@cache
def _files() -> dict[str, Path]:
    """Each of our modules' files, by the module's name."""
    files = {file.relative_to(ROOT).with_suffix("").parts: file for file in ROOT.glob("**/*.py")}
    return {
        ".".join(["harness", *parts]).removesuffix(".__init__"): file
        for parts, file in files.items()
    }


def _defined(statement: ast.stmt) -> str:
    match statement:
        case (
            ast.ClassDef(name=name)
            | ast.FunctionDef(name=name)
            | ast.Assign(targets=[ast.Name(id=name)])
            | ast.AnnAssign(target=ast.Name(id=name))
        ):
            return name
    return ""


def _imported(node: ast.AST) -> Iterator[tuple[str, tuple[str, str]]]:
    """The names that an import statement binds, each with where it comes from."""
    if isinstance(node, ast.ImportFrom):
        yield from ((a.asname or a.name, (node.module or "", a.name)) for a in node.names)
    elif isinstance(node, ast.Import):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], (alias.name, _EVERYTHING)


def _text(nodes: list[ast.AST]) -> str:
    for node in nodes:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return ast.unparse(nodes[0])


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
