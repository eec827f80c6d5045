"""Flow and mass cytometry's FCS files, through FlowIO."""

import re
from pathlib import Path

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.errors import InputError, import_extra, listed
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.raw import RawTable, check_size

_NO_MARKER = re.compile(
    r"(?i)(hdr-\w+|time|[a-z]?[fs]sc?(?![a-z]).*|(event|cell)[\W_]?(length|number|count|#)"
    r"|center|offset|width|residual|amplitude)"
)


def read_fcs(path: Path) -> RawTable:
    flowio = import_extra("flowio", "bio", "reading FCS")
    stated = flowio.FlowData(path, only_text=True)
    check_size(stated.event_count, stated.channel_count)
    data = flowio.FlowData(path, ignore_offset_error=True)
    # Single precision drops the last digits of a logarithmic amplifier's power, which vary by CPU.
    events = data.as_array().astype(np.float32)
    if len(events) != data.event_count:
        raise InputError(f"it holds {len(events):,} of its {data.event_count:,} events; restore it")
    channels = [name.strip() for name in data.pnn_labels]
    stains = [stain.strip() or name for stain, name in zip(data.pns_labels, channels, strict=True)]
    mixed, spillover = _spillover(data.text.get("spillover") or data.text.get("spill"), channels)
    events[:, mixed] = _compensated(events[:, mixed], spillover)
    columns = []
    for at, (channel, stain) in enumerate(zip(channels, stains, strict=True)):
        kind = Kind.INSTRUMENT if _NO_MARKER.fullmatch(channel) else Kind.PLAIN
        name = stain if stains.count(stain) == 1 else f"{stain} ({channel})"
        origin = "compensated by the file's spillover matrix" if at in mixed else None
        columns.append(RawColumn(name, events[:, at], kind, origin=origin))
    return RawTable(columns, "event {}".format, curated=True)


def _spillover(keyword: str | None, channels: list[str]) -> tuple[list[int], Floats]:
    """The keyword lists a count, that many channels, and then the matrix row by row."""
    count, *fields = [field.strip() for field in (keyword or "0").rstrip(", ").split(",")]
    names, cells = fields[: int(count or 0)], fields[int(count or 0) :]
    place = {str(at + 1): at for at in range(len(channels))}  # some instruments give numbers
    place |= {name.casefold(): at for at, name in enumerate(channels)}
    absent = [name for name in names if name.casefold() not in place]
    if len(absent) == len(names):  # an export has renamed the channels that it compensated
        return [], np.eye(0)
    if absent:
        raise InputError(
            f"its spillover matrix needs the channels {listed(absent)}; export all the channels"
        )
    if len(cells) != len(names) ** 2:
        raise InputError("its spillover matrix is not square; correct the compensation")
    matrix = np.array(cells, float).reshape(len(names), -1)
    return [place[name.casefold()] for name in names], matrix


def _compensated(events: Floats, spillover: Floats) -> Floats:
    """Solves true @ spillover = events by Gauss-Jordan elimination, alike on every CPU."""
    rows = np.hstack([spillover.T, events.T])
    for at in range(len(rows)):
        pivot = at + int(np.abs(rows[at:, at]).argmax())
        rows[[at, pivot]] = rows[[pivot, at]]
        if not abs(rows[at, at]) > 1e-9:
            raise InputError("its spillover matrix has no inverse; correct the compensation")
        rows[at] /= rows[at, at]
        for other in {*range(len(rows))} - {at}:
            rows[other] -= rows[other, at] * rows[at]
    return rows[:, len(rows) :].T
