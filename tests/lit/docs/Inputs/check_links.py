"""Checks that each relative link of Markdown pages leads to a file, and each #anchor to a heading.

Usage: check_links.py PATH..., each a page or a folder of pages. Prints each broken link.
"""
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path


def prose(page: Path) -> Iterator[tuple[int, str]]:
    """Yields the lines outside code blocks, with their numbers."""
    fenced = False
    for number, line in enumerate(page.read_text(encoding="utf-8").splitlines(), 1):
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif not fenced:
            yield number, line


def anchors(page: Path) -> set[str]:
    """Returns the anchors that GitHub gives to the headings. It numbers those that repeat."""
    headings = (re.match(r"#+ (.*)", line) for _, line in prose(page))
    counts = Counter(re.sub(r"[^\w\- ]", "", heading[1].lower()).replace(" ", "-") for heading in headings if heading)
    return {f"{name}-{index}" if index else name for name, count in counts.items() for index in range(count)}


def links(page: Path) -> Iterator[tuple[int, str]]:
    for number, line in prose(page):
        for link in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`]*`", "", line)):
            if not re.match(r"[a-z]+:", link):
                yield number, link


def resolves(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or (target.suffix == ".md" and anchor in anchors(target)))


def main() -> int:
    paths = [Path(argument) for argument in sys.argv[1:]]
    pages = [page for path in paths for page in (sorted(path.rglob("*.md")) if path.is_dir() else [path])]
    found = [(page, number, link) for page in pages for number, link in links(page)]
    broken = [f"{page}:{number}: broken link {link}" for page, number, link in found if not resolves(page, link)]
    print(*broken, f"links: {len(found)} found, {len(broken)} broken", sep="\n")
    return 1 if broken or not found else 0


if __name__ == "__main__":
    sys.exit(main())
