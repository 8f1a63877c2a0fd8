"""What a session keeps for the table page: the contents it was given, the choices, and the last results."""

import hashlib
import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dtree.tables.analysis import Analysis, Choices
from dtree.tables.learners import Algorithm, TreeSettings
from dtree.tables.options import ImportOptions

PASTE_ID = "paste"
DIGEST_LENGTH = 12


@dataclass(frozen=True)
class PageChoices:
    """Everything that was chosen for one table. Columns are identified by name."""

    analysis: Choices = field(default_factory=Choices)
    depth: int | None = None
    row_values: Mapping[str, float | str | None] = field(default_factory=dict)  # as typed in Try a row
    missing_features: tuple[str, ...] = ()  # in Try a row
    header_digest: str = ""  # of pasted rows: their choices last until the first line changes

    def update_analysis(self, **changes: Any) -> PageChoices:
        return replace(self, analysis=replace(self.analysis, **changes))

    def update_options(self, **changes: Any) -> PageChoices:
        return self.update_analysis(options=replace(self.analysis.options, **changes))

    def update_settings(self, **changes: Any) -> PageChoices:
        return self.update_analysis(settings=replace(self.analysis.settings, **changes))

    def to_document(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_document(cls, document: Any) -> PageChoices:
        """A document that this version cannot read gives the defaults."""
        try:
            values = document["analysis"]
            settings = values["settings"] | {
                "algorithm": Algorithm(values["settings"]["algorithm"]),
                "ccp_alpha": float(values["settings"]["ccp_alpha"]),
            }
            analysis = Choices(
                ImportOptions(**values["options"]),
                values["target"],
                values["is_regression"],
                tuple(values["included_columns"]),
                tuple(values["excluded_columns"]),
                TreeSettings(**settings),
            )
            row_values, missing_features = dict(document["row_values"]), tuple(document["missing_features"])
            return cls(analysis, document["depth"], row_values, missing_features, document["header_digest"])
        except KeyError, TypeError, ValueError:
            return cls()


@dataclass(frozen=True)
class Upload:
    entry_id: str  # its key in the browser's storage
    name: str
    digest: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class StoredEntry:
    """What the browser holds under one key."""

    name: str
    digest: str
    has_content: bool
    choices: Any


@dataclass
class Binding:
    """A widget that edits one of a table's choices."""

    key: str
    table_id: str
    signature: object  # its options and language: a change of these needs a new widget
    value: Any
    apply: Callable[[PageChoices, Any], PageChoices]


@dataclass
class TableState:
    """No DataFrame is kept: a change of the choices parses the file again, in a worker."""

    token: str = field(default_factory=lambda: secrets.token_hex(8))
    file: Upload | None = None
    new_rows: Upload | None = None
    pasted_text: str | None = None
    shown_pasted_text: str = ""  # what the text box was last given
    choices: dict[str, PageChoices] = field(default_factory=dict)  # by table id, once changed in this session
    entries: dict[str, StoredEntry] | None = (
        None  # None until the browser has reported, and then newest first
    )
    has_storage_failed: bool = False
    clear_request: str | None = None
    requested_id: str | None = None  # the stored content that the browser was asked for
    pending_query: dict[str, str | None] = field(default_factory=dict)  # written by the next run
    last_query: dict[str, str] = field(default_factory=dict)  # restored on a return from another page
    bindings: dict[str, Binding] = field(default_factory=dict)
    analysis: tuple[object, Analysis] | None = None  # with the inputs that it was computed from
    predictions: tuple[object, Any] | None = None

    def get_choices(self, table_id: str) -> PageChoices:
        if table_id in self.choices:
            return self.choices[table_id]
        entry = (self.entries or {}).get(table_id)
        return PageChoices.from_document(entry.choices) if entry else PageChoices()


def compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def get_new_rows_id(table_id: str) -> str:
    return f"rows-{table_id}"
