"""A table that is ready for the method."""

from dataclasses import dataclass, field

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.config import Distance, Scaling
from starfold.record.schema import TableSummary
from starfold.tables.encoding import Encoding
from starfold.tables.genes import Genes
from starfold.tables.raw import Terms
from starfold.tables.reduction import Reduction

# Why a row is left out: the keys of `TableSummary.left_out`.
FILTERED = "fails --where"
NONFINITE = "blank or not finite"


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    summary: TableSummary
    features: list[str]
    # The distinct usable rows, in original units and in an order that the input's order cannot
    # change: float64, C-contiguous, with NaN for blanks and no constant column.
    values: Floats
    counted: Ints  # how many rows each is fitted as: more than 1 only if columns have few values
    most_blanks: int  # that a usable row may have
    angles: tuple[int, ...]  # the features that are named like a longitude
    jitter: Floats | None  # with categories: the sigma by which each feature's rows are spread
    errors: Floats | None  # one sigma for each of `values`, 0 where none is given
    scaling: Scaling  # what suits this table, unless the configuration says otherwise
    metric: Distance

    # One entry for each input row:
    row_of: Ints  # its row of `values`, or -1 if it was left out
    left_out: Array  # FILTERED, NONFINITE followed by the column, or ""
    ids: Array  # text, as typed; row numbers when there is no id column
    truth: Array | None  # known classes as text, "" where missing
    audited: Array | None = None  # likewise, the labels of an audit
    covariates: dict[str, Array]  # float64 with NaN, or text with "", where missing
    others: dict[str, Array] = field(default_factory=dict)  # unused columns, like the covariates
    texts: Array | None = None  # a column of sentences, likewise

    genes: Genes | None = None  # of AnnData, to describe the groups
    terms: Terms | None = None  # of a sparse matrix, likewise
    reduction: Reduction | Encoding | None = None  # what made the features from another input
