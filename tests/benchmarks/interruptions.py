"""A run killed at 20 random moments, and resumed each time, against an undisturbed one."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import snellen

sys.path.append(str(Path(__file__).parents[1] / "support"))
from harness import numbers

COMMAND = [sys.executable, "-m", "snellen", "characterise", "harris", "random-points", "--resume", "--out"]

if __name__ == "__main__":
    moments = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        kills = 0
        while kills < 20:
            process = subprocess.Popen(
                [*COMMAND, f"{folder}/killed"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            try:
                sys.exit(
                    f"It ended with status {process.wait(moments.uniform(0.1, 4))} after only {kills} kills."
                )
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                kills += 1
        journal = Path(folder, "killed/.run/journal.jsonl").read_bytes().count(b"\n")
        for name in "killed", "whole":
            subprocess.run([*COMMAND, f"{folder}/{name}"], stdout=subprocess.DEVNULL, check=True)
        killed, whole = (numbers(snellen.Datasheet.read(f"{folder}/{name}")) for name in ("killed", "whole"))
        print(
            f"{kills} kills, with {journal} jobs kept by then; {len(whole)} figures, identical: {killed == whole}"
        )
