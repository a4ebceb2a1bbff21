"""Times each feature against a plain audit of as many values: speed.py [--values N] [--seed N] [--api] [NAME...]

Each case is a whole process, and the fastest of its runs counts. Its ratio is its time over that of the plain audit,
plus the bare read of its files where they are not a few Parquet files.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import run
from speed_cases import CASES, Case, Size

COMMAND = [sys.executable, "-m", "lossaudit", "check", "--config", "lossaudit.toml"]
API = "import lossaudit, sys; lossaudit.check().write('reports', sys.argv[1])"


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def write(name: str, folder: Path, values: int, seed: int) -> None:
    case: Case = CASES[name](folder / "data", Size(values, np.random.default_rng(seed)))
    declaration = {"data": {"paths": ["data"], **case.data}, "losses": case.losses, "claims": case.claims}
    (folder / "lossaudit.toml").write_text("".join(f"{key} = {toml(table)}\n" for key, table in declaration.items()))
    start = time.perf_counter()
    case.bare_read()
    (folder / "case.json").write_text(json.dumps({"read": time.perf_counter() - start, "formats": case.formats}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--values", type=int, default=12_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--api", action="store_true", help="through lossaudit.check() and not the command")
    parser.add_argument("--write", type=Path, help="only write the one named case to this folder")
    args = parser.parse_args()
    if args.write:
        (args.write / "data").mkdir(parents=True)
        write(args.names[0], args.write, args.values, args.seed)
        return

    plain = None
    print(f"{'case':18} {'seconds':>8} {'read':>6} {'MiB':>6} {'ratio':>6}")
    for name in dict.fromkeys(["plain", *(args.names or CASES)]):
        with tempfile.TemporaryDirectory() as scratch:
            folder, shape = Path(scratch, name), ["--values", str(args.values), "--seed", str(args.seed)]
            subprocess.run([sys.executable, __file__, name, "--write", folder, *shape], check=True)
            case = json.loads((folder / "case.json").read_text())
            command = [sys.executable, "-c", API] if args.api else [*COMMAND, "--format"]
            seconds, memory = min(run([*command, case["formats"]], folder) for _ in range(args.runs))
        plain = plain or seconds
        print(
            f"{name:18} {seconds:8.2f} {case['read']:6.2f} {memory:6.0f} {seconds / (plain + case['read']):6.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
