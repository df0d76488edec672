"""BibTeX and RIS, read back by independent parsers."""

import json
import urllib.request

import pybtex.database
import pytest
import rispy
from conftest import FACT

TITLE = "Tides & 100% of the {Moon}"
AUTHORS = ["Martin Luther King Jr.", "Bo van Elm", "Finch, Ada", "Zoë Müller"]


@pytest.fixture(params=[("2019", "2019"), ("2019/05", "2019-05"), ("May 2019", "2019-05"), ("2019/5/4", "2019-05-04")])
def exported(ibid, request):
    """Gives the date that is due, and the export in any format of a thread that cites one article."""
    written, due = request.param
    tags = [("title", TITLE), ("journal_title", "Sea Letters"), ("doi", "10.5555/sea_7"), ("publication_date", written)]
    head = "".join(
        f'<meta name="citation_{name}" content="{value}">' for name, value in tags + [("author", it) for it in AUTHORS]
    )
    path = f"/paper{request.param_index}"
    ibid.web.unlisted[path] = f"<meta charset=utf-8>{head}<main><p>{FACT}</p></main>"

    def call(route, body=None):
        headers = {"Authorization": f"Bearer {ibid.token}"}
        with urllib.request.urlopen(urllib.request.Request(ibid.url + route, body, headers)) as reply:
            return reply.read().decode()

    asked = {"question": f"Summarise {ibid.web.url}{path}", "model": "quotations"}
    thread = json.loads(call("/api/v1/ask", json.dumps(asked).encode()))["thread"]
    return due, lambda extension: call(f"/threads/{thread}/export/{extension}")


def test_bibtex(exported):
    due, export = exported
    [(key, entry)] = pybtex.database.parse_string(export("bib"), "bibtex").entries.items()
    names = [
        (it.first_names + it.middle_names, it.prelast_names + it.last_names, it.lineage_names)
        for it in entry.persons["author"]
    ]
    assert names == [
        (["Martin", "Luther"], ["King"], ["Jr."]),
        (["Bo"], ["van", "Elm"], []),
        (["Ada"], ["Finch"], []),
        (["Zoë"], ["Müller"], []),
    ]
    assert (key, entry.type) == ("king2019tides", "article")
    assert [entry.fields[name] for name in ["year", "date", "journal"]] == ["2019", due, "Sea Letters"]


def test_ris(exported):
    due, export = exported
    [entry] = rispy.loads(export("ris"))
    assert entry["authors"] == ["King, Martin Luther, Jr.", "van Elm, Bo", "Finch, Ada", "Müller, Zoë"]
    fields = [entry[name] for name in ["type_of_reference", "title", "year", "date", "doi"]]
    assert fields == ["JOUR", TITLE, "2019", due.replace("-", "/"), "10.5555/sea_7"]
