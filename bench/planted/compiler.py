"""Stands in for the C compiler, and plants a fault on the way.

usage: compiler.py FOLDER ARGUMENT...

If FOLDER has no `fault.json`, the library's source is kept there as `right.c`.
"""

import json
import os
import sys
from pathlib import Path

LIBRARY = "subject"


def main(folder: Path, arguments: list[str]) -> None:
    plan = folder / "fault.json"
    for file in (Path(word) for word in arguments if word.endswith(".c")):
        text, is_library = file.read_text(), file.stem == LIBRARY
        if not plan.exists():
            if is_library:
                (folder / "right.c").write_text(text)
        elif not is_library:
            # A fault in the emitter would be in whatever else the check compiles.
            right, wrong = json.loads(plan.read_text())["lines"]
            file.write_text(text.replace(right, wrong, 1))
        elif text == (folder / "right.c").read_text():
            file.write_text(json.loads(plan.read_text())["source"])
        else:
            sys.exit("the fallback is not built, as only the verdict matters")
    os.execvp("cc", ["cc", *arguments])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
