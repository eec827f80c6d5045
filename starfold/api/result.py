"""What users hold after a run, or after loading one."""

import re
import traceback
from dataclasses import asdict, astuple, dataclass, fields
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints
from starfold.base.errors import InputError, ReportError
from starfold.points.predict import Model
from starfold.points.scaling import Scaler
from starfold.record.findings import Metrics, Verdict
from starfold.record.labels import MISPLACED, row_columns
from starfold.record.levels import Branch
from starfold.record.schema import Record, Run
from starfold.record.store import REPORT, read_run, write_run
from starfold.report.plot import Plots
from starfold.report.reliance import reliable
from starfold.report.terminal import summary
from starfold.report.text import label
from starfold.run.folder import mend
from starfold.stability.consensus import Consensus
from starfold.tables.annotated import is_annotated, obsm_key

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A run's groups and the evidence for them. Per-row arrays follow the input's rows."""

    run: Run
    index: Any = None  # the pandas index of the DataFrame or AnnData that was given

    @property
    def record(self) -> Record:
        return self.run.record

    @property
    def labels(self) -> Ints:
        """Each row's group, largest group first: -1 is noise, and -2 a row that was left out."""
        return self.run.arrays["labels"]

    @property
    def verdict(self) -> Verdict:
        return self.record.verdict

    @property
    def flags(self) -> list[str]:
        return self.record.flags

    @property
    def metrics(self) -> Metrics:
        return self.record.metrics

    @property
    def refit_labels(self) -> Ints:
        """Refits x rows, each in the refit's own numbering: -1 is noise, and -2 not drawn."""
        return self._full("refit_labels").astype(np.int32)  # stored too narrow for arithmetic

    @property
    def consensus(self) -> Consensus | None:
        """None after an audit, which refits nothing."""
        if (check := self.record.consensus) is None:
            return None
        labels = self.run.arrays.get("consensus_labels", np.full_like(self.labels, ABSENT))
        return Consensus(**asdict(check), labels=labels)

    @property
    def levels(self) -> Ints:
        """Levels x rows: nested partitions, from coarse to fine."""
        return self.run.arrays["levels"]

    @property
    def level(self) -> int:
        """The default level, which `labels` and `groups` describe."""
        return self.record.level

    @property
    def borders(self) -> "DataFrame":
        """One row for each pair of neighbouring groups, at each level."""
        names = ["level", "a", "b", "separation", "p", "status", "kind"]
        return as_frame(self.record.borders, names)

    @property
    def tree(self) -> "DataFrame":
        """One row for each group of each level, with its group at the next coarser level."""
        frame = as_frame(self.record.tree, [field.name for field in fields(Branch)])
        return frame.astype({"parent": "Int64", "p": float})

    @property
    def rows(self) -> "DataFrame":
        """The columns of labels.csv, with -2 for a row that was left out. It has X's index."""
        self._full("ids")
        columns = row_columns(self.run.arrays)
        columns["group"] = columns[f"level_{self.level}"] = self._named(self.labels)
        if (inside := columns.get(MISPLACED)) is not None:
            columns[MISPLACED] = np.where(inside >= 0, self._named(inside), np.array(None))
        frame = as_frame(columns)
        return frame if self.index is None else frame.set_axis(self.index)

    @property
    def groups(self) -> "DataFrame":
        """One row for each group, indexed by its label."""
        names = ["group", "size", "recurrence", "recurrence_low", "recurrence_high", "own_support"]
        rows = [
            (g.label, g.size, g.recurrence, *(g.recurrence_band or (None, None)), g.own_support)
            for g in self.record.groups
        ]
        frame = as_frame(rows, names).astype(dict.fromkeys(names[2:], float)).set_index("group")
        more = ["name"] * (self.record.method == "labels")
        more += ["typical_texts"] * any(group.typical_texts for group in self.record.groups)
        for name in ["typical_ids", "status", "p", *more]:
            frame[name] = [getattr(group, name) for group in self.record.groups]
        frame["reliable"] = frame.index.isin([group.label for group in reliable(self.record)])
        return frame.astype({"p": float})

    @property
    def properties(self) -> "DataFrame":
        """The columns that set each group apart, strongest first, in original units."""
        names = "group column median median_low median_high others_median effect"
        rows = [
            (group.label, p.column, p.median, *(p.band or (None, None)), p.others_median, p.effect)
            for group in self.record.groups
            for p in group.properties
        ]
        return as_frame(rows, names.split())

    @property
    def traits(self) -> "DataFrame":
        """The categories of unused columns that most of a group has, and few other rows."""
        rows = [
            (trait.group, profile.column, trait.category, trait.share, trait.others_share)
            for profile in self.record.profiles
            for trait in profile.traits
        ]
        names = ["group", "column", "category", "share", "others_share"]
        return as_frame(sorted(rows, key=lambda row: row[0]), names)

    @property
    def markers(self) -> "DataFrame":
        """For AnnData, the genes that are higher in a group than in the rest, or than `versus`."""
        rows = [(m.group, m.versus, *astuple(g)) for m in self.record.markers for g in m.genes]
        names = "group versus gene effect mean others_mean share others_share"
        return as_frame(rows, names.split()).astype({"versus": "Int64"})

    @property
    def words(self) -> "DataFrame":
        """From a column of sentences, the words that mark each group, most telling first."""
        rows = [(g.label, *astuple(word)) for g in self.record.groups for word in g.words]
        return as_frame(rows, ["group", "word", "share", "others_share"])

    @property
    def trials(self) -> "DataFrame":
        """One row for each trial of the search; none after `validate`."""
        if self.record.search is None:
            return as_frame([])
        trials = map(asdict, self.record.search.trials)
        frame = as_frame([trial.pop("setting") | trial for trial in trials])
        return frame.assign(gap=frame["score"] - frame["copy_score"]).set_index("number")

    @property
    def cross_table(self) -> "DataFrame | None":
        """Rows counted by group and known class, if classes were given."""
        if (cross := self.record.cross_table) is None:
            return None
        groups = [*range(len(cross.counts) - 1), NOISE]
        return as_frame(cross.counts, cross.classes).set_axis(groups).rename_axis("group")

    @property
    def plot(self) -> Plots:
        """The figures: `plot.map()`, `.tree()`, `.borders()` and more, each taking an `ax`."""
        return Plots(self.run)

    def predict(self, X_new: Any, level: int | None = None) -> Ints:
        """Each new row's group: -1 if it is noise or far from the table, -2 if it is too blank."""
        from starfold.tables.second import feature_values

        model = self.model
        values = feature_values(X_new, self.record.table, self.run.arrays)
        self.check_same_axes(X_new, values)
        usable, points, left_out = self._placed(values)
        labels = np.full(len(values), ABSENT, np.int32)
        labels[usable] = model.vote(points, left_out, self._fitted_labels(level)).labels
        return labels

    def annotate(self, adata: Any, key: str = "starfold") -> None:
        """Write the groups, each level and support to `adata.obs`, and the map to `adata.obsm`."""
        from starfold.api.annotate import annotate

        self._full("ids")
        annotate(self.run, self.index, adata, key)

    def save(self, folder: str | Path) -> None:
        """Write the run folder. Nothing is overwritten."""
        folder = Path(folder).expanduser()
        write_run(self.run, folder)
        mend(folder, self.report_for(folder))

    def report_for(self, folder: Path) -> dict[str, str]:
        """The report, by name. It is written once the run is safe in its folder."""
        try:
            return {REPORT: self._page(folder)}
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise ReportError(
                f"the report could not be drawn ({type(error).__name__} in "
                f"{Path(place.filename).name}, line {place.lineno}: {label(str(error), 300)}); "
                f"the record and labels are kept in {folder}"
            ) from error

    def __repr__(self) -> str:
        return summary(self.record)

    def _repr_html_(self) -> str:
        # Without this base, a link within the report would load the notebook into the frame.
        page = escape(self._page().replace("<head>", '<head><base href="about:srcdoc">', 1))
        return (
            f"<pre>{escape(repr(self))}</pre><details><summary>The full report</summary>"
            f'<iframe title="Report" sandbox="allow-scripts" srcdoc="{page}" '
            'style="width:100%;height:80vh;border:0"></iframe></details>'
        )

    def _page(self, folder: Path | None = None) -> str:
        from starfold.report.run_page import render_run  # it loads matplotlib

        return render_run(self.run, folder=folder)

    def _named(self, labels: Ints) -> Array:
        """Integers if every name is one, and otherwise text."""
        if not self.record.group_names:
            return labels
        names = np.array([*self.record.group_names, str(ABSENT), str(NOISE)], object)
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
        return names.astype(np.int64 if whole else object)[labels]

    @cached_property
    def model(self) -> Model:
        """The fitted rows, which label new ones."""
        self._full("model.points")
        return Model.stored_in(self.run.arrays)

    def _placed(self, values: Floats) -> tuple[Array, Floats, Floats]:
        """Which rows are not too blank, and `Model.place` of those."""
        arrays, blank = self.run.arrays, ~np.isfinite(values)
        usable = blank.sum(axis=1) <= arrays.get("model.most_blanks", 0)
        scaler = Scaler.from_arrays(arrays, self.record.config.metric or "euclidean")
        return usable, *self.model.place(scaler.transform(np.where(blank, np.nan, values)[usable]))

    def check_same_axes(self, cells: Any, values: Floats) -> None:
        """A sample's own X_pca has its own axes. Only cells in common show that they are shared."""
        features = (each.name for each in self.record.table.columns if each.role == "feature")
        if not is_annotated(cells) or not (key := obsm_key(cells, features)):
            return
        new = self._placed(values)[1]
        shared = {row.tobytes() for row in self.model.points} & {row.tobytes() for row in new}
        if len(shared) < min(len(new), 2):  # one could be the origin
            raise InputError(
                f"the run was fitted on obsm[{key!r}], and these cells' own may have other axes; "
                f"if both were computed together, pass adata.obsm[{key!r}] itself, and otherwise "
                "fit on the genes, with layer='X' or a layer of counts"
            )

    def _fitted_labels(self, level: int | None) -> Ints:
        count = len(self.levels)
        if level is not None and level not in range(-count, count):
            raise InputError(f"there is no level {level!r}; give 0 to {count - 1}")
        if level is None or level % count == self.level:
            return self._full("model.labels")
        return np.asarray(self._full("model.levels")[level])

    def _full(self, name: str) -> Array:
        if name not in self.run.arrays:
            raise InputError(
                "this is a slim record, which holds nothing of the table's rows; "
                "load a folder that `starfold run` or `save` wrote"
            )
        return self.run.arrays[name]


def load(folder: str | Path) -> Result:
    """Read a run folder, or a slim record under `bench/results`."""
    return Result(read_run(Path(folder).expanduser()))


def as_frame(data: Any, columns: list[str] | None = None) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(data, columns=columns)
