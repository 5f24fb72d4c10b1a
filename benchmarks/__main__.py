"""Time every feature beside what a user would otherwise write.

Usage: ``uv run --group benchmark python -m benchmarks [PARTS]``, on Linux, with nothing else
running. The browser part needs Chromium on the PATH.
"""

import argparse

import pandas as pd
from scipy.stats import gmean

from benchmarks import classroom, coverage, fits, plates, resampling, sliders

TABLES = {
    "bootstrap": resampling.bootstrap,
    "resampling": resampling.resampling,
    "scaling": resampling.scaling,
    "counts": plates.counts,
    "fits": fits.fits,
    "plates": plates.plates,
    "wells": plates.wells,
    "files": classroom.files,
    "import": classroom.start_up,
    "checks": classroom.checks,
    "notebooks": classroom.notebooks,
    "coverage": coverage.coverage,
}
SLIDERS = ["kernel", "browser"]


def main() -> None:
    """Print a table for each part asked for."""
    known = [*TABLES, *SLIDERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=known, help=f"any of {', '.join(known)}")
    for part in parser.parse_args().parts:
        if part in SLIDERS:
            sliders.main(["--only", part])
        elif part in TABLES:
            table = pd.DataFrame(TABLES[part]()).set_index("work")
            print(f"\n{part}: {TABLES[part].__doc__}\n{table.round(2).to_string(na_rep='')}")
            if "speed_up" in table:
                print(f"Geometric mean speed-up: {gmean(table['speed_up']):.1f}", flush=True)
        else:
            parser.error(f"{part} is not one of {', '.join(known)}")


if __name__ == "__main__":
    main()
