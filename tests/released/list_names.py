"""list_names.py INCLUDE_FOLDER: print names.txt for the headers that a release installed.

Run it once for each release, with Debian's python3 and python3-clang-19.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import AccessSpecifier, AvailabilityKind, Cursor, Index  # type: ignore
from clang.cindex import CursorKind as Kind

HEADING = """\
# Every name that the released headers declare, relative to namespace evcheck, under its header.
# Written by list_names.py, checked by check_names.py. To change a line is to break users' programs.
# "needs N" is the number of arguments that have no default."""
TRAITS = ("aggregate", "default_constructible", "copy_constructible", "copy_assignable",
          "move_constructible", "move_assignable")
SHORTER = {
    "std::basic_string<char>": "std::string",
    "std::basic_string_view<char>": "std::string_view",
    "nlohmann::basic_json<nlohmann::ordered_map>": "Json",
    "unsigned long": "std::uint64_t",
    "unsigned int": "unsigned",
    "evcheck::": "",
    " &": "&",
    " *": "*",
}
# A template is held to one use.
TEMPLATES = {
    "Memo": "Memo<int, int>().get(0, [] { return 0; })",
    "result_fields::Hex": "result_fields::Hex{std::declval<int&>()}.value",
    "result_fields::MaybeConst": "result_fields::MaybeConst<const int, int>",
}


def parse(text: str, folder: Path) -> Cursor:
    unit = Index.create().parse("all.cpp", ["-std=c++20", f"-I{folder}"], [("all.cpp", text)])
    for problem in unit.diagnostics:
        if problem.severity >= problem.Error:
            sys.exit(str(problem))
    return unit.cursor


def name_of(cursor: Cursor) -> str:
    parent = cursor.semantic_parent
    scope = "" if parent.spelling == "evcheck" else name_of(parent) + "::"
    return f"{scope}{cursor.spelling}"


def short(spelling: str) -> str:
    for long, brief in SHORTER.items():
        spelling = spelling.replace(long, brief)
    return spelling


def type_of(cursor: Cursor) -> str:
    return short(cursor.type.get_canonical().spelling)


def source_of(cursor: Cursor) -> str:
    start, end = cursor.extent.start, cursor.extent.end
    return " ".join(Path(start.file.name).read_bytes()[start.offset : end.offset].decode().split())


def signature(cursor: Cursor) -> str:
    optional = ["=" in source_of(argument) for argument in cursor.get_arguments()]
    return type_of(cursor) + (f"; needs {optional.index(True)}" if any(optional) else "")


def lines_of(cursor: Cursor) -> Iterator[str]:
    hidden = cursor.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)
    if hidden or cursor.availability == AvailabilityKind.NOT_AVAILABLE or not cursor.spelling:
        return
    kind, children = cursor.kind, list(cursor.get_children())
    if kind == Kind.CXX_BASE_SPECIFIER or kind.is_attribute() or kind.is_reference():
        return
    name = name_of(cursor)
    if name in TEMPLATES:
        yield f"use {name}: {TEMPLATES[name]}"
    elif kind == Kind.FUNCTION_TEMPLATE:
        line = Path(cursor.location.file.name).read_text().splitlines()[cursor.location.line - 1]
        subject = re.findall(r"MaybeConst<(\w+)>", line)[0]
        yield f"use {name}: {name}(std::declval<int&>(), std::declval<{subject}&>())"
    elif kind in (Kind.STRUCT_DECL, Kind.CLASS_DECL) and cursor.is_definition():
        yield f"class {name}"
        for base in (child for child in children if child.kind == Kind.CXX_BASE_SPECIFIER):
            yield f"base {name}: {type_of(base)}"
        fields = [f"{type_of(child)} {child.spelling}" for child in children
                  if child.kind == Kind.FIELD_DECL and child.access_specifier == AccessSpecifier.PUBLIC]
        if fields:
            yield f"fields {name}: {'; '.join(fields)}"
        virtuals = [f"{child.spelling} {type_of(child)}" for child in children
                    if child.kind == Kind.CXX_METHOD and child.is_virtual_method()]
        if cursor.is_abstract_record():
            yield f"interface {name}: {'; '.join(virtuals)}"
        for child in children:
            yield from lines_of(child)
    elif kind == Kind.ENUM_DECL:
        yield f"enum {name}: " + " ".join(f"{item.spelling}={item.enum_value}" for item in children)
    elif kind == Kind.TYPE_ALIAS_DECL:
        target = cursor.underlying_typedef_type.get_canonical().spelling
        yield f"alias {name}: {target if name == 'Json' else short(target)}"
    elif kind == Kind.VAR_DECL:
        value = re.split(rf"\b{cursor.spelling}\b(?: = )?", source_of(cursor), maxsplit=1)[1]
        yield f"constant {name}: {type_of(cursor)} = {value}"
    elif kind == Kind.USING_DECLARATION:
        inherited = "const Location&, const std::string&" if "FileError" in source_of(cursor) else "std::string"
        yield f"constructor {name_of(cursor.semantic_parent)}: void ({inherited})"
    elif kind == Kind.CONSTRUCTOR and not cursor.is_default_method():
        yield f"constructor {name_of(cursor.semantic_parent)}: {signature(cursor)}"
    elif cursor.spelling in ("operator==", "operator<=>"):
        yield f"compares {name_of(cursor.semantic_parent)}: {cursor.spelling.removeprefix('operator')}"
    elif kind == Kind.CXX_METHOD and not cursor.is_static_method():
        yield f"method {name}: {signature(cursor)}"
    elif kind in (Kind.FUNCTION_DECL, Kind.CXX_METHOD):
        yield f"function {name}: {signature(cursor)}"
    elif kind not in (Kind.FIELD_DECL, Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CLASS_DECL, Kind.STRUCT_DECL):
        sys.exit(f"{name}: no way to list a {kind}")


def declarations(namespace: Cursor) -> Iterator[Cursor]:
    for child in namespace.get_children():
        yield from declarations(child) if child.kind == Kind.NAMESPACE else [child]


def main(folder: Path) -> None:
    headers: dict[Path, list[str]] = {path: [] for path in sorted(folder.rglob("*.hpp"))}
    includes = "".join(f'#include "{path}"\n' for path in headers) + "#include <nlohmann/json.hpp>\n"
    for top in parse(includes, folder).get_children():
        for cursor in declarations(top) if top.spelling == "evcheck" else []:
            if not cursor.spelling.startswith("<deduction guide"):
                headers[Path(cursor.location.file.name)] += lines_of(cursor)

    # The compiler works out each class's traits, as the values of an enumeration.
    classes = [line[6:] for lines in headers.values() for line in lines if line.startswith("class ")]
    questions = [f"std::is_{trait}_v<evcheck::{name}>" for name in classes for trait in TRAITS]
    probe = ", ".join(f"e{number} = {question}" for number, question in enumerate(questions))
    *_, answers = parse(f"{includes}enum class Probe {{ {probe} }};", folder).get_children()
    values = (item.enum_value for item in answers.get_children())
    traits = {name: [trait for trait in TRAITS if next(values)] for name in classes}

    print(HEADING)
    for path, lines in headers.items():
        print(f"\n[{path.relative_to(folder)}]")
        for line in lines:
            if line.startswith("class "):
                line += ": " + " ".join(traits[line[6:]]).replace(" ".join(TRAITS[1:]), "semiregular")
            print(line.rstrip())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
