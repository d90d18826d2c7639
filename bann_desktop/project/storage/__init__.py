"""The project file, and opening a model from any file that holds one."""
