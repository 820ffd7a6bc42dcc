#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/resources.hpp>
#include <tessera/experiments/report/gnuplot.hpp>
#include <tessera/experiments/report/page.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

std::string escaped(const std::string& text) {
  std::string safe = printable(text);
  for (const auto& [raw, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    boost::replace_all(safe, raw, entity);
  return safe;
}

}  // namespace

void Page::add_heading(const std::string& text) { body_ += "<h2>" + escaped(text) + "</h2>\n"; }
void Page::add_paragraph(const std::string& text) { body_ += "<p>" + escaped(text) + "</p>\n"; }

void Page::add_warning(const std::string& text) {
  body_ += R"(<p class="warning">)" + escaped(text) + "</p>\n";
}

void Page::add_table(const Table& table) {
  body_ += "<div class=\"table\"><table>\n";
  for (const Row& row : table.rows) {
    body_ += "<tr>";
    for (const Json& cell : row)
      body_ += fmt::format("<{0}>{1}</{0}>", &row == table.rows.data() ? "th" : "td",
                           escaped(cell_text(cell)));
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

void Page::add_figures(const std::vector<Figure>& figures) {
  body_ += "<div class=\"figures\">\n";
  for (const Figure& figure : figures) {
    if (figure.is_empty()) continue;
    const Drawn& drawn = draw(figure);
    body_ += fmt::format("<figure id=\"{}\">{}<figcaption><b>{}.</b> {}</figcaption></figure>\n",
                         drawn.name, drawn.svg, escaped(figure.title), escaped(figure.caption));
  }
  body_ += "</div>\n";
}

void Page::add_choice(const std::string& summary, const std::function<void()>& fill) {
  body_ += fmt::format("<details name=\"choice\"{}><summary>{}</summary>\n",
                       std::exchange(has_choice_, true) ? "" : " open", escaped(summary));
  fill();
  body_ += "</details>\n";
}

void Page::add_region_player(const Json& film, const Figure& still) {
  draw(still);
  std::string key;
  for (std::size_t kind = 0; kind < kRegionKindNames.size(); ++kind)
    key += fmt::format(R"(<span><i style="background:{}"></i>{}</span>)", kRegionShades.at(kind),
                       kRegionKindNames.at(kind));
  Json data = film;
  data["shades"] = kRegionShades;
  body_ += fmt::format(R"(<div id="player" data-film="{}">
<div class="controls"><button id="play" type="button">Play</button>
<input id="time" type="range" min="0" aria-label="Time"><output id="moment"></output></div>
<canvas id="map" aria-label="Map of the regions"></canvas><p class="key">{}</p></div>
<script>{}</script>
)",
                       escaped(to_text(data)), key, resources().at("experiments/report/player.js"));
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<body>
<h1>{0}</h1>
{2}<footer>Made by Tessera {3}, with gnuplot.</footer>
</body>
</html>
)",
                     escaped(title_), resources().at("experiments/report/page.css"), body_,
                     TESSERA_VERSION);
}

void Page::write_figures(const Path& folder, const Inputs& inputs) const {
  for (const Drawn& drawn : drawn_) {
    for (const char* type : {".svg", ".csv"}) inputs.check_output(folder / (drawn.name + type));
  }
  for (const Drawn& drawn : drawn_) {
    write_text(folder / (drawn.name + ".svg"), drawn.svg);
    write_text(folder / (drawn.name + ".csv"), drawn.csv);
  }
}

const Page::Drawn& Page::draw(const Figure& figure) {
  std::string stem = figure.name.substr(0, 100);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '-');
  std::string name = stem;
  for (int twin = 2; std::ranges::count(drawn_, name, &Drawn::name) != 0; ++twin)
    name = fmt::format("{}-{}", stem, twin);
  return drawn_.emplace_back(Drawn{name, draw_svg(figure), figure.table().csv()});
}

std::string machine_text(const Json& machine) {
  if (!machine.is_object()) return "an unknown machine";
  return fmt::format("{}, {}, {}; {}", machine.value("cpu", ""),
                     counted(machine.value("cores", 0U), "core"),
                     format_size(machine.value("memory_bytes", 0UL)), machine.value("system", ""));
}

}  // namespace tessera::experiments
