"""Parquet files that are read where they lie, on a disk or in S3."""
