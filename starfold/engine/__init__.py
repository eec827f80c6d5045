"""One fit: neighbours, a UMAP layout and its HDBSCAN cuts."""
