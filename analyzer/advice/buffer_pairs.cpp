#include "analyzer/advice/buffer_pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/advice/buffer_sides.h"
#include "analyzer/footprint/element.h"
#include "analyzer/support/lists.h"

// Each sentence here states only what was seen, with the numbers that give its bytes.
namespace vramfit::advice {
namespace {

/// Buffers past these, the smallest, are paired with none.
constexpr std::size_t most_paired = 256;
/// What is smaller by more than this factor cannot be a counterpart that was missed.
constexpr Integer farthest_counterpart = 16;
/// Time levels come in twos and threes. More buffers that change places are what a pool hands out.
constexpr std::size_t most_in_rotation = 3;

std::string type_of(const Side& side, const Counts& counts) {
  const auto& element = side.site().element;
  return element && counts.bytes == Integer{element->bytes}
             ? fmt::format("`{}` ({} bytes)", element->name, element->bytes)
             : fmt::format("elements ({} bytes)", counts.bytes);
}

class Attribution {
 public:
  Attribution(const std::vector<Holding>& gpu, const Idleness& idleness, Comparison& comparison)
      : gpu_(sides_of(gpu, comparison.cpu.holdings)),
        cpu_(sides_of(comparison.cpu.holdings, gpu)),
        at_other_times_(comparison.cpu.at_other_times.begin(), comparison.cpu.at_other_times.end()),
        left_out_(comparison.cpu.left_out.begin(), comparison.cpu.left_out.end()),
        idleness_(idleness),
        idle_bytes_(idleness.idle_bytes),
        comparison_(comparison) {}

  std::vector<Contribution> run() && {
    find_links();
    for (const Link& link : links_) pair(link);
    for (Side& side : gpu_) {
      add(Reason::PitchAndRounding, side.holding->pitch_bytes, side,
          "has its rows padded to a pitch");
      explain_rest(side);
    }
    for (const Side& side : cpu_) {
      add(Reason::CpuOnly, -side.left, side,
          side.partner != nullptr ? excess_of(side) : "is not matched with any buffer on the GPU");
    }
    return std::move(found_);
  }

 private:
  /// One of the CPU's buffers that is no part of what is compared.
  struct Namesake {
    const Side* cpu = nullptr;
    bool is_sized = false;
  };

  [[nodiscard]] bool is_path() const { return !comparison_.cpu.name.empty(); }

  [[nodiscard]] static bool is_in(const std::set<PlaceKey>& places, const Side& side) {
    return places.contains(key_of(side.site(), side.holding->buffer.space));
  }

  void add(Reason reason, Integer bytes, const Side& side, std::string_view what) {
    if (bytes == 0) return;
    found_.push_back(
        {reason, bytes, side.site().where, fmt::format("{} {}", side.name, what),
         /*is_counted=*/side.partner != nullptr &&
             Counts(side, *side.partner).scalars_each == Counts(*side.partner, side).scalars_each});
  }

  bool find_absent_namesake(Side& gpu) {
    const auto find_among = [&](std::vector<Side>& sides, bool is_sized) {
      for (Side& cpu : at_most(most_paired, sides)) {
        const std::optional<Link> link = link_of(gpu, cpu, false);
        if (link && link->shared_names > 0 && (link->has_same_count || !is_sized))
          return absent_.emplace(&gpu, Namesake{&cpu, is_sized}).second;
      }
      return false;
    };
    return find_among(at_other_times_, true) || find_among(left_out_, false);
  }

  void find_links() {
    for (Side& gpu : at_most(most_paired, gpu_)) {
      if (gpu.holding->buffer.space == Space::Library || is_in(idleness_.unused, gpu)) continue;
      std::vector<Link> own;
      for (Side& cpu : at_most(most_paired, cpu_)) {
        if (const std::optional<Link> link = link_of(gpu, cpu, is_path())) own.push_back(*link);
      }
      // A name says more than a count, even that of a buffer which is not compared.
      if (std::ranges::any_of(own, &Link::is_joined) || !find_absent_namesake(gpu))
        links_.insert(links_.end(), own.begin(), own.end());
    }
    // The buffer that does the work stands for the CPU's, and not one that only feeds it.
    sort_stably(links_, std::greater(), [this](const Link& link) {
      return std::tuple(link.shared_names, link.has_same_count, !is_in(idleness_.idle, *link.gpu),
                        link.gpu->holding->reaches_own_kernel, link.flows,
                        Counts(*link.gpu, *link.cpu).bytes == Counts(*link.cpu, *link.gpu).bytes);
    });
  }

  void pair(const Link& link) {
    Side& gpu = *link.gpu;
    Side& cpu = *link.cpu;
    const Counts mine(gpu, cpu);
    const Counts theirs(cpu, gpu);
    // One buffer stands for several only as a struct does for arrays, or as a row of allocations.
    const auto has_room = [&](const Side& side, const Counts& own) {
      return side.partner == nullptr ||
             (link.has_same_count && (own.scalars_each > 1 || side.count > 1));
    };
    const Integer count = std::min(mine.scalars_left, theirs.scalars_left);
    if (count <= 0 || !has_room(gpu, mine) || !has_room(cpu, theirs)) return;
    gpu.left -= mine.bytes_of(count);
    cpu.left -= theirs.bytes_of(count);
    if (gpu.partner == nullptr) gpu.partner = &cpu;
    if (cpu.partner == nullptr) cpu.partner = &gpu;
    const Integer wider = mine.data_of(count) - theirs.data_of(count);
    const Integer padding = mine.bytes_of(count) - theirs.bytes_of(count) - wider;
    if (mine.scalars_each != theirs.scalars_each) {
      // Only the sum over the fields says anything.
      add(Reason::WiderElements, wider, gpu, fields_of(gpu, mine));
      return add(Reason::StructPadding, padding, gpu, padding_of(gpu, mine));
    }
    const auto both = [&](Integer own, Integer others, std::string_view what) {
      return fmt::format(
          "holds {} where {} holds {}: {} bytes {} in each of {} elements", type_of(gpu, mine),
          cpu.name, type_of(cpu, theirs), own > others ? own - others : others - own,
          (own > others ? "more" : "less") + std::string(what), count / mine.scalars_each);
    };
    add(Reason::WiderElements, wider, gpu, both(mine.data_bytes, theirs.data_bytes, ""));
    add(Reason::StructPadding, padding, gpu,
        both(mine.bytes - mine.data_bytes, theirs.bytes - theirs.data_bytes, " of padding"));
    const auto& wide = gpu.site().element;
    const auto is_known = [&](const auto& each) { return each.first->name == wide->name; };
    if (wider > 0 && link.has_same_count && std::ranges::none_of(comparison_.widenings, is_known))
      comparison_.widenings.emplace_back(wide, cpu.site().element);
  }

  static std::string padding_of(const Side& side, const Counts& counts) {
    return fmt::format("holds {}, of which {} are padding", type_of(side, counts),
                       counts.bytes - counts.data_bytes);
  }

  static std::string fields_of(const Side& side, const Counts& counts) {
    return fmt::format("holds {}, whose fields differ from the CPU's", type_of(side, counts));
  }

  static std::string excess_of(const Side& side) {
    const Counts mine(side, *side.partner);
    if (side.left % mine.bytes != 0 || mine.bytes == 1)
      return fmt::format("has {} bytes beyond what matches {}", side.left, side.partner->name);
    return fmt::format("has {} elements of {} bytes beyond what matches {}", side.left / mine.bytes,
                       mine.bytes, side.partner->name);
  }

  void explain_rest(Side& side) {
    if (side.holding->is_reserve)
      return add(Reason::Runtime, side.left, side, "is set aside by the driver");
    if (is_in(idleness_.unused, side))
      return add(Reason::HeldLonger, side.left, side, "is never used");
    if (is_in(idleness_.idle, side)) {
      const Integer idle = std::min(side.left, idle_bytes_);
      add(Reason::HeldLonger, idle, side, "is held at the peak and not needed then");
      idle_bytes_ -= idle;
      side.left -= idle;
    }
    if (side.left <= 0) return;
    if (side.partner != nullptr) return explain_excess(side);
    if (const auto found = absent_.find(&side); found != absent_.end())
      return explain_absentee(side, found->second);
    if (side.is_workspace()) {
      const bool is_own = side.holding->buffer.space != Space::Library && !side.site().name.empty();
      return add(Reason::Staging, side.left, side,
                 is_own ? "has no element type, and no kernel of the program's is given it"
                        : "is taken by a library");
    }
    if (!explain_twin(side) && !explain_latecomer(side)) explain_stranger(side);
  }

  void explain_absentee(const Side& side, const Namesake& namesake) {
    add(namesake.is_sized ? Reason::OtherTime : Reason::Unexplained, side.left, side,
        fmt::format("has the name of {}, {}", namesake.cpu->name,
                    namesake.is_sized ? "which the CPU path holds at another time"
                                      : "whose size on the CPU path is not known"));
  }

  [[nodiscard]] Reason reason_for_copies(const Side& side, Integer copies) const {
    const bool is_for_streams = idleness_.has_streams && side.count > 1;
    return copies <= 2 && !is_for_streams ? Reason::SecondCopy : Reason::Replication;
  }

  /// Null unless `side` exchanges data with that buffer.
  [[nodiscard]] static const Exchange::Kind* exchange_with(const Side& side, const Side& other) {
    const auto& all = side.holding->exchanges;
    const auto found = all.find(key_of(other.site(), other.holding->space));
    return found != all.end() ? &found->second : nullptr;
  }

  /// For a buffer that is larger than its counterpart.
  void explain_excess(Side& side) {
    const Side& cpu = *side.partner;
    const Counts mine(side, cpu);
    const Counts theirs(cpu, side);
    if (mine.scalars_each > theirs.scalars_each && are_near(mine.elements, theirs.elements)) {
      const Integer padding = side.left * (mine.bytes - mine.data_bytes) / mine.bytes;
      add(Reason::StructPadding, padding, side, padding_of(side, mine));
      return add(Reason::WiderElements, side.left - padding, side, fields_of(side, mine));
    }
    const Integer each = side.content / side.count;
    const auto is_joined = [&](const Link& link) {
      return link.gpu == &side && link.cpu == &cpu && link.is_joined();
    };
    if (side.count > 1 && mine.elements_each == theirs.elements && side.left % each == 0 &&
        (std::ranges::any_of(links_, is_joined) || exchange_with(side, side) != nullptr)) {
      return add(reason_for_copies(side, side.count), side.left, side,
                 fmt::format("has {} further allocations of {} bytes, each with as many elements "
                             "as {}",
                             side.left / each, each, cpu.name));
    }
    add(are_near(side.content, side.content - side.left) ? Reason::PitchAndRounding
                                                         : Reason::Unexplained,
        side.left, side, excess_of(side));
  }

  /// For a buffer that exchanges its data with one of its size, which stands for one of the CPU's.
  bool explain_twin(Side& side) {
    std::vector<const Side*> group{&side};
    for (std::size_t i = 0; i < group.size(); ++i) {
      for (const Side& other : at_most(most_paired, gpu_)) {
        if (other.content == side.content && other.content == other.holding->bytes() &&
            exchange_with(*group[i], other) != nullptr && std::ranges::count(group, &other) == 0)
          group.push_back(&other);
      }
    }
    if (std::ranges::none_of(group, [](const Side* each) { return each->partner != nullptr; }))
      return false;
    const bool is_swapped = *exchange_with(side, *group[1]) == Exchange::Kind::Swap;
    if (is_swapped && group.size() > most_in_rotation) return false;
    add(Reason::SecondCopy, side.left, side,
        fmt::format(
            "is as large as {}, and {}", group[1]->name,
            is_swapped ? "takes its place from launch to launch" : "one is copied to the other"));
    return true;
  }

  /// For a buffer that is like one of the CPU's which another already stands for.
  bool explain_latecomer(Side& side) {
    for (const Link& link : links_) {
      const Side* first = link.cpu->partner;
      if (link.gpu != &side || !link.has_same_count || first == nullptr ||
          first->holding == side.holding)
        continue;
      // Among many buffers of one length, that length says nothing.
      const bool is_telling =
          link.is_joined() || std::ranges::count(links_, &side, &Link::gpu) == 1;
      if (is_telling && side.is_copied() && !first->is_copied() &&
          Counts(*first, *link.cpu).bytes != Counts(side, *link.cpu).bytes) {
        add(Reason::Staging, side.left, side,
            fmt::format("is copied from or to the host, and {}, which has another type, is not",
                        first->name));
        return true;
      }
      if (!link.flows || !first->is_copied_with(*link.cpu)) continue;
      add(reason_for_copies(side, side.count + 1), side.left, side,
          fmt::format("is copied from or to {}, as {} is", link.cpu->name, first->name));
      return true;
    }
    return false;
  }

  /// For a buffer that is like none of the CPU's.
  void explain_stranger(Side& side) {
    const Counts counts(side, side);
    const Integer padding = side.left * (counts.bytes - counts.data_bytes) / counts.bytes;
    add(Reason::StructPadding, padding, side, padding_of(side, counts));
    const bool may_have_one =
        !comparison_.cpu.peak.max || std::ranges::any_of(cpu_, [&](const Side& cpu) {
          return cpu.left * farthest_counterpart >= side.left &&
                 (is_path() || (side.is_copied_with(cpu) && side.content == side.holding->bytes()));
        });
    add(may_have_one ? Reason::Unexplained : Reason::GpuOnly, side.left - padding, side,
        may_have_one ? "is not matched with any buffer on the host"
        : is_path()  ? "has no counterpart on the CPU path"
                     : "has no counterpart among the host's buffers");
  }

  std::vector<Side> gpu_;
  std::vector<Side> cpu_;
  std::vector<Side> at_other_times_;
  std::vector<Side> left_out_;
  std::vector<Link> links_;
  std::map<const Side*, Namesake> absent_;
  const Idleness& idleness_;
  Integer idle_bytes_;
  Comparison& comparison_;
  std::vector<Contribution> found_;
};

}  // namespace

std::vector<Contribution> attribute(const std::vector<Holding>& gpu, const Idleness& idleness,
                                    Comparison& comparison) {
  return Attribution(gpu, idleness, comparison).run();
}

}  // namespace vramfit::advice
