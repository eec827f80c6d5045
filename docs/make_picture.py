"""Remake docs/report.png from a run on digits: python docs/make_picture.py [RUN_DIR]."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import starfold
from starfold.report.run_page import render_run

DOCS = Path(__file__).parent

if __name__ == "__main__":
    result = starfold.load(sys.argv[1]) if sys.argv[1:] else starfold.recover("digits")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.5)
        page.set_content(render_run(result.run))
        page.wait_for_timeout(500)  # for the explorer's first drawing
        page.screenshot(path=DOCS / "report.png")
