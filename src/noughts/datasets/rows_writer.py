"""Writes a dataset's rows a batch at a time, so that they are never all in memory."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


class RowsWriter:
    """Appends to a Parquet file, which gets its columns from the first batch."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._parquet: pq.ParquetWriter | None = None

    def write(self, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        table = pa.Table.from_pandas(rows)
        if self._parquet is None:
            self._parquet = pq.ParquetWriter(self._file, table.schema)
        self._parquet.write_table(table)

    def close(self) -> None:
        if self._parquet is not None:
            self._parquet.close()
