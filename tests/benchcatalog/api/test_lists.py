from benchcatalog.web.api.lists import CSV_PAGE_SIZE, CsvRenderer


def test_a_full_page_of_csv_has_the_columns_of_all_its_rows():
    rows = [{"id": number, "curve": None} for number in range(CSV_PAGE_SIZE)]
    rows[-1]["curve"] = {"cliff": {"at_bytes": 7}, "phases": [1, 2]}
    lines = CsvRenderer().render({"results": rows}).decode("utf-8-sig").splitlines()
    assert lines[:2] == ["id,curve.cliff.at_bytes,curve.phases", "0,,"]
    assert lines[CSV_PAGE_SIZE:] == ['4999,7,"[1, 2]"']
