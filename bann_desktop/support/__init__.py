"""What every layer needs: errors, files, checks of saved JSON, progress and array types."""
