"""The files that `starfold eval partition` reads."""
