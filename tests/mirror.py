"""A copy of the public catalog that hears of records only through `changes/`."""

ROUTES = {
    "exchange_rate": ("exchange-rates", "currency"),
    "host": ("hosts", "name"),
    "drive": ("drives", "slug"),
    "price": ("prices", "id"),
    "run": ("runs", "id"),
    "article": ("articles", "slug"),
}
# docs/api.md names these as changing without notice.
LIVE_FIELDS = {"online", "last_seen", "progress"}


def _lasting(record):
    return {name: value for name, value in record.items() if name not in LIVE_FIELDS}


class Mirror:
    def __init__(self, client, page_size=500):
        self.client, self.page_size, self.cursor, self.records = client, page_size, "", {}

    def follow(self):
        """Returns what it heard."""
        heard, more = [], True
        while more:
            address = f"/api/v1/changes/?since={self.cursor}&page_size={self.page_size}"
            page = self.client.get(address).json()
            for change in page["results"]:
                self._apply(change)
                heard.append((change["type"], change["id"], change["removed"]))
            self.cursor, more = page["cursor"], page["more"]
        return heard

    def _apply(self, change):
        self.records.pop(key := (change["type"], change["id"]), None)
        # One that has gone meanwhile will be announced as removed.
        if not change["removed"] and (reply := self.client.get(change["url"])).status_code == 200:
            self.records[key] = _lasting(reply.json())


def _rows(client, address):
    while address:
        page = client.get(address).json()
        yield from page["results"]
        address = page["next"]


def public_records(client):
    records = {}
    for kind, (route, key) in ROUTES.items():
        for row in _rows(client, f"/api/v1/{route}/?page_size=500"):
            whole = client.get(f"/api/v1/runs/{row['id']}/").json() if kind == "run" else row
            records[kind, row[key]] = _lasting(whole)
    return records
