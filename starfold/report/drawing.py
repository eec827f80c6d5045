"""matplotlib, set up once for files and pages. Import it only to draw: that takes a quarter second.

A chart is any function that draws on an `ax`. It takes its ink from `rcParams`, so the same
function follows a user's own style, and a page's light or dark mode.
"""

import hashlib
import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

import matplotlib
import matplotlib.figure
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.font_manager import fontManager
from matplotlib.transforms import ScaledTranslation

from starfold.report import colours, text

Draw = Callable[[Axes], object]
Style = dict[str, Any]
Size = tuple[float, float]  # of the plotting area, in inches

SIZE = (3.5, 2.3)
# Pass these with users' text, which may hold dollar signs and backslashes.
PLAIN: Style = {"parse_math": False, "usetex": False}

_STYLE: Style = {
    "font.size": 9,
    "font.family": ["DejaVu Sans"],
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={colours.PALETTE})",
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "starfold",
    "pdf.fonttype": 42,  # journals refuse matplotlib's default, Type 3
}
# Two colours that stand for the page's own, and are replaced in the finished SVG.
_INK, _PAPER = "#010203", "#fefdfc"
_PAGE_STYLE: Style = {
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color", "patch.edgecolor"), _INK),
    "axes.facecolor": _PAPER,
    "axes.titley": 1.0,  # otherwise it is found by measuring every tick again
    "text.parse_math": False,
}
# Tried for the characters that DejaVu lacks, where they are installed.
_FALLBACK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Hiragino Sans GB",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
)
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_PAGE_DPI = 200  # of what a page's chart rasterises
_MOST_MARKERS = 400
_LARGEST_ZOOM = 1.2
_SPARE_INCHES = 0.5
_KEY_INCHES = 1.5  # more below the axes, since a line of a legend is cut off at the figure's edge
_XLINK = "{http://www.w3.org/1999/xlink}href"
_styling = threading.RLock()  # rcParams belong to the whole process


@dataclass(frozen=True)
class Figure:
    """Panels side by side under one caption, for a page or a file. Each is drawn on demand."""

    title: str
    caption: str
    panels: Mapping[str, Draw]  # by what tells each from the others; "" if there is only one
    size: Size = SIZE
    drawn_elsewhere: Callable[[], list[Markup]] | None = None  # waits for the charts

    @cached_property
    def charts(self) -> list[Markup]:
        if self.drawn_elsewhere:
            return self.drawn_elsewhere()
        return [
            chart(draw, " ".join(filter(None, [f"{self.title}.", name, self.caption])), self.size)
            for name, draw in self.panels.items()
        ]

    def file(self, file_format: str) -> bytes:
        return picture([*self.panels.values()], self.size, file_format)


def ink() -> Any:
    return matplotlib.rcParams["text.color"]


def paper() -> Any:
    return matplotlib.rcParams["axes.facecolor"]


def key(ax: Axes, columns: int = 3, beside: str = "") -> None:
    """A legend of the artists that have a label, under the axes or else titled `beside` them."""
    # matplotlib's own choice would drop a user's name that begins with "_".
    labelled = {each: str(each.get_label()) for each in (*ax.collections, *ax.lines, *ax.patches)}
    entries = {each: name for each, name in labelled.items() if not re.match("_child|$", name)}
    if not entries:
        return
    drop = ScaledTranslation(0, 0 if beside else -_inches_below(ax), ax.figure.dpi_scale_trans)
    legend = ax.legend(
        entries.keys(),
        entries.values(),
        loc="upper left",
        bbox_to_anchor=(1.02, 1) if beside else (0, 0),
        bbox_transform=ax.transAxes + drop,
        ncols=1 if beside else columns,
        title=beside or None,
        alignment="left",
        fontsize="small" if beside else None,
        frameon=False,
        borderaxespad=0,
        borderpad=0,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1.2,
    )
    for name in legend.get_texts():
        name.set(**PLAIN)


def _inches_below(ax: Axes) -> float:
    """The room that the x axis's names take."""
    inches = 0.12 + 0.16 * bool(ax.get_xlabel())
    if not ax.axison or not (ticks := ax.get_xticklabels()):
        return inches
    slanted = [text.columns(tick.get_text()) for tick in ticks if tick.get_rotation()]
    return inches + 0.2 + 0.056 * max(slanted, default=0)


def name_ticks(ax: Axes, side: str, names: Sequence[str], most: int = 30, width: int = 22) -> None:
    """Name the items at 0, 1, 2... along "x" or "y": at most `most`, and slanted if crowded."""
    step = -(-len(names) // most)
    shown = text.labels(names, width)[::step]
    style = dict(PLAIN)
    longest = max(map(text.columns, shown))
    if side == "x" and longest <= 2 and len(shown) > 15:
        style["size"] = "x-small"
    elif side == "x" and len(shown) * (1 + longest) > 10 * ax.bbox.width / ax.figure.dpi + 12:
        style |= {"rotation": 45, "ha": "right", "va": "center", "rotation_mode": "anchor"}
        ax.tick_params("x", pad=6)
    axis = ax.xaxis if side == "x" else ax.yaxis
    axis.set_ticks(range(0, len(names), step), shown, **style)


def curves(ax: Axes, lines: Mapping[str, Any], steps: Sequence[str], most: int = 12) -> None:
    """Each named line of values, over at most `most` of the steps' names. None leaves a gap."""
    size = 4 if len(steps) < 60 else 1.5
    names = text.labels([*lines], 28)
    for place, (name, values) in enumerate(zip(names, lines.values(), strict=True)):
        style: Style = {"marker": colours.marker(place), "color": colours.nth(place), "ms": size}
        ax.plot(np.array(values, float), label=name, **style)
    name_ticks(ax, "x", steps, most)
    ax.set_xlim(-0.4, len(steps) - 0.6)


def chart(draw: Draw, alt: str, size: Size = SIZE) -> Markup:
    """Inline SVG with real text, in the page's own font and ink. The same input, the same bytes."""
    with _styled(_PAGE_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text
        width, height = size[0] + 2 * _SPARE_INCHES, size[1] + 2 * _SPARE_INCHES + _KEY_INCHES
        figure = matplotlib.figure.Figure((width, height), dpi=72, frameon=False)
        corner = _SPARE_INCHES / width, (_SPARE_INCHES + _KEY_INCHES) / height
        ax = figure.add_axes((*corner, size[0] / width, size[1] / height), facecolor="none")
        draw(ax)
        for line in ax.lines:  # each marker would be an element of the page
            if len(np.atleast_1d(line.get_xdata())) > _MOST_MARKERS and line.get_marker() != "None":
                line.set_rasterized(True)
        # `savefig` would draw everything twice to measure it. Here the view is cut, or widened,
        # to what one drawing left.
        svg, anonymous = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
        vectors = RendererSVG(72 * width, 72 * height, svg, None, _PAGE_DPI, metadata=anonymous)  # type: ignore[no-untyped-call]
        renderer: Any = MixedModeRenderer(figure, width, height, _PAGE_DPI, vectors)  # type: ignore[no-untyped-call]
        FigureCanvasSVG(figure).figure.draw(renderer)
        outside = [*ax.texts, *filter(None, [ax.get_legend()])]
        box = (ax.get_tightbbox(renderer, bbox_extra_artists=outside) or ax.bbox).padded(3)
        renderer.finalize()
    return _inline(svg.getvalue(), alt, (box.x0, 72 * height - box.y1, box.width, box.height))


def picture(draws: Sequence[Draw], size: Size, file_format: str) -> bytes:
    """A file of charts side by side, with editable text. The same input gives the same bytes."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)]
    with _styled({"font.family": fonts}):
        gap = 1.7
        figure = matplotlib.figure.Figure((len(draws) * (size[0] + gap) - gap, size[1]))
        whole = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": gap / size[0]}
        row = figure.subplots(1, len(draws), squeeze=False, gridspec_kw=whole)[0]
        for draw, ax in zip(draws, row, strict=True):
            draw(ax)
        file = io.BytesIO()
        undated = _UNDATED[file_format]
        figure.savefig(file, format=file_format, dpi=300, bbox_inches="tight", metadata=undated)
    return file.getvalue()


@contextmanager
def _styled(more: Style) -> Iterator[None]:
    """Ours on matplotlib's defaults, whatever the user's own settings are."""
    with _styling, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE | more)  # type: ignore[arg-type]
        yield


def _inline(svg: str, alt: str, view: tuple[float, float, float, float]) -> Markup:
    root = ElementTree.fromstring(svg)
    # Charts share their page's ids, so each gets a prefix of its own.
    prefix = "c" + hashlib.sha256((alt + svg).encode()).hexdigest()[:6]
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.tail = None
        if element.tag != "text":
            element.text = None  # also empties the style sheet, which would reach the whole page
        _adapt(element.tag, element.attrib, prefix)
    title = ElementTree.Element("title")
    title.text = text.label(alt, 600)
    root.insert(0, title)
    root.attrib = {
        "viewBox": " ".join(f"{number:.1f}" for number in view),
        "role": "group" if root.find(".//a") is not None else "img",
        "style": f"max-width: {view[2] * _LARGEST_ZOOM:.0f}pt; stroke-linejoin: round",
    }
    return Markup(ElementTree.tostring(root, "unicode").replace("<style />", ""))


def _adapt(tag: str, attributes: dict[str, str], prefix: str) -> None:
    if (name := attributes.pop("id", None)) and tag in ("path", "clipPath"):
        attributes["id"] = prefix + name
    if link := attributes.pop(_XLINK, None):
        attributes["href"] = f"#{prefix}{link[1:]}" if tag == "use" else link
    for unwanted in ("target", "type"):
        attributes.pop(unwanted, None)
    if clip := attributes.get("clip-path"):
        attributes["clip-path"] = clip.replace("#", f"#{prefix}")
    if path := attributes.get("d"):
        attributes["d"] = " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path).split())
    if style := attributes.get("style"):
        style = re.sub(r"font-family: [^;]*;? ?", "", style)
        attributes["style"] = style.replace(_INK, "currentColor").replace(_PAPER, "var(--paper)")
