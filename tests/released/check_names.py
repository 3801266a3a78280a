"""check_names.py FOLDER: write C++ that builds only while every line of names.txt holds.

FOLDER/all.cpp is a program that links against everything. FOLDER/HEADER.cpp includes one header
and checks what that header declared. A compiler's error points at the line of names.txt.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

NAMES = Path(__file__).resolve().with_name("names.txt")
# Users take structs this small apart with structured bindings, so they may not even grow.
SMALL = 3
PRELUDE = """\
#include <concepts>
#include <cstddef>
#include <utility>
namespace evcheck {
template <typename T> using Type = T;
void* volatile nowhere;
template <typename T> T&& some() { return static_cast<T&&>(*static_cast<std::decay_t<T>*>(nowhere)); }
template <typename T> void keep(T pointer) { [[maybe_unused]] static volatile T kept; kept = pointer; }
template <typename T> constexpr bool is_semiregular_v = std::semiregular<T>;
}
"""


def arguments(signature: str, count: int | None = None) -> str:
    """Stand-ins for the first `count` parameters of a function type."""
    found, depth, start = [], 0, 0
    for place, letter in enumerate(signature):
        depth += (letter in "<(") - (letter in ">)")
        if letter == "(" and depth == 1:
            start = place + 1
        elif start and ((letter == "," and depth == 1) or (letter == ")" and depth == 0)):
            found.append(signature[start:place].strip())
            start = place + 1
    return ", ".join(f"some<{parameter}>()" for parameter in found[:count] if parameter)


def field_checks(name: str, detail: str, aggregate: bool) -> Iterator[str]:
    fields = [field.rsplit(" ", 1) for field in detail.split("; ")]
    for kind, field in fields:
        yield f"static_assert(std::is_same_v<decltype({name}::{field}), {kind}>);"
    if aggregate:
        yield "struct Was {" + "".join(f"Type<{kind}> {field};" for kind, field in fields) + "};"
        for _, field in fields:
            yield f'static_assert(offsetof({name}, {field}) == offsetof(Was, {field}), "moved");'
        yield f"using Built = decltype({name}{{{', '.join(f'some<{kind}>()' for kind, _ in fields)}}});"
        if len(fields) <= SMALL:
            yield f"auto& [{', '.join(field for _, field in fields)}] = some<{name}&>();"


def checks(kind: str, name: str, detail: str, aggregates: set[str]) -> Iterator[str]:
    signature, _, needed = detail.partition("; needs ")
    owner, _, member = name.rpartition("::")
    fewest = arguments(signature, int(needed)) if needed else None
    if kind == "class":
        yield f"static_assert(sizeof({name}) > 0);"
        for trait in detail.split():
            yield f"static_assert({'' if trait == 'semiregular' else 'std::'}is_{trait}_v<{name}>);"
        if "aggregate" in detail:
            aggregates.add(name)
    elif kind == "base":
        yield f"static_assert(std::derived_from<{name}, {detail}>);"
        aggregates.discard(name)
    elif kind == "fields":
        yield from field_checks(name, detail, name in aggregates)
    elif kind == "interface":
        methods = (method.split(" ", 1) for method in detail.split("; "))
        overrides = "".join(shape.replace("(", f"{method}(", 1) + " override;" for method, shape in methods)
        yield f"struct Own : {name} {{ {overrides} }}; static_assert(!std::is_abstract_v<Own>);"
    elif kind == "enum":
        for item, value in (pair.split("=") for pair in detail.split()):
            yield f"static_assert(static_cast<long>({name}::{item}) == {value});"
    elif kind == "alias":
        yield f"static_assert(std::is_same_v<{name}, {detail}>);"
    elif kind == "constant":
        declared, value = detail.split(" = ", 1)
        yield f"constexpr Type<{declared}> was = {value}; static_assert({name} == was);"
        yield f"static_assert(std::is_same_v<decltype({name}), decltype(was)>);"
    elif kind == "compares":
        yield f"using Compared = decltype(some<const {name}&>() {detail} some<const {name}&>());"
    elif kind == "use":
        yield f"(void)sizeof(({detail}, 0));"
    elif kind == "constructor":
        yield f"(void){name}({arguments(signature)});"
        yield "" if fewest is None else f"(void){name}({fewest});"
    elif kind == "method":
        yield f"keep<Type<{signature}> {owner}::*>(&{name});"
        yield "" if fewest is None else f"using Call = decltype(some<{owner}&>().{member}({fewest}));"
    elif kind == "function":
        yield f"keep<Type<{signature}>*>(&{name});"
        yield "" if fewest is None else f"using Call = decltype({name}({fewest}));"
    else:
        sys.exit(f"{NAMES}: unknown kind {kind}")


def program(headers: dict[str, str]) -> str:
    includes = "".join(f'#include "{header}"\n' for header in headers)
    body = "".join(headers.values())
    return f"{includes}{PRELUDE}namespace evcheck {{ void use_all() {{\n{body}}} }}\nint main() {{}}\n"


def main(folder: Path) -> None:
    headers: dict[str, str] = {}
    aggregates: set[str] = set()
    for number, line in enumerate(NAMES.read_text().splitlines(), 1):
        if line.startswith("["):
            header = line.strip("[]")
            headers[header] = ""
        elif entry := re.fullmatch(r"(\w+) (\S+):(?: (.*))?", line):
            kind, name, detail = entry.groups("")
            code = " ".join(checks(kind, name, detail, aggregates))
            headers[header] += f'#line {number} "{NAMES}"\n{{ {code} }}\n'
        elif line and not line.startswith("#"):
            sys.exit(f"{NAMES}:{number}: not understood")
    for header, code in headers.items():
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{header}.cpp").write_text(program({header: code}))
    (folder / "all.cpp").write_text(program(headers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
