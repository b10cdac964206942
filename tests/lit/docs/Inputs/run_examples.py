"""Runs the `console` examples of Markdown pages, and compares their output with what the pages show.

Usage: run_examples.py VRAMFIT SAMPLES SCRATCH PAGE...

Each page is one shell session, which starts at the top of a new git repository that holds a copy of SAMPLES.
In a `console` block, a command follows `$ ` and continues after a final backslash. The other lines are its
standard output and standard error. A line of `...` stands for any number of lines, and `...` inside a line for
any text. A command must exit with 0, unless the next one is `echo $?`.

`<!-- needs: gpu -->` on the line before a block skips it. `<!-- needs: PROGRAM -->` skips it where PROGRAM is not
installed.
"""
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}
# Follows each command: marks the end of its output, and leaves `$?` as it was.
END_OF_COMMAND = r"""status=$?; printf '\0%d\0' $status; (exit $status)"""


@dataclass
class Example:
    line: int
    command: str
    skipped: bool
    shown: list[str] = field(default_factory=list)


def is_skipped(line_before: str) -> bool:
    needs = re.fullmatch(r"<!-- needs: (\S+) -->", line_before)
    return needs is not None and (needs[1] == "gpu" or shutil.which(needs[1]) is None)


def read_examples(page: Path) -> list[Example]:
    examples: list[Example] = []
    inside = skipped = False
    previous = ""
    for number, line in enumerate(page.read_text(encoding="utf-8").splitlines(), 1):
        if not inside:
            inside, skipped = line == "```console", is_skipped(previous)
            if not inside and re.match(r"\s*(\$ vramfit|```console)", line):
                sys.exit(f"{page}:{number}: an example must be in a `console` block at the left margin")
        elif line == "```":
            inside = False
        elif line.startswith("$ "):
            examples.append(Example(number, line[2:], skipped))
        elif previous == "```console":
            sys.exit(f"{page}:{number}: a `console` block must start with a command")
        elif previous.endswith("\\") and not examples[-1].shown:
            examples[-1].command += "\n" + line
        else:
            examples[-1].shown.append(line)
        previous = line
    return examples


def matches(shown: list[str], output: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown)
    return re.fullmatch(pattern, output) is not None


def run_session(examples: list[Example], samples: Path, folder: Path, env: dict[str, str]) -> list[tuple[str, int]]:
    """Returns the output and the exit status of each command that ran."""
    # A reader may have configured a sample in place.
    shutil.copytree(samples, folder / "samples", ignore=shutil.ignore_patterns("build"))
    subprocess.run("git init -q && git add . && git commit -qm samples", shell=True, cwd=folder, env=env, check=True)
    script = "".join(f"{example.command}\n{END_OF_COMMAND}\n" for example in examples)
    session = subprocess.run(["bash", "-c", script], cwd=folder, env=env, encoding="utf-8", check=False,
                             stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    parts = session.stdout.split("\0")
    return list(zip(parts[0::2], map(int, parts[1::2])))


def find_faults(page: Path, examples: list[Example], results: list[tuple[str, int]]) -> list[str]:
    faults = []
    next_commands = [example.command for example in examples[1:]] + [""]
    for example, next_command, (output, status) in zip(examples, next_commands, results):
        if not matches(example.shown, output):
            faults.append(f"{page}:{example.line}: the output differs. It is now:\n{output}")
        elif status != 0 and next_command != "echo $?":
            faults.append(f"{page}:{example.line}: the command exits with {status}")
    if len(results) < len(examples):
        faults.append(f"{page}:{examples[len(results)].line}: the shell ended here")
    return faults


def main() -> int:
    vramfit, samples, scratch, *pages = (Path(argument).absolute() for argument in sys.argv[1:])
    shutil.rmtree(scratch, ignore_errors=True)
    tools = scratch / "bin"
    tools.mkdir(parents=True)
    (tools / "vramfit").symlink_to(vramfit)
    (tools / "vramfit-verify").symlink_to(vramfit.with_name("vramfit-verify"))
    env = {**os.environ, **GIT_SETTINGS, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}

    faults = []
    ran = skipped = 0
    for index, page in enumerate(pages):
        examples = read_examples(page)
        wanted = [example for example in examples if not example.skipped]
        if wanted:
            faults += find_faults(page, wanted, run_session(wanted, samples, scratch / f"{index}-{page.stem}", env))
        ran += len(wanted)
        skipped += len(examples) - len(wanted)
    print(*faults, f"commands: {ran} run, {skipped} skipped, {len(faults)} wrong", sep="\n")
    return 1 if faults or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
