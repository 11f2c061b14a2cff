"""Parquet files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from adanb._utils.errors import InputError
from adanb.io.cells import Cells
from adanb.io.limits import check_limit, check_shape


def read_parquet(content: bytes) -> Cells:
    try:
        file = ParquetFile(pa.BufferReader(content))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        _check_size(content, file)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"it is not a readable Parquet file ({reason})") from None
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where it would pass for the target -1.
    unnamed = [name for name in table.column_names if name.startswith("__index_level_")]
    table = table.drop_columns(unnamed)
    named = [position for position, name in enumerate(table.column_names) if name in index]
    return Cells(table.column_names, table.columns, np.arange(len(table)) + 1, index=named)


def _check_size(content: bytes, file: ParquetFile) -> None:
    """Add up the unpacked columns. The stated sizes count a repeated value only once."""
    about, size = file.metadata, 0
    for group in range(about.num_row_groups):
        for position in range(about.num_columns):
            chunk, column = about.row_group(group).column(position), file.schema.column(position)
            size += max(chunk.total_uncompressed_size, chunk.num_values * max(column.length, 4))
            check_limit("bytes unpacked", size)
    columns = [file.schema.column(position) for position in range(about.num_columns)]
    if texts := [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]:
        # As dictionaries, repeated texts stay packed. Arrow unpacks others in small batches.
        is_delta = any(
            "DELTA" in "".join(about.row_group(0).column(position).encodings)
            for position in range(about.num_columns if about.num_row_groups else 0)
        )
        packed = ParquetFile(pa.BufferReader(content), read_dictionary=[] if is_delta else texts)
        for batch in packed.iter_batches(1024 if is_delta else 1 << 20, columns=texts):
            size += sum(map(_text_bytes, batch.columns))
            check_limit("bytes unpacked", size)


def _text_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
