"""What a column's name suggests."""

import re
from collections.abc import Iterator

ID = re.compile(
    r"(?i:(.*[\W_])?(id|uid|uuid|guid|objid|identifier)|id[\W_].*|row[\W_]?names?"
    r"|.*(obj|source|target|user|pat|patient|subj|subject|cust|customer|sample|item|cell|spec)id)"
    r"|.*[a-z]I[dD]"
)
# Also the names of measurements (lipid, hip, HR), which repeat their values where ids do not.
PERHAPS_ID = re.compile(
    r"(?i).*id|(.*[\W_])?(no|nr|key|serial|accession)"
    r"|(kic|tic|epic|koi|toi|hip|hd|hr|sao|tyc|ngc|ugc|pgc|2mass|wise|allwise|gaia(\W?e?dr\d)?)"
)
TEXT_ID = re.compile(r"(?i)(.*[\W_])?(name|barcode|designation)")
INDEX = re.compile(
    r"(?i)|#|unnamed: \d+(\.\d+)?|index|idx|level_0|__index_level_\d+__"
    r"|recno|row[\W_]?(no|num|number)?"
)
_CLASS = re.compile(
    r"(?!(n|num|no|number|total)_)(.+_)?"
    r"((sub)?(class|label|cluster)(es|s)?|leiden|louvain|kmeans|h?dbscan|batch|cell_?type|snn_res)"
    r"(_?(id|no|num|number|code|idx|index|true|pred|(r|res)?[\d_]+))?"
    r"|targets?|(ground_)?truth|y_(true|pred)|group|category"
)
_ERRORS = (
    r"(?P<of>.+?)[\W_]?(err|error|unc|uncertainty)",
    r"(?P<of>.+?)[\W_](sigma|e)",
    r"(e|err|error|unc)[\W_](?P<of>.+)",
    r"(?P<of>.+?)_?err(or)?_?(?P<side>lo|hi|low|high|lower|upper|plus|minus|1|2)",
    r"(?P<of>.+?)[\W_](?P<spread>sd|se|sem|std|stde?v|std[\W_]?(dev|err|error))",
    r"(?P<spread>sigma|sd|se|std|stderr)[\W_](?P<of>.+)",
)
_ERROR_PATTERNS = [re.compile(pattern, re.IGNORECASE) for pattern in _ERRORS]


def is_class_name(name: str) -> bool:
    """Such as labels, ClassLabel or leiden_0.5, but not cluster_size or n_labels."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()
    return bool(_CLASS.fullmatch(words))


def error_readings(name: str) -> Iterator[dict[str, str]]:
    """Each way to read a name as an error's: `of` which column, and perhaps `side` or `spread`."""
    return (match.groupdict() for pattern in _ERROR_PATTERNS if (match := pattern.fullmatch(name)))
