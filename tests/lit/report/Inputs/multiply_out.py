"""Checks that the numbers of reports multiply out.

Usage: multiply_out.py FILE..., each a report as JSON or as text. Prints each fault, then how much was read.
A sentence of a form that is not listed here is a fault, so a new one needs its arithmetic.
"""
import json
import re
import sys
from collections.abc import Callable

UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]
SIZE = r"[\d.]+ (?:[KMGTPE]i)?B"
TYPE = r"(?:`[^`]+`|elements) \((\d+) bytes\)"
SIGN = {"more": 1, "less": -1}


def widths_agree(size, own, other, step, sign, count):
    return size == SIGN[sign] * int(step) * int(count) and int(step) <= max(int(own), int(other))


# Each takes the sentence's bytes and its groups.
COUNTED: dict[str, Callable[..., bool]] = {
    rf"holds {TYPE} where .+ holds {TYPE}: (\d+) bytes (more|less)(?: of padding)? in each of (\d+) elements":
        widths_agree,
    r"has (\d+) elements of (\d+) bytes beyond what matches .+": lambda size, n, each: abs(size) == int(n) * int(each),
    r"has (\d+) bytes beyond what matches .+": lambda size, n: abs(size) == int(n),
    r"has (\d+) further allocations of (\d+) bytes, each with as many elements as .+":
        lambda size, n, each: size == int(n) * int(each),
    rf"holds {TYPE}, of which (\d+) are padding": lambda size, whole, padding: int(padding) < int(whole),
}
PLAIN = re.compile(
    rf"(has its rows padded to a pitch|is not matched with any buffer on the (GPU|host)|is never used"
    rf"|is set aside by the driver|is held at the peak and not needed then|is taken by a library"
    rf"|has no element type, and .+|holds {TYPE}, whose fields differ from the CPU's"
    rf"|has the name of .+, (which the CPU path holds at another time|whose size on the CPU path is not known)"
    rf"|is copied from or to .+|has no counterpart (on the CPU path|among the host's buffers)"
    rf"|the context that .+|variables|hold meanwhile|the driver (rounds|keeps) .+|bounds that do not meet .+)$")


def upper(bounds):
    return bounds["min"] if bounds["max"] is None else bounds["max"]


def span(text):
    """The bytes that round to `text`."""
    number, unit = text.split()
    scale = 1024 ** UNITS.index(unit)
    return (float(number) - 0.0501) * scale, (float(number) + 0.0501) * scale


class Checker:
    def __init__(self):
        self.faults = []
        self.sums = 0

    def require(self, holds, what):
        self.sums += 1
        if not holds:
            self.faults.append(what)

    def sentence(self, part, sizes):
        text, size = part["message"], part["bytes"]
        for pattern, holds in COUNTED.items():
            if found := re.search(pattern + "$", text):
                return self.require(holds(size, *found.groups()), f"{size} bytes: {text}")
        if twin := re.match(r"`([^`]+)` is as large as `([^`]+)`, and ", text):
            return self.require(not sizes or sizes[twin[1]] & sizes[twin[2]], text)
        self.require(PLAIN.search(text), f"unknown form: {text}")

    def comparison(self, comparison, sizes):
        level = upper(comparison["cpu"]["compared"])
        for cause in comparison["causes"]:
            self.require(sum(part["bytes"] for part in cause["parts"]) == cause["bytes"], cause["cause"])
            if cause["factor"]:
                self.require(abs(cause["factor"] * level - level - cause["bytes"]) < 1 + level / 1e9, "a factor")
            level += cause["bytes"]
            for part in cause["parts"]:
                self.sentence(part, sizes)
        self.require(not comparison["causes"] or level == upper(comparison["gpu"]["total"]), "the causes' sum")
        self.require(comparison["factor"] is None or comparison["factor"] > 0, "a factor below zero")

    def tree(self, nodes, whole, name):
        self.require(not nodes or sum(node["bytes"] for node in nodes) == whole, f"the children of {name}")
        for node in nodes:
            self.tree(node["children"], node["bytes"], node["name"])

    def formula(self, formula, size, values):
        names = re.findall(r"[A-Za-z_][\w.]*", formula or "")
        if formula and all(name in values or name in ("min", "max") for name in names):
            code = re.sub(r"[A-Za-z_][\w.]*", lambda name: str(values.get(name[0], name[0])), formula)
            if re.fullmatch(r"[-+*/^%(), \dminax]+", code):
                self.require(eval(code.replace("^", "**").replace("/", "//")) == size, f"{formula} is not {size}")

    def report(self, report, values):
        for buffer in report["buffers"]:
            size = upper(buffer["bytes"])
            parts = buffer["parts"]
            self.require(not parts or sum(part["bytes"] for part in parts) == size, f"the parts of {buffer['name']}")
            self.formula(buffer["formula"], size, values)
            for part in parts:
                self.formula(part["formula"], part["bytes"], values)
        for name, nodes in report["trees"].items():
            self.tree(nodes, sum(upper(buffer["bytes"]) for buffer in report["buffers"]), name)
        for saving in report["savings"]:
            self.require(upper(saving["peak"]) < upper(report["peak"]), saving["steps"][0]["advice"])

    def document(self, document):
        for program in document["programs"]:
            report = program.get("report")
            sizes: dict[str, set[int]] = {}
            if report:
                for buffer in report["buffers"]:
                    sizes.setdefault(buffer["name"], set()).add(upper(buffer["bytes"]))
                values = {each["name"]: each["value"] for each in program["inputs"] if each["value"] is not None}
                stated = re.findall(r"`(.+?)` = (\d+)", report["inputs"] or "")
                values.update((name, int(value)) for name, value in stated)
                self.report(report, values)
            if program.get("comparison"):
                self.comparison(program["comparison"], sizes)

    def text(self, text):
        text = " ".join(text.split())
        self.require(not re.search(r"total of unknown|-[\d.]+ times|\bnan\b|\binf\b", text), "a number that is none")
        for host, needed, factor in re.findall(
                rf"holds? (?:{SIZE} to )?({SIZE})\. The GPU path .+? that is \D*({SIZE}), ([\d.]+) times", text):
            (least, most), (low, high) = span(host), span(needed)
            self.require(low / most - 0.0501 <= float(factor) <= high / least + 0.0501, f"{factor} times {host}")
        division = rf"Of the ({SIZE}) that it adds beside the context, (\d.+?(?:cause|only|unexplained))\. "
        for whole, parts in re.findall(division, text):
            spans = [span(each) for each in re.findall(SIZE, parts)]
            low, high = span(whole)
            self.require(sum(each[0] for each in spans) <= high and low <= sum(each[1] for each in spans), parts)


def main():
    checker = Checker()
    for path in sys.argv[1:]:
        earlier = len(checker.faults)
        with open(path, encoding="utf-8") as file:
            checker.document(json.load(file)) if path.endswith(".json") else checker.text(file.read())
        for fault in checker.faults[earlier:]:
            print(f"{path}: {fault}")
    print(f"{checker.sums} checks, {len(checker.faults)} faults")
    return 1 if checker.faults else 0


if __name__ == "__main__":
    sys.exit(main())
