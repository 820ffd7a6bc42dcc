#pragma once

#include <tessera/experiments/io/inputs.hpp>
#include <tessera/experiments/report/page/figure.hpp>

namespace tessera::experiments {

/// One HTML page that needs no other file. All that it is given is text, and is escaped.
class Page {
 public:
  explicit Page(std::string title) : title_{std::move(title)} {}

  void add_heading(const std::string& text);
  void add_paragraph(const std::string& text);
  void add_warning(const std::string& text);
  void add_verdict(const std::string& text, bool is_good);
  void add_table(const Table& table);

  /// Side by side as far as they fit, but those over time one above the other. Empty ones are left
  /// out. Each offers its SVG and its CSV.
  void add_figures(const std::vector<Figure>& figures);

  /// What `fill` adds shows when the reader chooses `summary`, or follows a link to the anchor. The
  /// first choice starts open, unless it has an anchor.
  void add_choice(const std::string& summary, const std::function<void()>& fill,
                  const std::string& anchor = {});

  /// A button that zooms the figures over time to this span, or with none, out again.
  void add_zoom(const std::string& text, std::optional<std::pair<double, double>> seconds);

  /// player.js describes `film`. On paper, `still` stands for it.
  void add_region_player(const Json& film, const Figure& still);

  std::string html() const;

  /// An SVG and a CSV for each figure. If one of them is refused, none is written.
  void write_figures(const Path& folder, const Inputs& inputs) const;

 private:
  struct Drawn {
    std::string name;
    std::string svg;
    std::string csv;
  };

  const Drawn& draw(const Figure& figure);
  void add_figure(Figure figure);

  std::string title_;
  std::string body_;
  std::vector<Drawn> drawn_;
  bool has_choice_ = false;
  bool has_plots_ = false;
};

}  // namespace tessera::experiments
