"""Sends a page's form back as a browser would."""

from html.parser import HTMLParser


class _Inputs(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, value = attrs.get("name"), attrs.get("value") or ""
        if tag == "select":
            self.select = name
        elif tag == "textarea":
            self.textarea, self.values[name] = name, ""
        elif tag == "option" and ("selected" in attrs or self.select not in self.values):
            self.values[self.select] = value
        elif tag == "input" and attrs.get("type") == "checkbox":
            if "checked" in attrs:
                self.values[name] = value or "on"
        elif tag == "input" and name and attrs.get("type") not in ("submit", "file"):
            self.values[name] = value

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self.textarea = None


def inputs_of(response):
    """What the page would send if nothing were touched."""
    parser = _Inputs()
    parser.feed(response.text)
    return parser.values
