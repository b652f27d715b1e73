"""The system's Chromium, for the page tests. Without one, they use Playwright's."""

import shutil

# The headless shell opens a page in a third of the full browser's processor time.
EXECUTABLE_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def find_system_chromium():
    return next(filter(None, map(shutil.which, EXECUTABLE_NAMES)), None)
