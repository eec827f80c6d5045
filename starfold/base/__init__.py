"""What every layer uses: options, errors, arrays, seeds, compilation and workers."""
