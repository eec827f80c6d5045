"""Every parameter of the tests of borders. `docs/tests.md` explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    neighbours: int = 12  # of each row: by these, groups touch and density is measured

    # Which borders are tested, and on which rows
    least_contact: float = 0.1  # of a group's links to others; less is a touch at a corner
    fragment_rows: int = 20  # a smaller group can seldom show a valley
    most_rows: int = 2000  # of the smaller group in one test
    most_ratio: int = 4  # of the larger group's rows to the smaller's
    side_share: float = 0.05  # of alpha, for the peaks, and again for the curved projection

    # The valley test
    valley_folds: int = 3  # each in turn chooses the windows, and the others are counted
    steps: int = 48  # of the windows' grid, between the centres of the two groups
    scan_margin: float = 2.75  # standard errors, that a scan of the windows finds by chance
    decisive_p: float = 1e-4  # beyond doubt: it spares the curved projection, and undoes a peak
    depth: float = 0.5  # of a valley: a curved border must show it, and a continuous one not
    continuous_level: float = 0.05

    # The guard against bends
    dimensions: int = 4  # of the space in which balls are counted
    most_elongation: float = 1.15  # of a round group, against the width of its border
    slabs: int = 3  # across the chord; an S crosses it halfway, so one would not do
    probes: int = 48  # rows or places whose balls are counted

    # The peak test
    peak_dimensions: int = 6
    peak_contrast: float = 1.5
    surroundings: int = 4  # times as many rows as what they surround
    most_failures: int = 4  # of the candidates at one scale
    peak_share: float = 1 / 3  # of the table; a larger core is the population itself
    most_rim: float = 0.125  # of a group that a peak takes along; more would hold the field's rows
    peak_rows: int = 65_536  # that choose
    freedom: int = 8  # of the Student's t that gives the memberships
    rounds: int = 30  # of its EM


PARAMETERS = Parameters()
