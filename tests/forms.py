"""The forms in a page, and what a browser sends when one of their buttons is pressed."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    attributes: dict
    values: dict = field(default_factory=dict)  # as the page has them; each is a list
    names: set = field(default_factory=set)  # of all its fields, unticked ones too
    buttons: list = field(default_factory=list)

    def press(self, button, page, /, **typed):
        """The address and the body. Of `typed`, it takes the fields that it has."""
        pressed = {button["name"]: button.get("value", "")} if "name" in button else {}
        own = {name: value for name, value in typed.items() if name in self.names}
        address = button.get("formaction") or self.attributes.get("action") or page
        return address, self.values | own | pressed


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.form, self.select, self.text_of, self.button = [], None, None, None, None

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        name, form = given.get("name"), self.form
        if tag == "form":
            self.form = Form(given)
            self.forms.append(self.form)
        elif tag == "button" and given.get("type") != "button":
            if "form" in given:
                form = next(f for f in self.forms if f.attributes.get("id") == given["form"])
            self.button = given | {"text": ""}
            if form:
                form.buttons.append(self.button)
        elif form and tag == "option" and self.select:
            if "selected" in given or self.select not in form.values:
                form.values[self.select] = [given.get("value", "")]
        elif form and name and tag in ("input", "select", "textarea"):
            form.names.add(name)
            if tag == "select":
                self.select = name
            elif tag == "textarea":
                self.text_of, form.values[name] = name, [""]
            elif given.get("type") not in ("radio", "checkbox", "file"):
                form.values[name] = [given.get("value", "")]
            elif "checked" in given:
                form.values.setdefault(name, []).append(given.get("value", "on"))

    def handle_data(self, data):
        if self.text_of:
            self.form.values[self.text_of] = [data.removeprefix("\n")]
        elif self.button:
            self.button["text"] = (self.button["text"] + data).lstrip()

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = None
        elif tag in ("select", "textarea", "button"):
            self.select = self.text_of = self.button = None


def forms_in(html):
    """Those that are sent by POST."""
    reader = _Reader()
    reader.feed(html)
    return [form for form in reader.forms if form.attributes.get("method") == "post"]


def filled(html, page, text, /, **typed):
    """The address and the body for the button whose words start with `text`."""
    for form in forms_in(html):
        for button in form.buttons:
            if button["text"].startswith(text):
                assert typed.keys() <= form.names
                return form.press(button, page, **typed)
    raise AssertionError(f"{page} has no button {text!r}")


def press(client, page, text, /, **typed):
    """Press a button on a page, given as a path or a response, and follow any redirect."""
    shown = client.get(page) if isinstance(page, str) else page
    here = shown.wsgi_request.get_full_path()
    return client.post(*filled(shown.text, here, text, **typed), follow=True, HTTP_REFERER=here)
