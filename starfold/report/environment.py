"""The one Jinja environment: it escapes everything and refuses undefined names."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from starfold.base.config import N_FITS, Config
from starfold.base.files import shipped
from starfold.catalogue import references
from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import lookup
from starfold.report import text


class _CompiledTemplates(FileSystemBytecodeCache):
    """Kept in the user's own temporary folder, which saves a report a tenth of a second."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full disk must not cost the report
            super().dump_bytecode(bucket)


def render(template: str, /, **context: Any) -> str:
    return environment().get_template(template).render(context)


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(shipped("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    with suppress(OSError, RuntimeError):  # there may be no safe temporary folder
        jinja.bytecode_cache = _CompiledTemplates()
    jinja.filters.update(
        number=text.number,
        measured=text.measured,
        to_scale=text.to_scale,
        percent=text.percent,
        metric_value=text.metric_value,
        counted=text.counted,
        whole_percent=text.whole_percent,
        p_value=text.p_value,
        spreads=text.spreads,
        reading=text.reading,
        label=text.label,
        labels=text.labels,
        listed=text.listed,
        markdown=text.escaped_markdown,
        markdown_table=text.markdown_table,
        code=_code,
        prose=_prose,
    )
    jinja.globals.update(lookup=lookup, FLAGS=FLAGS, FAMILIES=FAMILIES, works=references)
    jinja.globals.update(defaults=Config(), N_FITS=N_FITS, source=_source, valley=_valley)
    return jinja


def _source(name: str) -> Markup:
    """A file beside the templates, as it is."""
    return Markup((shipped("templates") / name).read_text("utf-8"))


def _valley(counts: list[int]) -> str:
    """The outline of bars of these heights, as a CSS polygon."""
    corners = ["0 100%"]
    for step, count in enumerate(counts):
        top = 97 - round(97 * count / (max(counts) or 1))
        corners += [f"{100 * edge / len(counts):.0f}% {top}%" for edge in (step, step + 1)]
    return f"polygon({','.join(corners)},100% 100%)"


def _code(line: str) -> Markup:
    """Escape the text, and set what stands in `backticks` as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(line))))


def _prose(paragraphs: str) -> Markup:
    parts = [part for part in paragraphs.split("\n\n") if part]
    return Markup("\n").join(Markup("<p>{}</p>").format(_code(part)) for part in parts)
