"""What a file's extension promises. We write the format that it names, or refuse the name."""

from collections.abc import Collection
from pathlib import Path

from wordgrain.errors import WordgrainError
from wordgrain.io.paths import STANDARD_STREAM, PathLike, extension

_READ = {
    **dict.fromkeys(["", ".txt", ".text", ".md"], "text"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".conllu", ".conll"], "conllu"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
    ".parquet": "parquet",
}
_WRITTEN = _READ | {".bin": "bin", ".ids": "ids", ".html": "html", ".htm": "html"}
_WORKBOOKS = (".xlsx", ".xls", ".ods")
# Well-known formats that most commands do not write. Any other extension, such as `.tok` or `.de`, promises nothing.
_FOREIGN = """.npy .npz .pt .pth .ckpt .pkl .pickle .joblib .h5 .hdf5 .mat .rds .rdata .safetensors .gguf .ggml .onnx
.tiktoken .spm .spacy .arrow .feather .ipc .orc .avro .tfrecord .msgpack .sqlite .sqlite3 .db .duckdb .xml .yaml
.yml .toml .pdf .doc .docx .odt .rtf .png .svg .jpg .zip .tar .tgz .7z .rar .lz4 .lzma .br"""


def format_by_extension(path: PathLike) -> str | None:
    return _READ.get(extension(path))


def refuse_workbook(path: Path) -> None:
    if extension(path) in _WORKBOOKS:
        raise WordgrainError(f"{path}: this is a spreadsheet; save it as CSV UTF-8")


def _is_foreign(path: PathLike) -> bool:
    return extension(path) in [*_FOREIGN.split(), *_WORKBOOKS]


def output_format(path: PathLike | None, chosen: str | None, formats: Collection[str]) -> str | None:
    """The format that was chosen, or else the one of `formats` that the extension names, or else None."""
    if extension(path or "") == ".npy" and "npy" in formats and chosen in (None, "npy"):
        return "npy"
    named = _WRITTEN.get(extension(path or ""), "text")
    if _is_foreign(path or "") or not (chosen or named == "text" or named in formats):
        written = ", ".join(sorted(formats))
        raise WordgrainError(f"{path}: this writes {written}, and no {extension(path or '')} file; choose another name")
    return chosen or (None if named == "text" else named)


def check_tokenizer_name(path: PathLike) -> None:
    """Other tools take a file with these extensions for SentencePiece's."""
    if (
        extension(path) in (".model", ".vocab")
        or _is_foreign(path)
        or format_by_extension(path) not in (None, "text", "jsonl")
    ):
        raise WordgrainError(f"{path}: a saved tokenizer is JSON, and no {extension(path)} file; end its name in .json")


def check_folder_name(folder: Path) -> None:
    if folder == STANDARD_STREAM:
        raise WordgrainError("this writes a folder, and - means standard output; name a folder")
    if not folder.is_dir() and (_is_foreign(folder) or _WRITTEN.get(extension(folder), "text") != "text"):
        raise WordgrainError(f"{folder}: this writes a folder, and no {extension(folder)} file; choose another name")
