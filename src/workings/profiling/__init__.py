"""Describing data files: their tables, arrays and likely keys."""

from workings.profiling.folder import profile
from workings.profiling.markdown import describe
from workings.profiling.records import Column, DataFile, Layout, Profile, Table

__all__ = ["Column", "DataFile", "Layout", "Profile", "Table", "describe", "profile"]
