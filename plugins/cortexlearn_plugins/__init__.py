"""The built-in components. They use only the public API, like the plugins of any lab."""
