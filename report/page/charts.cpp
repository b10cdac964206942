#include "report/page/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analyzer/device/catalogue.h"
#include "analyzer/estimate/verdict.h"
#include "report/text/text_layout.h"

namespace vramfit::charts {
namespace {

constexpr double full_width = 960;
constexpr double plot_left = 76;
constexpr double plot_top = 22;
constexpr double plot_bottom = 272;
constexpr double plot_height = 312;
constexpr double line_height = 13;
/// A limit that is further above the peak would flatten the picture.
constexpr Integer farthest_limit = 3;
constexpr std::size_t widest_label = 40;

/// Maps the numbers from zero to `top` onto a stretch of the picture.
struct Scale {
  Integer top = 1;
  double from = 0;
  double to = 0;

  double operator()(Integer value) const {
    return from + (to - from) * static_cast<double>(value) /
                      static_cast<double>(std::max<Integer>(top, 1));
  }
};

std::string label(double x, double y, std::string_view look, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' class='{}'>{}</text>", x, y, look,
                     html_text(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view look) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' class='{}'/>", x1, y1, x2, y2, look);
}

std::string box(double x, double y, double width, double height, std::string_view look,
                std::string_view tip) {
  return fmt::format(
      "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' "
      "class='{}'><title>{}</title></rect>",
      x, y, width, height, look, html_text(tip));
}

std::string picture(std::string_view name, double height, std::string_view body) {
  return fmt::format("<svg viewBox='0 0 {} {}' role='img' aria-label='{}'>{}</svg>\n", full_width,
                     height, html_text(name), body);
}

std::string size_axis(const Scale& y, double right) {
  const Integer step = std::bit_floor(std::max<std::uint64_t>(Bytes(y.top / 3).count(), 1));
  std::string svg;
  for (Integer bytes = 0; bytes <= y.top; bytes += step) {
    svg += line(plot_left, y(bytes), right, y(bytes), "grid") +
           label(plot_left - 8, y(bytes) + 4, "end dim", to_string(Bytes(bytes)));
  }
  return svg;
}

/// The area between two rows of steps.
std::string band(const std::vector<Integer>& low, const std::vector<Integer>& high, const Scale& x,
                 const Scale& y, std::string_view look) {
  if (low == high) return "";
  std::string path = fmt::format("M{:.1f} {:.1f}", x(0), y(low.front()));
  for (std::size_t i = 0; i < high.size(); ++i) {
    if (i + 1 == high.size() || high[i + 1] != high[i])
      path += fmt::format("V{:.1f}H{:.1f}", y(high[i]), x(i + 1));
  }
  for (std::size_t i = low.size(); i-- > 0;) {
    if (i == 0 || low[i - 1] != low[i]) path += fmt::format("V{:.1f}H{:.1f}", y(low[i]), x(i));
  }
  return fmt::format("<path d='{}Z' class='{}'/>", path, look);
}

std::string colour_of(const advice::Timeline& timeline, std::size_t buffer) {
  return buffer < timeline.buffers.size() ? fmt::format("c{}", buffer) : "others";
}

std::string legend(const advice::Timeline& timeline) {
  std::string items;
  const auto add = [&](std::string_view look, const std::string& html) {
    items += fmt::format("<li><i class='{}'></i>{}</li>", look, html);
  };
  for (std::size_t i = 0; i < timeline.buffers.size(); ++i) {
    const Site& site = timeline.buffers[i];
    add(colour_of(timeline, i),
        fmt::format("<code>{}</code> <span>{}</span>",
                    html_text(site.title().empty() ? site.call : site.title()),
                    html_text(place(site.where))));
  }
  if (timeline.other_buffers > 0)
    add("others", fmt::format("{} other buffers", timeline.other_buffers));
  add("base", "context and rounding");
  add("c0 idle", "pale: held, and not in use");
  return "<ul class='legend'>" + items + "</ul>\n";
}

/// Names the cards at each height, where their lines are too close for a label each.
std::string card_lines(const Target& target, const Scale& y, double right) {
  struct Group {
    double y = 0;
    std::vector<std::string> names;
  };
  const double own = y(capacity(target.device).count());
  std::vector<Group> groups;
  std::string svg;
  if (capacity(target.device).count() <= y.top) svg = line(plot_left, own, right, own, "limit");
  for (const DeviceProfile& device : devices_to_compare(target.device)) {
    if (capacity(device).count() > y.top) continue;
    const double height = y(capacity(device).count());
    if (height != own) svg += line(plot_left, height, right, height, "card");
    if (groups.empty() || groups.back().y - height >= line_height) groups.push_back({height, {}});
    std::vector<std::string>& names = groups.back().names;
    names.insert(device.name == target.device.name ? names.begin() : names.end(), device.name);
  }
  for (const Group& group : groups) {
    const std::string names = fmt::format("{}", fmt::join(group.names, ", "));
    svg += fmt::format(
        "<g><title>{}</title>{}</g>", html_text(names),
        label(right + 8, group.y + 4, group.names.front() == target.device.name ? "alarm" : "dim",
              names.size() <= widest_label
                  ? names
                  : fmt::format("{} and {} more", group.names.front(), group.names.size() - 1)));
  }
  return svg;
}

}  // namespace

std::string timeline(const advice::Timeline& timeline, Bytes limit) {
  const std::vector<advice::Timeline::Column>& columns = timeline.columns;
  Integer peak = 0;
  for (const auto& column : columns) peak = std::max(peak, timeline.base + column.sum().bytes);
  const bool is_to_scale = limit.count() <= farthest_limit * peak;
  const Scale x{static_cast<Integer>(columns.size()), plot_left, full_width - 8};
  const Scale y{is_to_scale ? std::max<Integer>(peak, limit.count()) : peak + peak / 6, plot_bottom,
                plot_top};
  std::vector<Integer> floor(columns.size(), timeline.base);
  std::string svg =
      size_axis(y, x.to) + band(std::vector<Integer>(columns.size()), floor, x, y, "base");
  for (std::size_t buffer = 0; buffer <= timeline.buffers.size(); ++buffer) {
    std::vector<Integer> busy = floor;
    std::vector<Integer> ceiling = floor;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const advice::Timeline::Level& level = columns[i].levels[buffer];
      busy[i] += level.bytes - level.idle;
      ceiling[i] += level.bytes;
    }
    const std::string colour = colour_of(timeline, buffer);
    svg += band(floor, busy, x, y, colour) + band(busy, ceiling, x, y, colour + " idle");
    floor = std::move(ceiling);
  }
  const double height = is_to_scale ? y(limit.count()) : plot_top;
  svg += line(plot_left, height, x.to, height, "limit") +
         label(plot_left + 4, height - 6, "alarm halo",
               "limit " + to_string(limit) + (is_to_scale ? "" : ", not to scale"));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    svg += box(x(i), plot_top, x(i + 1) - x(i), plot_bottom - plot_top, "probe",
               fmt::format("{} after {}", to_string(Bytes(floor[i])), place(columns[i].where)));
  }
  const std::size_t fullest = std::ranges::max_element(floor) - floor.begin();
  // The whole path is in the tip, and might not fit here.
  Location fullest_at = columns[fullest].where;
  fullest_at.file.erase(0, fullest_at.file.rfind('/') + 1);
  const bool is_left = x(fullest) < full_width / 2;
  svg +=
      line(x(fullest), y(peak), x(fullest), plot_bottom + 18, "mark") +
      label(x(fullest) + (is_left ? 6 : -6), plot_bottom + 17, is_left ? "" : "end",
            fmt::format("{} at {}", to_string(Bytes(peak)), place(fullest_at))) +
      label(x.to, plot_height - 4, "end dim",
            fmt::format("{} requests with their uses and releases, in order", timeline.requests));
  return picture("The buffers that are live as the program goes on", plot_height, svg) +
         legend(timeline);
}

std::string waterfall(const advice::Comparison& comparison, Bytes limit) {
  constexpr double row_height = 26;
  constexpr double bars_left = 236;
  constexpr double room_for_size = 130;
  constexpr double room_for_range = 190;
  const bool is_range = !comparison.gpu_total.exact() || !comparison.cpu.compared.exact();
  const Integer cpu = advice::size_of(comparison.cpu.compared);
  Integer top = cpu;
  Integer level = cpu;
  for (const advice::Share& share : comparison.shares) top = std::max(top, level += share.bytes);
  const bool shows_limit = limit.count() <= top + top / 2;
  const Scale x{shows_limit ? std::max<Integer>(top, limit.count()) : top, bars_left,
                full_width - (is_range ? room_for_range : room_for_size)};
  std::string bars;
  std::string labels;
  double y = plot_top;
  const auto add = [&](std::string_view name, Integer from, Integer to, std::string_view look,
                       const std::string& value) {
    const double left = x(std::clamp<Integer>(std::min(from, to), 0, x.top));
    const double right = std::max(x(std::max(from, to)), left + 1.5);
    bars += box(left, y + 3, right - left, row_height - 6, look, value);
    labels += label(bars_left - 10, y + 17, "end", name) + label(right + 6, y + 17, "halo", value);
    y += row_height;
  };
  add(comparison.cpu.name.empty() ? "the host's buffers" : "CPU path", 0, cpu, "c0",
      to_string(comparison.cpu.compared));
  level = cpu;
  for (const advice::Share& share : comparison.shares) {
    add(advice::title_of(share.reason), level, level + share.bytes,
        share.reason == advice::Reason::Unexplained ? "others"
        : share.reason == advice::Reason::GpuOnly   ? "c6"
        : share.bytes < 0                           ? "c2"
                                                    : "c1",
        advice::signed_bytes(share.bytes));
    level += share.bytes;
  }
  add("GPU path", 0, level, "c0", to_string(comparison.gpu_total));
  if (shows_limit) {
    bars += line(x(limit.count()), plot_top - 4, x(limit.count()), y, "limit") +
            label(x(limit.count()), plot_top - 9, "middle alarm", "limit " + to_string(limit));
  }
  return picture("From the CPU's peak to the GPU's total, cause by cause", y + 4, bars + labels);
}

std::string curve(const advice::Curve& curve, const Target& target) {
  Integer top = 0;
  for (const advice::Curve::Point& point : curve.points)
    top = std::max(top, advice::size_of(point.total));
  const Scale x{curve.points.back().value, plot_left, full_width - 270};
  const Scale y{top + top / 20, plot_bottom, plot_top};
  std::string svg = size_axis(y, x.to) + card_lines(target, y, x.to);
  std::string path;
  std::string dots;
  double labelled = -full_width;
  for (const advice::Curve::Point& point : curve.points) {
    const double at = x(point.value);
    const double height = y(advice::size_of(point.total));
    const bool is_current = point.value == curve.value;
    const std::string tip =
        fmt::format("{} = {}: {}", curve.input, point.value, to_string(point.total));
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', at, height);
    dots +=
        fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' class='{}'><title>{}</title></circle>",
                    at, height, is_current ? 6 : 3, is_current ? "c1" : "c0", html_text(tip));
    if (is_current)
      dots += at < x.to / 2 ? label(at + 4, height - 12, "halo", tip)
                            : label(at - 8, height - 10, "end halo", tip);
    if (at - labelled < 24 + 8 * static_cast<double>(to_string(x.top).size())) continue;
    svg += label(at, plot_bottom + 17, "middle dim", to_string(point.value));
    labelled = at;
  }
  svg += fmt::format("<path d='{}' class='curve'/>", path) + dots +
         label((x.from + x.to) / 2, plot_height - 4, "middle", curve.input);
  return picture("The total against " + curve.input, plot_height, svg);
}

}  // namespace vramfit::charts
