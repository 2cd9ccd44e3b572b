"""Fails if a module uses one that `src/lib.rs` declares after it. A public re-export is not a use."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def main() -> int:
    order = re.findall(r"^(?:pub )?mod (\w+);", (SOURCE / "lib.rs").read_text(), re.MULTILINE)
    faults = 0
    for path in sorted(set(SOURCE.rglob("*.rs")) - {SOURCE / "lib.rs"}):
        own = path.relative_to(SOURCE).parts[0].removesuffix(".rs")
        code = re.sub(r"//.*", "", path.read_text())
        code = re.sub(r"^pub use [^;]*;", "", code, flags=re.MULTILINE)
        for single, group in re.findall(r"crate::(?:(\w+)|\{(.*?)\})", code, re.DOTALL):
            for used in set(re.findall(r"\w+", single or group)) & set(order[order.index(own) + 1 :]):
                print(f"{path.relative_to(SOURCE)} uses `{used}`, which comes later")
                faults += 1
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
