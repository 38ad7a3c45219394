"""Reaching a control as a person without a pointer does."""

MAX_TABS = 60


def tab_to(page, control, by="Tab"):
    target = control.element_handle()
    for _ in range(MAX_TABS):
        page.keyboard.press(by)
        if target.evaluate("control => control === document.activeElement"):
            return
    raise AssertionError(f"{by} never reaches it")


def press_on(page, control, key="Enter", by="Tab"):
    tab_to(page, control, by)
    page.keyboard.press(key)
