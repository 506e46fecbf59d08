"""The plugins that ship with filterd. They use only `filterd.api` and `filterd.kit`."""
