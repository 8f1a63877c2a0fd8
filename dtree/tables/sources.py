"""Where a table comes from: a file, pasted rows, or a built-in dataset."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FileSource:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class PastedSource:
    content: str = field(repr=False)


@dataclass(frozen=True)
class BuiltinSource:
    name: str
    language: str


type Source = FileSource | PastedSource | BuiltinSource
