"""From the records that earlier releases wrote to today's. Each step takes parsed JSON."""

from collections.abc import Callable
from typing import Any

Stored = dict[str, Any]


def _from_format_1(record: Stored) -> Stored:
    """It tested no border, so its groups are its only level and stay `undecided`."""
    metrics = record["metrics"]
    return record | {
        "format": 2,
        "method": "search" if record["clusterer"] is None else "estimator",
        "consensus": {
            "within_association": metrics["consensus.within"],
            "between_association": metrics["consensus.between"],
            "contrast": metrics["consensus.contrast"],
            "agreement": metrics["consensus.agreement"],
            "subsampled": bool(metrics["consensus.subsampled"]),
            "n_rows": metrics["consensus.rows"],
            "bytes_used": record.get("consensus_bytes", 0),
        },
    }


def _from_format_2(record: Stored) -> Stored:
    """It knew no peaks. Its p-values stay as they were: scores, with no count of tests."""
    return record | {"format": 3}


STEPS: dict[int, Callable[[Stored], Stored]] = {1: _from_format_1, 2: _from_format_2}


def migrated(record: Stored) -> Stored:
    while record["format"] in STEPS:
        record = STEPS[record["format"]](record)
    return record


def migrated_arrays(arrays: Stored) -> Stored:
    """Format 1 has one level."""
    return {"levels": arrays["labels"][None]} | arrays


def migrated_case(statement: Stored, table: str) -> Stored:
    """Format 1 kept no digests in `case.json`, so only a name in the registry tells its source."""
    return {"table": {}, "source": table} | statement
