from playwright.sync_api import expect


def test_it_asks_a_stranger_to_sign_in(browse):
    page = browse(user=None)
    page.goto("/signin")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_it_signs_in_by_link(tab):
    expect(tab.get_by_role("navigation", name="Sections")).to_be_visible()
