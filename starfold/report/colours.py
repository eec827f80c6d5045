"""Colours that read on light and dark paper, for figures, tables and the explorer alike."""

import colorsys

GREY = "#999999"
# Okabe and Ito's colours for colour-blind readers, four of Paul Tol's, and five unlike them.
PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#999933",
    "#aa4499",
    "#44aa99",
    "#cc6677",
    "#8c6239",
    "#7b68ee",
    "#7fc241",
    "#ee3377",
    "#d9c400",
)
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]
# From low to high. It stops short of the darkest and palest, which one paper would swallow.
RAMP = ("#5b3fa8", "#3667b5", "#1f93a3", "#35b779", "#9ccb3b", "#f0c419")
STATUS = {"separated": GREEN, "undecided": GREY, "continuous": ORANGE}

_GOLDEN_TURN = 0.381966


def nth(index: int) -> str:
    """The palette, then hues a golden angle apart in three shades, so that none comes twice."""
    if index < len(PALETTE):
        return PALETTE[index]
    lightness, saturation = ((0.62, 0.7), (0.4, 0.6), (0.52, 0.45))[index % 3]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, lightness, saturation)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def marker(index: int) -> str:
    """A shape, for readers who cannot tell the colours apart."""
    return "osD^vP<X>p"[index % 10]
