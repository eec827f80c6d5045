"""From the records that earlier releases wrote to today's, as parsed JSON."""

from typing import Any

from starfold.record.schema import FORMAT

Stored = dict[str, Any]


def migrated(record: Stored) -> Stored:
    """A field that an earlier format lacks takes its default, unless it is derived here.

    So the groups of format 1 stay `undecided`, and the p-values of format 2 stay as they were.
    """
    if record["format"] == 1:
        metrics = record["metrics"]
        record["method"] = "search" if record["clusterer"] is None else "estimator"
        record["consensus"] = {
            "within_association": metrics["consensus.within"],
            "between_association": metrics["consensus.between"],
            "contrast": metrics["consensus.contrast"],
            "agreement": metrics["consensus.agreement"],
            "subsampled": bool(metrics["consensus.subsampled"]),
            "n_rows": metrics["consensus.rows"],
            "bytes_used": record.get("consensus_bytes", 0),
        }
    return record | {"format": FORMAT}


def migrated_case(statement: Stored, table: str) -> Stored:
    """Format 1 kept no digests in `case.json`, so only a name in the registry tells its source."""
    return {"table": {}, "source": table} | statement
