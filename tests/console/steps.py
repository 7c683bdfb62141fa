"""What a person does in the console, by the names that they read on the screen."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).replace(tzinfo=None).isoformat()


def sign_in(page, served, token=None):
    page.goto(served.url)
    page.get_by_label("API key").fill(token or served.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def go(page, link):
    """Follows a link to the page that has its text as the heading."""
    page.get_by_role("link", name=link, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(link)


def press(place, button):
    place.get_by_role("button", name=button, exact=True).click()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def listed(page):
    return page.get_by_role("table").get_by_role("link")


def answer(page, button, **fields):
    """Fills in the open dialog, and waits until it has been accepted."""
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label).fill(text)
    press(dialog, button)
    expect(dialog).to_have_count(0)
