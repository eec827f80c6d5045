"""UMAP and HDBSCAN, tuned by Optuna against structureless copies."""
