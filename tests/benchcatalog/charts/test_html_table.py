from django.template.loader import render_to_string

from benchcatalog.charts.description import Table


def test_every_text_is_escaped_and_a_row_may_lack_its_link_and_remark():
    table = Table(["Drive", 'A "b"'], [["<i>", "1 < 2"], ["B", "3"]], ["/?a&b"], ["R & D"])
    body = render_to_string("parts/table.html", {"table": table}).partition("<tbody>")[2]
    assert [line.strip() for line in body.splitlines() if "<tr>" in line] == [
        '<tr><th scope="row"><a href="/?a&amp;b">&lt;i&gt;</a><small>R &amp; D</small></th>'
        '<td data-label="A &quot;b&quot;">1 &lt; 2</td></tr>',
        '<tr><th scope="row">B</th><td data-label="A &quot;b&quot;">3</td></tr>',
    ]
