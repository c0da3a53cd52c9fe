"""What every part needs: errors, files, seeds, settings and progress."""
