"""Fetch the measured microtubule lifetimes, which state no licence and so are not shipped."""

import os
from pathlib import Path

import pandas as pd
import pooch

from course_lib.errors import DataError

_FILE_NAME = "gardner_mt_catastrophe_only_tubulin.csv"
_CARRY_ON = (
    "To carry on with the synthetic stand-in, set MEASURED = False in the lesson's first code "
    "cell and run it again. In code of your own, leave out measured=True."
)


def measured_lifetimes(url: str, sha256: str) -> pd.DataFrame:
    """Return the measured lifetimes in the stand-in's columns, downloading them if need be."""
    # The file has a column for each concentration, headed "12 uM" and so on, of unequal lengths.
    wide = pd.read_csv(_fetch(url, sha256), comment="#")
    wide.columns = [int(heading.removesuffix(" uM")) for heading in wide.columns]
    tidy = wide.sort_index(axis="columns").melt(var_name="tubulin_uM", value_name="lifetime_s")
    return tidy.dropna().astype({"tubulin_uM": "int64", "lifetime_s": float}).reset_index(drop=True)


def _fetch(url: str, sha256: str) -> str:
    folder = Path(os.environ.get("LIKELIHOOD_COURSE_CACHE") or pooch.os_cache("likelihood-course"))
    # pooch logs each download, which a notebook would show in red like an error.
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        return pooch.retrieve(url, f"sha256:{sha256}", fname=_FILE_NAME, path=folder)
    except ValueError as error:
        raise DataError(
            f"The file at {url} does not have the checksum of the measured lifetimes, so it was "
            "not kept. If your network has a sign-in page, sign in and try again. " + _CARRY_ON
        ) from error
    except OSError as error:  # the errors of the requests library are among these
        raise DataError(
            f"The measured lifetimes could not be downloaded ({type(error).__name__}). Check that "
            f"you are online and can write to {folder}, or save {url} in that folder yourself. "
            + _CARRY_ON
        ) from None
    finally:
        logger.disabled = was_disabled
