"""`starfold init`."""


def init() -> None:
    """Write a suite, and workflows that check and publish it. No file is overwritten."""
    from starfold.bench.init import REQUIREMENTS, UNKNOWN_SOURCE, starter_files
    from starfold.record.store import writing_to

    steps = [
        "starfold bench --accept",
        "starfold check",
        "starfold report",
        "git add bench .github",
    ]
    for path, text in starter_files().items():
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with path.open("x", encoding="utf-8") as file:
                    file.write(text)
            except FileExistsError:
                print(f"kept  {path}, which was already there")
                continue
        print(f"wrote {path}")
        if UNKNOWN_SOURCE in text:
            steps.insert(-1, f"put starfold's git address and commit in {REQUIREMENTS}, for CI")
    print("\nNext:", *steps, sep="\n  ")
