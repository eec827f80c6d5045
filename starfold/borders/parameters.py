"""Every parameter of the tests of borders. `docs/tests.md` explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # Which borders are tested
    links: int = 10  # nearest neighbours of each row, by which groups touch
    least_contact: float = 0.1  # of a group's links to others; less is a touch at a corner
    fragment_rows: int = 20  # a smaller group can seldom show a valley
    most_rows: int = 2000  # of the smaller group in one test
    side_share: float = 0.05  # of alpha, for the peaks, and again for the curved projection

    # The valley test
    valley_folds: int = 3  # each in turn chooses the windows, and the others are counted
    steps: int = 48  # of the windows' grid, between the centres of the two groups
    scan_margin: float = 2.75  # standard errors, that a scan of the windows finds by chance
    decisive_p: float = 1e-4  # beyond doubt: it spares the curved projection, and undoes a peak
    curved_depth: float = 0.5  # the nearest-neighbour projection runs twice as fast at a border
    continuous_depth: float = 0.5  # the valley that a continuous border rules out
    continuous_level: float = 0.05

    # The guard against bends
    dimensions: int = 4  # of the space in which balls are counted
    most_elongation: float = 1.3  # of a round group, against the width of its border
    most_bridge: float = 2 / 3  # of the groups' density, where the curved projection counts
    chance_rows: int = 4  # that a bridge may lack by chance
    probes: int = 48  # rows or places whose balls are counted

    # The peak test
    peak_dimensions: int = 6
    peak_neighbours: int = 12
    peak_contrast: float = 1.5
    peak_share: float = 1 / 3  # of the table; a larger core is the population itself
    peak_rows: int = 65_536  # that choose
    freedom: int = 8  # of the Student's t that gives the memberships


PARAMETERS = Parameters()
