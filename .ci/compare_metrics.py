"""Fail unless two folders hold the same metrics.

Another processor rounds sums differently, which can move a split and so a few test rows.
"""

import json
import math
import sys
from pathlib import Path

TOLERANCE = 0.005


def read(folder: str) -> dict[str, float]:
    return {
        f"{file.relative_to(folder)}: {key}": value
        for file in Path(folder).rglob("*.json")
        for key, value in json.loads(file.read_bytes()).items()
    }


committed, recreated = map(read, sys.argv[1:])
pairs = {k: (committed.get(k, math.nan), recreated.get(k, math.nan)) for k in committed | recreated}
if differences := [
    f"{key} is {old} in git, but came out as {new}"
    for key, (old, new) in pairs.items()
    if not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
]:
    sys.exit("\n".join(differences))
print(f"All {len(pairs)} committed figures were recreated.")
