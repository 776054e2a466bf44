#!/usr/bin/python3
"""Checks the product's dependencies against the rules of docs/architecture.md.

No files may form a circle, and a folder may use only the folders below it. A file uses another if
it includes it, or if its object needs a symbol that the other's defines. Files whose names differ
only after the first dot, such as a source and its header, count as one.

usage: .ci/structure.py [BUILD]    after a build in that folder, by default build
"""

import graphlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BASE = ["include/", "base/"]
CORE = [*BASE, "kernels/", "sim/comm/", "sim/signal/", "sim/model/", "sim/solver/", "sim/core"]
ALL = [*CORE, "config/", "io/", "sim/setup/", "sim/run/", "sim/cli/", "validation/"]
# For each start of a path, those that it may use: itself and all before it, with two exceptions.
ALLOWED = {folder: ALL[: i + 1] for i, folder in enumerate(ALL)} | {
    "config/": [*BASE, "config/", "sim/model/spec."],
    "io/": [*BASE, "io/", "kernels/portable_math.", "kernels/complex.", "sim/signal/fourier."],
}

Use = tuple[str, str, str]  # the file that uses, the file that is used, and how


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


def includes(files: set[str]) -> Iterator[Use]:
    for file in sorted(files):
        for name in re.findall(r'^ *# *include ["<](.+)[">]', (ROOT / file).read_text(), re.M):
            for path in files & {name, f"include/{name}", str(Path(file).parent / name)}:
                yield file, path, f"includes {path}"


def symbols(files: set[str], build: Path) -> Iterator[Use]:
    defined, needed = {}, []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = entry["file"].removeprefix(f"{ROOT}/")
        if file not in files:
            continue
        built = Path(entry["directory"], re.findall(r" -o (\S+)", entry["command"])[0])
        if not built.exists():
            sys.exit(f"{built} is missing; build every target first")
        for line in output("nm", "--extern-only", "--portability", built).splitlines():
            symbol, kind = line.split()[:2]
            if kind == "U":
                needed.append((file, symbol))
            elif kind in "BDRT":  # a weak symbol is a header's, and many objects define it
                defined[symbol] = file
    if not defined:
        sys.exit(f"{build} is not a build of {ROOT}")
    for file, symbol in needed:
        if symbol in defined:
            yield file, defined[symbol], f"needs {symbol} from {defined[symbol]}"


def forbidden(uses: list[Use]) -> Iterator[str]:
    for file, used, how in uses:
        folder = next((folder for folder in ALL if file.startswith(folder)), None)
        if folder is None:
            yield f"{file} is in none of the known folders"
        elif not used.startswith(tuple(ALLOWED[folder])):
            yield f"{file} {how}, which {folder} may not use"


def circles(uses: list[Use]) -> Iterator[str]:
    graph: dict[str, dict[str, str]] = defaultdict(dict)
    for file, used, how in uses:
        start, end = file.split(".")[0], used.split(".")[0]
        if start != end:
            graph[start].setdefault(end, f"{file} {how}")
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            nodes = error.args[1][::-1]
            # Without this circle's edges, the next search finds another.
            edges = [graph[start].pop(nodes[i + 1]) for i, start in enumerate(nodes[:-1])]
            yield "\n  ".join(["A circle:", *edges])


def main() -> int:
    build = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build"
    sources = ["*.[ch]", "*.cu", "*.cuh", ":!tests", ":!examples", ":!cmake"]
    files = set(output("git", "ls-files", "-co", "--exclude-standard", *sources).splitlines())
    files = {file for file in files if (ROOT / file).exists()}
    uses = [*includes(files), *symbols(files, build)]
    problems = [*dict.fromkeys(forbidden(uses)), *circles(uses)]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
