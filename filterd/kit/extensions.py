"""Import these from `filterd.api`. They stay here for plugins that already use this module."""

from filterd.api import RESTORED, Discovers, HasFolders, Item, LogsIn

__all__ = ["RESTORED", "Discovers", "HasFolders", "Item", "LogsIn"]
