def test_the_demo_s_report_in_a_browser(small_demo, chromium):
    page, requests = chromium.new_page(viewport={"width": 420, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := (small_demo / "report.html").as_uri())
    assert [each for each in requests if not each.startswith("data:")] == [url]
    assert page.locator("figcaption").all_inner_texts() == [
        "Loss by round",
        "ROC",
        "Precision and recall",
    ]
    lengths = page.locator("polyline").evaluate_all("all => all.map(l => l.getTotalLength())")
    assert len(lengths) == page.locator(".legend li").count() >= 14 and min(lengths) > 50
    rows = page.locator("#results tbody th").all_inner_texts()
    assert rows == [
        "Federation",
        *(f"party-{n} alone" for n in (1, 2, 3)),
        "Base model",
        "Checks alone",
    ]
    assert (
        page.locator("img").evaluate_all("all => all.filter(i => i.naturalWidth > 0).length") == 14
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    warning = page.locator(".warning").inner_text()
    assert "synthetic" in warning and "simulated" in warning
    assert "What the coordinator saw" in page.locator("h2").all_inner_texts()
