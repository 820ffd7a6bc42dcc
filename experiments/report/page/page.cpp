#include <fmt/format.h>

#include <tessera/experiments/io/resources.hpp>
#include <tessera/experiments/report/page/gnuplot.hpp>
#include <tessera/experiments/report/page/markup.hpp>
#include <tessera/experiments/report/page/page.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::experiments {
namespace {

std::string script_of(std::string_view resource) {
  return fmt::format("<script>{}\n</script>\n", resources().at(resource));
}

std::string cell_html(const Json& cell, std::string_view element) {
  std::string text = escaped(cell_text(cell));
  if (!cell.is_object()) return fmt::format("<{0}>{1}</{0}>", element, text);
  if (const std::string anchor = cell.at("anchor"); !anchor.empty())
    text = fmt::format(R"(<a href="#{}">{}</a>)", anchor, text);
  return fmt::format(R"(<{0} class="{1}">{2}</{0}>)", element, cell.value("style", ""), text);
}

/// plots.js describes it.
Json plot_json(const Figure& figure) {
  Json all = Json::array();
  for (const Series& series : figure.series) {
    if (series.points.empty()) continue;
    Json points = Json::array();
    for (const Point& point : series.points)
      points.push_back({point.x, point.y, point.length, point.note});
    all.push_back(
        {{"name", series.name},
         {"colour", colour_of(series)},
         {"isLine", series.style == Series::Style::line || series.style == Series::Style::trace},
         {"isHollow", series.style == Series::Style::unmeasured},
         {"size", series.style == Series::Style::dots ? 2 : 3},
         {"points", std::move(points)}});
  }
  return {{"label", figure.y.label},
          {"isLog", figure.y.is_log},
          {"most", figure.y.most.value_or(NAN)},
          {"seconds", figure.x.most.value_or(1)},
          {"goal", figure.goal.value_or(NAN)},
          {"greyed", figure.greyed},
          {"series", std::move(all)}};
}

std::string csv_attribute(const std::string& csv) {
  return fmt::format(R"(data-csv="{}")", escaped(to_text(csv)));
}

std::string offer_of(const std::string& name) {
  return fmt::format(
      R"(<span class="files"><a download="{0}.svg">SVG</a> <a download="{0}.csv">CSV</a></span>)",
      name);
}

}  // namespace

void Page::add_heading(const std::string& text) { body_ += "<h2>" + escaped(text) + "</h2>\n"; }
void Page::add_paragraph(const std::string& text) { body_ += "<p>" + escaped(text) + "</p>\n"; }

void Page::add_warning(const std::string& text) {
  body_ += R"(<p class="warning">)" + escaped(text) + "</p>\n";
}

void Page::add_verdict(const std::string& text, bool is_good) {
  body_ +=
      fmt::format("<p class=\"verdict {}\">{}</p>\n", is_good ? "good" : "warning", escaped(text));
}

void Page::add_table(const Table& table) {
  body_ += "<div class=\"table\"><table>\n";
  for (const Row& row : table.rows) {
    body_ += "<tr>";
    for (const Json& cell : row) body_ += cell_html(cell, &row == table.rows.data() ? "th" : "td");
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

void Page::add_figures(const std::vector<Figure>& figures) {
  body_ += "<div class=\"figures\">\n";
  for (const Figure& figure : figures) {
    if (!figure.is_empty()) add_figure(figure);
  }
  body_ += "</div>\n";
}

// The SVG of a figure over time is for paper, and needs fewer points than a plot that zooms.
void Page::add_figure(Figure figure) {
  constexpr std::size_t kPrintedColumns = 600;
  std::string plot;
  if (figure.is_over_time) {
    has_plots_ = true;
    plot = fmt::format(R"( data-plot="{}")", escaped(to_text(plot_json(figure))));
    for (Series& series : figure.series) thin_out(series.points, kPrintedColumns);
  }
  const Drawn& drawn = draw(figure);
  body_ +=
      fmt::format("<figure id=\"{}\" {}{}>{}<figcaption><b>{}.</b> {} {}</figcaption></figure>\n",
                  drawn.name, csv_attribute(drawn.csv), plot, drawn.svg, escaped(figure.title),
                  escaped(figure.caption), offer_of(drawn.name));
}

void Page::add_choice(const std::string& summary, const std::function<void()>& fill,
                      const std::string& anchor) {
  const std::string attribute = !anchor.empty() ? fmt::format(" id=\"{}\"", anchor)
                                : std::exchange(has_choice_, true) ? ""
                                                                   : " open";
  body_ += fmt::format("<details name=\"choice\"{}><summary>{}</summary>\n", attribute,
                       escaped(summary));
  fill();
  body_ += "</details>\n";
}

void Page::add_zoom(const std::string& text, std::optional<std::pair<double, double>> seconds) {
  body_ += fmt::format("<p><button type=\"button\" data-zoom=\"{}\">{}</button></p>\n",
                       to_text(seconds ? Json(*seconds) : Json{}), escaped(text));
}

void Page::add_region_player(const Json& film, const Figure& still) {
  const Drawn& drawn = draw(still);
  std::string key;
  for (std::size_t kind = 0; kind < kRegionKindNames.size(); ++kind)
    key += fmt::format(R"(<span><i style="background:{}"></i>{}</span>)", kRegionShades.at(kind),
                       kRegionKindNames.at(kind));
  Json data = film;
  data["shades"] = kRegionShades;
  body_ += fmt::format(R"(<figure id="player" data-film="{}" {}>{}
<div class="controls"><button id="play" type="button">Play</button>
<input id="time" type="range" min="0" aria-label="Time"><output id="moment"></output></div>
<canvas id="map" aria-label="Map of the regions"></canvas><p class="key">{}{}</p></figure>
{})",
                       escaped(to_text(data)), csv_attribute(drawn.csv), drawn.svg, key,
                       offer_of(drawn.name), script_of("experiments/report/page/player.js"));
}

std::string Page::html() const {
  std::string scripts = script_of("experiments/report/page/links.js");
  if (has_plots_) scripts += script_of("dygraphs") + script_of("experiments/report/page/plots.js");
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<body>
<h1>{0}</h1>
{2}<footer>Made by Tessera {3}, with gnuplot{4}.</footer>
{5}</body>
</html>
)",
                     escaped(title_), resources().at("experiments/report/page/page.css"), body_,
                     TESSERA_VERSION, has_plots_ ? " and dygraphs" : "", scripts);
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

}  // namespace tessera::experiments
