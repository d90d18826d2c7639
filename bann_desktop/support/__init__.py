"""What every layer needs: errors, files, checks of saved JSON, progress, workers and array types."""
