from contextlib import nullcontext

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.databases import POSTGRES_URL, empty_postgres_database
from tests.support.install import Install
from tests.support.programs import find_program

expect.set_options(timeout=30_000)


@pytest.fixture
def install(tmp_path):
    with empty_postgres_database() if POSTGRES_URL else nullcontext("") as database_url:
        install = Install(tmp_path, database_url)
        yield install
        install.stop()
        if install.log.exists():
            print(install.log.read_text())


@pytest.fixture
def page():
    program = find_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page()
