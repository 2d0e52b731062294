"""The one reader of users' tables, in files or in memory. Plugins may use it."""

from alframe.tables.file_table import FileTable
from alframe.tables.files import is_file_name, is_npy, read_file, read_npy
from alframe.tables.memory import is_table, named_columns, read_table
from alframe.tables.table import LABEL, Table

__all__ = [
    "LABEL",
    "FileTable",
    "Table",
    "is_file_name",
    "is_npy",
    "is_table",
    "named_columns",
    "read_file",
    "read_npy",
    "read_table",
]
