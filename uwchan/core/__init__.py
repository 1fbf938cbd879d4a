"""What every stage needs: errors, limits, YAML, whole files, fingerprints and progress."""
