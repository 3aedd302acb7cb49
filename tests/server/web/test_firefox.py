"""The main path in Firefox. Playwright drives only its own build of that, so this is Selenium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import element_to_be_clickable
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.harness import ROOT, eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def firefox():
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver", path=f"{os.environ['PATH']}{os.pathsep}{ROOT}/.tools/bin")
    if not (binary and driver):
        pytest.skip("Firefox and geckodriver are not on the PATH; .ci/run installs them")
    options = webdriver.FirefoxOptions()
    options.binary_location = binary
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(60)
        yield browser


def test_a_file_is_clustered_explored_and_saved_as_a_model(covey, firefox, name):
    # The page builds a panel again when an answer arrives, so each step finds its element anew.
    wait = WebDriverWait(firefox, 60, ignored_exceptions=[StaleElementReferenceException])

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def text(selector):
        return wait.until(lambda _: find(selector).text)

    def press(words):
        wait.until(element_to_be_clickable((By.XPATH, f"//button[.='{words}']"))).click()

    firefox.get(f"{covey.url}/")
    find("#file").send_keys(str(ROOT / "samples" / "customers.csv"))
    press("Find clusters")
    assert len(firefox.find_elements(By.CSS_SELECTOR, "#map .point")) == 60
    assert text("#verdict h2") == "60 rows fall into 4 clusters"

    press("Model")
    find("[aria-label='Name of cluster 0']").send_keys("Retirees")
    find("[aria-label='Model name']").send_keys(name)
    press("Save model")
    assert text("#panel p[role=status]").startswith(f"Saved as {name}, version 1.")
    eventually(
        lambda: covey.http.get(f"/models/{name}").json()["cluster_names"] == {"0": "Retirees"}
    )
    press("Rows")
    firefox.refresh()
    assert text("#panel tbody tr").split()[:2] == ["Retirees", "0001"]
