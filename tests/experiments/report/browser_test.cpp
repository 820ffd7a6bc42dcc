// What a reader does with a page, in Chromium.

#include <tessera/tests/experiments/report/reports.hpp>

#if !TESSERA_SANITIZED  // the page does not depend on the build

namespace tessera::test {
namespace {

class Browser : public Reports {
 protected:
  /// Runs the body of an async function in the page, and gives what it returns. The page is in a
  /// frame, since a window cannot be as narrow as a telephone.
  Json in_chromium(const std::string& page, const std::string& script, int width = 1100) const {
    write("page.html",
          "<!DOCTYPE html><script>onerror = (error) => { window.broken = error; };</script>" +
              read(page) + R"(<script>
      const one = (selector) => document.querySelector(selector);
      const all = (selector) => [...document.querySelectorAll(selector)];
      const mouse = (target, type, x, y, more) => target.dispatchEvent(
          new MouseEvent(type, {bubbles: true, clientX: x, clientY: y, view: window, ...more}));
      (async () => {)" +
              script + R"(})().catch((error) => ({error: String(error)})).then((found) =>
        parent.postMessage({...found, broken: window.broken, owned: window.owned}, "*"));</script>)");
    write("frame.html", fmt::format(R"(<title></title><script>
      onmessage = (event) => document.title = JSON.stringify(event.data);</script>
      <iframe src="page.html" width="{}" height="900"></iframe>)",
                                    width));
    const std::string dom =
        succeed(
            fmt::format("HOME=$PWD chromium --headless {} --disable-gpu --disable-quic "
                        "--no-first-run --disable-background-networking --window-size=1200,1000 "
                        "--disable-component-update --disable-sync --user-data-dir=profile "
                        "--virtual-time-budget=5000 --dump-dom \"file://$PWD/frame.html\"",
                        geteuid() == 0 ? "--no-sandbox" : ""))
            .out;
    const std::size_t start = dom.find("<title>") + 7;
    return Json::parse(dom.substr(start, dom.find("</title>") - start));
  }

  /// The script returns an object of claims, each of which must be true.
  void expect_in_chromium(const std::string& page, const std::string& script,
                          int width = 1100) const {
    const Json claims = in_chromium(page, script, width);
    EXPECT_FALSE(claims.empty());
    for (const auto& claim : claims.items()) EXPECT_EQ(claim.value(), true) << claim.key();
  }

  void make_run_page() const {
    record();
    succeed("tessera report regional.jsonl --out run.html --figures f");
  }

  /// Regions of 1 MiB are twice as slow, and the other two differ only by noise.
  void make_sweep_page() const {
    invent(
        "workload = 'trees'\nregion_size = ['256K', '512K', '1M']\nruns = 4\n[config.usual]\n"
        "[config.'<img alt>']",
        [](const experiments::Settings& cell, double round) {
          const std::string& size = cell.at("region-size");
          return run_of(size == "1M"     ? 2
                        : size == "256K" ? 1
                                         : 0.9 + round / 10,
                        cell.at("config") == "usual" ? 1 : 2 + round / 10);
        });
    succeed("tessera report s --out sweep.html");
  }
};

TEST_F(Browser, PlotsZoomTogetherAndShowEachPausesValues) {
  make_run_page();
  expect_in_chromium("run.html", R"(
    const windows = () => new Set(all("figure[data-plot]").map((figure) => figure.dataset.window));
    const whole = [...windows()][0];
    const canvas = all("#pauses canvas").pop();
    const {left, right, top, bottom} = canvas.getBoundingClientRect();
    const notes = new Set();
    for (let x = left + 50; x < right; x += 20) {
      for (let y = top; y < bottom; y += 20) {
        mouse(canvas, "mousemove", x, y);
        notes.add(one("#pauses .readout").textContent);
      }
    }
    const has = (pattern) => [...notes].some((note) => pattern.test(note));
    const [under] = all("#pauses canvas");
    const pixels = under.getContext("2d").getImageData(0, 0, under.width, under.height).data;
    const goal = pixels.filter((red, i) => i % 4 == 0 && red == 0xb0 && pixels[i + 1] == 0).length;
    mouse(canvas, "mousedown", left + 300, top + 60, {buttons: 1});
    mouse(document, "mousemove", left + 500, top + 60, {buttons: 1});
    mouse(document, "mouseup", left + 500, top + 60);
    const dragged = windows();
    one("details [data-zoom]").click();
    const atStep = windows();
    one("[data-zoom=null]").click();
    return {
      hasPlots: all("figure[data-plot] .plot").length >= 4,
      showsYoung: has(/^young pause 1 at [\d.]+ s: [\d.]+ ms.*promoted/),
      showsUnmeasured: has(/^full pause \d+ at [\d.]+ s, not measured/),
      drawsGoal: goal > 500,
      dragZoomsAll: dragged.size == 1 && !dragged.has(whole),
      stepZoomsAll: atStep.size == 1 && !atStep.has(whole) && !atStep.has([...dragged][0]),
      zoomsOut: windows().size == 1 && windows().has(whole),
    };)");
}

TEST_F(Browser, OffersEachFiguresFilesAndPlaysTheRegions) {
  make_run_page();
  expect_in_chromium("run.html", "const saved = " + to_text(read("f/pauses.csv")) + R"(;
    const file = (name) => decodeURIComponent(one(`a[download="${name}"]`).href.replace(/^[^,]*,/, ""));
    const isSvg = (text) =>
        !new DOMParser().parseFromString(text, "image/svg+xml").querySelector("parsererror");
    const picture = () => one("#map").toDataURL();
    one("#time").value = 0;
    one("#time").dispatchEvent(new Event("input"));
    const [firstMoment, firstPicture] = [one("#moment").textContent, picture()];
    const choice = all("details").pop();
    choice.open = false;
    const wasHidden = !choice.querySelector("svg").checkVisibility();
    choice.querySelector("summary").click();
    one("#play").click();
    await new Promise((go) => setTimeout(go, 120));
    return {
      csv: file("pauses.csv") == saved,
      svgs: all("a[download$=svg]").every((link) => isSvg(file(link.download))),
      everyFigure: all("a[download][href]").length == 2 * all("figure").length,
      plays: one("#moment").textContent != firstMoment && picture() != firstPicture,
      choiceOpens: wasHidden && choice.querySelector("svg").checkVisibility(),
      namesAreText: one("h1").textContent.startsWith("=<img") && choice.textContent.includes("on =<img"),
    };)");
}

TEST_F(Browser, ASweepMarksItsWinnersAndLeadsToTheRuns) {
  make_sweep_page();
  expect_in_chromium("sweep.html", R"(
    const open = () => all("details[open] summary").map((summary) => summary.textContent).join();
    const tiles = all("#heat-throughput-usual [data-anchor]");
    const under = (tile) => {
      tile.scrollIntoView();
      const box = tile.getBoundingClientRect();
      return document.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    };
    const fills = tiles.map((tile) => under(tile).filter((element) => !tile.contains(element))
        .map((element) => getComputedStyle(element).fill).find((fill) => fill.startsWith("rgb")));
    const atFirst = open();
    mouse(under(tiles[2])[0], "click");
    const fromTile = open();
    all(".table a").find((link) => link.textContent == "4").click();
    return {
      tiesLookAlike: fills[0] == fills[1] && fills[1] != fills[2],
      marksLeader: all("td.best").some((cell) => cell.textContent.includes("☆")),
      marksTies: all("td.tied").some((cell) => cell.textContent.includes("≈")),
      marksSignificance: all("td.higher").length == 3 && all("td.noise").length > 0,
      tileTells: tiles[2].textContent.includes("region-size 1M: throughput"),
      tileLeads: atFirst == "" && fromTile == "usual, region-size 1M",
      rowLeads: open() == "usual, region-size 256K" && all("details[open] tr").length == 5,
      namesAreText: one("img") == null && one("td").textContent.startsWith("<img alt>"),
      curves: all("#step-percentiles [data-anchor]").length == 6 * 3,
    };)");
}

TEST_F(Browser, NoPageScrollsSidewaysOnATelephone) {
  make_run_page();
  make_sweep_page();
  for (const char* page : {"run.html", "sweep.html"}) {
    expect_in_chromium(page, R"(
      all("details").forEach((choice) => { choice.removeAttribute("name"); choice.open = true; });
      const {scrollWidth, clientWidth} = document.documentElement;
      return {isNarrow: clientWidth <= 400, fits: scrollWidth <= clientWidth};)",
                       400);
  }
}

}  // namespace
}  // namespace tessera::test

#endif
