"""Sends a page's form back as a browser would."""

from html.parser import HTMLParser

from runs.ingest.uploads import read_upload, waiting_uploads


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


def upload_and_wait(browser, fields):
    """The page that an upload leads to, once the analyser has read it."""
    reply = browser.post("/manage/upload/", fields)
    if reply.status_code != 302:
        return reply
    for upload in waiting_uploads():
        read_upload(upload.pk)
    return browser.get(reply.url)


def inputs_of(response):
    """What the page would send if nothing were touched."""
    parser = _Inputs()
    parser.feed(response.text)
    return parser.values
