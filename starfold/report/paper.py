"""A methods paragraph and its citations, written from the record."""

from starfold.catalogue import references
from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.types import Reference
from starfold.record.findings import Search
from starfold.record.schema import Record
from starfold.report import verdict
from starfold.report.text import counted, number, percent

_SCALING = {
    "adaptive": (
        "standardised by their winsorised moments and compressed beyond three standard "
        "deviations, after logs of skewed positive columns and a random spread of tied values"
    ),
    "standard": "scaled to zero mean and unit variance",
    "robust": "scaled by their medians and interquartile ranges",
    "none": "left unscaled",
}


def methods_paragraph(record: Record) -> str:
    shown = {key: number(value) for key, value in record.metrics.items()}
    release = f"starfold {record.provenance.versions.get('starfold', '')}".strip()
    sentences = [
        f"We analysed {shown['table.rows']} rows in {shown['table.columns']} columns with "
        f"{release} (seed {record.seed}), an implementation of the method of Neitzel.",
        _search(record, record.search)
        if record.search
        else f"Groups were found with {record.clusterer}, given the columns in their own units.",
        f"The fit gave {counted(len(record.groups), 'group')} and left "
        f"{percent(record.metrics['groups.noise_share'])} of the rows unassigned.",
    ]
    if record.groups:
        sentences.append(
            f"In {shown['refits.count']} refits on random subsets of the rows, the groups' mean "
            f"Jaccard recurrence (Hennig) was {shown['refits.recurrence_mean']} and the lowest "
            f"{shown['refits.recurrence_min']}."
        )
    if record.metrics.get("consensus.contrast") is not None:
        sentences.append(
            f"Mean co-association (Fred and Jain 2005) was {shown['consensus.within']} within "
            f"groups and {shown['consensus.between']} between them."
        )
    return " ".join([*sentences, *_tests(record), *verdict.disclosures(record)])


def citations(record: Record) -> list[Reference]:
    cited = [references.METHOD]
    if record.search:
        cited += [references.UMAP, references.HDBSCAN, references.OPTUNA]
        cited += [references.GAP] if record.metrics.get("search.gap") is not None else []
    if record.groups:
        cited.append(references.CLUSTERBOOT)
    if record.metrics.get("consensus.contrast") is not None:
        cited.append(references.EVIDENCE_ACCUMULATION)
    return cited + ([references.MONTE_CARLO] if record.calibration else [])


def _search(record: Record, search: Search) -> str:
    setting, config = search.setting, record.config
    distance = "cosine" if config.metric == "cosine" else "Euclidean"
    measure = "a label-free score"
    if record.metrics.get("search.gap") is not None:
        measure += " and its gap (Tibshirani et al. 2001) over structureless copies of the table"
    return (
        f"Columns were {_SCALING[config.scaling or 'none']}, with {distance} distance. "
        f"Rows were laid out by UMAP (McInnes et al. 2018; n_neighbors = {setting.n_neighbors}, "
        f"min_dist = {setting.min_dist:.3g}, repulsion_strength = {setting.repulsion_strength:g}, "
        f"{setting.n_components} dimensions) and grouped by "
        f"HDBSCAN (Campello et al. 2013; min_cluster_size = {setting.min_cluster_size}, "
        f"min_samples = {setting.min_samples}, {setting.selection_method} selection), as "
        f"implemented in the {config.engine} engine. These settings were chosen from "
        f"{counted(len(search.trials), 'trial')} of Optuna (Akiba et al. 2019) by {measure}. "
        "Each row was assigned by a vote of several fits of the whole table."
    )


def _tests(record: Record) -> list[str]:
    if not record.calibration:
        return ["We did not test the table against structureless copies."]
    first = record.calibration[0]
    supported = "supports" if record.verdict == "groups_supported" else "does not support"
    return [
        "We compared the table with structureless copies in a Monte Carlo test (Phipson and Smyth "
        "2010).",
        *(
            f"{FAMILIES[test.family].title.capitalize()} ({test.family}) keep "
            f"{FAMILIES[test.family].keeps}. {verdict.outcome(test)}"
            for test in record.calibration
        ),
        f"At alpha = {record.config.alpha:g}, the test against {FAMILIES[first.family].title} "
        f"{supported} the presence of groups.",
    ]
