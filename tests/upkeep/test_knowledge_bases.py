import docx
import pytest

QUESTION = "设计软件采购超过多少金额需要特殊审批"
POLICY = "---\ntitle: 报销制度\n---\n# 报销制度\n\n## 差旅\n\n火车票按二等座报销。\n\n## 软件采购\n\n设计软件单笔超过 5000 元，须经总监特殊审批。\n"
SOURCES = {
    "a.py": "import decimal\n\nclass Invoice:\n    def total(self):\n        return 1\n\ndef send(invoice):\n    return invoice.total()\n",
    "a.js": "import decimal from 'decimal';\n\nclass Invoice {\n  total() { return 1; }\n}\nconst send = (invoice) => invoice.total();\n",
    "a.ts": "import decimal from 'decimal';\n\nclass Invoice {\n  total(): number { return 1; }\n}\nfunction send(i: Invoice) { return i.total(); }\n",
    "a.go": 'package a\nimport "decimal"\n\nfunc (i *Invoice) total() int { return 1 }\nfunc send(i Invoice) int { return i.total() }\n',
}


def pdf(*pages):
    """The smallest PDF with one line of text on each page. Each page is two objects: itself, and its content."""
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{3 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
    ]
    for number, text in enumerate(pages):
        stream = f"BT /F 12 Tf ({text}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/Contents {4 + 2 * number} 0 R/Resources<<{font}>>>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "%PDF-1.4\n"
    offsets = ""
    for number, text in enumerate(objects, 1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    size = len(objects) + 1
    return f"{body}xref\n0 {size}\n{0:010} 65535 f \n{offsets}trailer<</Root 1 0 R/Size {size}>>\nstartxref\n{len(body)}\n%%EOF"


def test_a_policy_is_recalled_for_the_bound_agent_alone(home):
    path = home.write("policies/expenses.md", POLICY)
    home.cli("init", "finance")
    home.cli("kb", "add", "policies", path.parent, "--agent", "finance")
    hit = home.json("recall", QUESTION, "--agent", "finance")[0]
    assert (hit["scope"], hit["title"]) == ("kb:policies", "报销制度 > 软件采购")
    assert (hit["path"], hit["line"]) == (str(path), 12)
    assert home.json("recall", QUESTION) == []
    home.cli("kb", "remove", "policies")
    assert home.json("recall", QUESTION, "--agent", "finance") == home.json("kb", "list") == []
    assert path.read_text("utf-8") == POLICY


def test_writing_needs_its_own_grant_and_a_shared_base_warns(home):
    folder = home.write("policies/expenses.md", POLICY).parent
    home.configure("# my comment\n[agents.other]\nkb.read = []")
    home.cli("kb", "add", "policies", folder)
    assert "kb.write" in home.cli("store", "x", "--scope", "kb:policies", code=2).stderr
    home.cli("kb", "add", "policies", folder, "--agent", "main", "--write")
    assert "main, other" in home.cli("store", "Taxis need a receipt.", "--scope", "kb:policies").stderr
    assert home.memory("other").search("taxi")
    assert "# my comment" in (home.root / "automemory/config.toml").read_text()


def test_pdf_and_docx_are_cited_and_a_damaged_one_is_named(home):
    folder = home.write("papers/a.pdf", pdf("Trains are second class.", "Taxis need a receipt.")).parent
    document = docx.Document()
    document.add_heading("Hotels", 1)
    document.add_paragraph("At most 120 a night.")
    document.save(folder / "b.docx")
    home.cli("kb", "add", "papers", folder)
    assert home.memory().search("taxi receipt")[0].page == 2
    assert "120" in home.memory().search("hotels")[0].text
    home.write("papers/c.pdf", "not a PDF")
    assert "c.pdf" in home.cli("search", "taxi", code=1).stderr


@pytest.mark.parametrize("name", SOURCES)
def test_the_code_graph_finds_a_definition_its_imports_and_its_callers(home, name):
    home.cli("kb", "add", "code", home.write(f"source/{name}", SOURCES[name]).parent)
    found = home.json("code", "total")
    assert [(record["title"], record["line"]) for record in found["definitions"]] == [("function Invoice.total", 4)]
    assert "decimal" in found["modules"][0]["text"]
    assert [record["title"] for record in found["callers"]] == ["function send"]
