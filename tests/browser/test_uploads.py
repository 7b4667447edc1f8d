from playwright.sync_api import expect

from browser.driver import Dashboard, serving


def test_bologna_acosta(dashboard, real_data):
    town = real_data / "sumo/bologna-acosta"
    dashboard.open().upload(town / "acosta_buslanes.net.xml", town / "acosta.rou.xml.gz")
    expect(dashboard.summary).to_contain_text("routes in 8,622 trips")
    dashboard.wait_for_graph("cy.edges().length == 178")
    dashboard.shown(".route").nth(2).click()
    assert len(dashboard.picked_pixels()) > 300


def test_the_nasa_log_reaches_every_page(dashboard, real_data):
    dashboard.open().upload(real_data / "logs/nasa_jul95_common.log.gz")
    expect(dashboard.summary).to_contain_text("in 812 trips")
    dashboard.wait_for_graph("cy.$('[symbol=\"/ksc.html\"]').length")
    dashboard.page.get_by_role("link", name="Rules").click()
    expect(dashboard.summary).to_contain_text("in 812 sessions")
    dashboard.page.get_by_role("link", name="Data").click()
    expect(dashboard.shown(".rows")).to_contain_text("7,084 lines read")
    dashboard.page.get_by_label("Session length").fill("0.5")
    dashboard.page.get_by_role("button", name="Read again").click()
    expect(dashboard.shown(".tile b").first).not_to_have_text("812")


def test_a_bad_file_leaves_the_data_in_place_and_can_be_sent_again(dashboard, tmp_path):
    before, file = dashboard.open().summary.inner_text(), tmp_path / "counts.csv"
    file.write_text("from,to,count\n,a,100\na,b,lots\n")
    dashboard.upload(file)
    expect(dashboard.page.locator("#upload-status")).to_contain_text("counts.csv, line 3")
    expect(dashboard.summary).to_have_text(before)
    file.write_text("from,to,count\n,a,100\na,b,100\n")
    dashboard.upload(file)
    expect(dashboard.summary).to_have_text("1 route in 100 trips")
    dashboard.page.wait_for_url(lambda url: "helsinki" not in url and "data=" in url)
    dashboard.page.reload()
    expect(dashboard.summary).to_have_text("1 route in 100 trips")


def test_names_stay_text_everywhere(dashboard, tmp_path):
    name = "/<img src=x onerror=alert(1)><b>x"
    (tmp_path / "paths.txt").write_text(f'"{name}",/b\n' * 3000 + "/c,/d\n" * 2000)
    dashboard.open().upload(tmp_path / "paths.txt")
    for page in ("Routes", "Rules", "Data"):
        dashboard.page.get_by_role("link", name=page).click()
        expect(dashboard.shown(".rows")).to_contain_text(name)
    assert dashboard.page.locator("main img").count() == 0


def test_an_address_whose_data_has_gone_says_so(dashboard):
    dashboard.open("/routes?data=0badf00d")
    expect(dashboard.page.locator("#upload-status")).to_contain_text("no longer here")


def test_files_named_on_the_command_line_are_open_at_once(browser, tmp_path):
    (tmp_path / "paths.txt").write_text("a,b\n" * 40)
    with serving(str(tmp_path / "paths.txt")) as address:
        dashboard = Dashboard(browser, address).open()
        expect(dashboard.summary).to_have_text("1 route in 40 trips")
        dashboard.page.context.close()
