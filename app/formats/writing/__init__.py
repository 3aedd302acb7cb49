"""Tables as files: CSV, Parquet and workbooks, or a caller's own file with columns added."""
