#include <tessera/runtime/collectors/regional/pacing.hpp>

namespace tessera::internals::regional {
namespace {

// Pauses aim at this share of the goal. The rest is for wrong predictions and late workers.
constexpr double kAim = 0.72;

// The young generation's share of a mixed pause.
constexpr double kYoungShare = 0.35;

// Seconds for a byte. A pause that copies more slowly than this has been kept from its work.
constexpr double kSlowestCopying = 8e-9;

// The share of the room that is Eden during a hurried cycle.
constexpr double kHurriedEden = 0.6;

// In times the aim. An undo takes as long again, and the two together must not pass two goals. A
// pause that was forecast to copy next to nothing can tell sooner that all has changed.
constexpr double kDeadline = 1.1;
constexpr double kEarlyDeadline = 0.75;
constexpr double kNextToNothing = 0.1;

// For stacks that each pause reads whole: a pause in times their cost, if they break the goal by
// themselves, and the room for Eden in bytes for each of their slots.
constexpr double kPausePerStacks = 3;
constexpr double kRoomPerStackSlot = 48;

}  // namespace

Pacing::Pacing(const HeapOptions& options, const RegionTable& regions, const HeapSizer& sizing,
               WriteBarrier& barrier, const TestControls& controls,
               RegionalGenerations& generations, policy::MarkingForecast& marking)
    : PacingBase{options, regions, sizing, marking},
      barrier_{barrier},
      controls_{controls},
      generations_{generations} {
  plan_eden(false);
}

std::size_t Pacing::room() const { return free_regions() * options_.region_size; }

double Pacing::expected_room() const {
  const double eden = real(generations_.eden().region_bytes());
  // Assists then aim to end the cycle with this Eden, and not with the room.
  if (is_hurried_) return real(room()) - eden * ((1 - policy::kSpareRoom) / kHurriedEden - 1);
  return real(room()) + (young_size_.promotes_in_place ? 0 : eden - young_.expected_copies(eden));
}

// While one thread waits for a page, the others go on allocating, so the pages must come some way
// ahead. A heap that has not filled one region yet may never collect.
std::size_t Pacing::regions_needed_soon() const {
  constexpr double kLongestLead = 16_MiB;
  if (regions_.used() <= 1) return 0;
  const double region_size = real(options_.region_size);
  const double eden = real(std::min(generations_.eden().region_bytes(), eden_limits().bytes));
  const double copies = young_size_.promotes_in_place ? 0 : young_.copy_reserve(eden);
  const double lead = std::min(real(regions_.used()) * region_size / 2, kLongestLead);
  return regions_for(copies + batch_copies_ + lead);
}

Pacing::Measurement Pacing::measure_young() const {
  return {.eden_bytes = generations_.eden().used_bytes(),
          .early_bytes = generations_.early_regions() * options_.region_size};
}

Pacing::NextPause Pacing::size_pause(bool is_mixed_phase, bool must_trace) {
  // A hurried cycle has had its effect on the forecasts, or else has come too late.
  if (is_hurried_ && is_mixed_phase) {
    young_size_.promotes_in_place = false;
    choose_tenuring_age();
  }
  const double eden = real(generations_.eden().used_bytes());
  const bool in_place = (young_size_.promotes_in_place && (!must_trace || is_hurried_)) ||
                        !options_.generations || controls_.forces_promotion_in_place();
  NextPause next{
      in_place,
      0,
      {generations_.old(), tenuring_age_, static_cast<std::size_t>(young_size_.survivor_bytes),
       generations_.old_leaves(), reserve()}};
  const double unseen_slots =
      barrier_.counts_every_store() ? 0 : young_.slots_per_byte().mean() * eden;
  const double slots = std::max(real(barrier_.pending_slots()), unseen_slots);
  double seconds = young_.pause_seconds(costs_, eden, slots, in_place);
  double free = real(regions_.count(RegionKind::free) * options_.region_size);
  if (!in_place) free -= young_.expected_copies(eden);

  if (const std::size_t unscanned = generations_.unscanned_regions(); unscanned != 0) {
    const double each = seconds_to_scan_region();
    next.regions_to_scan =
        static_cast<std::size_t>(std::clamp((budget() - seconds) / each, 1.0, real(unscanned)));
    seconds += real(next.regions_to_scan) * each;
    is_mixed_phase = false;
  }
  double old_live = 0;
  std::size_t& batches = next.batches;
  for (; is_mixed_phase && batches < generations_.waiting_batches().size(); ++batches) {
    const double live = real(generations_.waiting_batches()[batches].live_bytes);
    const double roots = real(generations_.roots_into_waiting_batch(batches));
    const double cost = costs_.old_seconds(
        live, real(generations_.slots_into_waiting_batch(batches).length()) + roots);
    // Once Eden has been sized to leave time for it, one batch goes in any case, so the cycle ends.
    const bool is_optional = batches > 0 || !eden_shares_pause_;
    if (is_optional && (seconds + cost > budget() || live * 1.1 > free)) break;
    seconds += cost;
    free -= live * 1.1;
    old_live += live;
    next.recalled += roots;
  }
  if (!in_place) next.deadline = deadline(old_live, slots, must_trace);
  // A twentieth of Eden may survive unforeseen, and must not be left to one worker.
  const double surprise = eden / 20 * costs_.per_young_byte.mean();
  next.work = from_seconds(std::max(seconds, surprise) * parallelism_);
  return next;
}

/// None if the young generation could not become old where it stands, or if all of it can be copied
/// in time. An undo frees nothing, so its dead copies must leave room to go on in until a cycle
/// does.
std::optional<EvacuationDeadline::Terms> Pacing::deadline(double old_live, double slots,
                                                          bool must_trace) const {
  if (!options_.promotion_in_place) return {};
  if (controls_.has_overrun_coming()) return EvacuationDeadline::Terms{};
  const double eden = real(generations_.eden().used_bytes());
  const double goal = in_seconds(options_.pause_goal);
  const double expected = young_.expected_copies(eden) + young_.ages().expected_survivors();
  const double least = std::max(1.5 * (expected + old_live), goal / kSlowestCopying);
  const double whole = eden + real(generations_.survivor_space().used_bytes()) + old_live;
  const double most = std::min(whole * 2 / 3, real(room() + sizing_.bytes_to_limit()) - eden / 3);
  if (must_trace || !young_size_.may_be_undone || least >= most) return {};
  // The slots have a bound of their own, and an undo would only visit them again. Their measured
  // cost is far too high after pauses that had next to none.
  const bool is_quiet =
      (expected + old_live) * costs_.per_young_byte.mean() < budget() * kNextToNothing;
  const double seconds = budget() * (is_quiet ? kEarlyDeadline : kDeadline) + stack_seconds() +
                         slots * std::min(costs_.per_slot.mean(), policy::kScatteredSlot);
  return EvacuationDeadline::Terms{Clock::now() + from_seconds(seconds),
                                   static_cast<std::size_t>(least), static_cast<std::size_t>(most)};
}

void Pacing::plan_eden(bool is_mixed_phase) {
  eden_shares_pause_ = is_mixed_phase;
  restore_reserve();
  adopt(size_young(is_mixed_phase));
  is_eden_cramped_ =
      !young_size_.promotes_in_place && young_size_.eden_bytes >= young_.largest_eden(real(room()));
  set_limits(young_size_.promotes_in_place ? 0 : young_.copy_reserve(young_size_.eden_bytes),
             generations_.old().region_bytes(), room());
  // Each thread hands in a buffer at a pause, however little it holds.
  const std::size_t slack = 2 * LogBuffer::kCapacity;
  barrier_.slot_limit = barrier_.slots().length() + slack +
                        static_cast<std::size_t>(
                            std::min(young_size_.logged_slots, real(sizing_.most_logged_slots())));
  barrier_.allow_charges(static_cast<std::size_t>(std::min(young_size_.logged_slots, 1e18)));
  const double waiting = real(generations_.waiting_live_bytes());
  batch_copies_ = std::min(waiting, budget() / costs_.per_old_byte.mean());
  last_pause_end_ = Clock::now();
  last_free_ = regions_.count(RegionKind::free);
}

policy::YoungSize Pacing::size_young(bool is_mixed_phase) {
  policy::YoungSituation situation = young_situation(real(room()));
  situation.seconds =
      std::max(budget() - stack_seconds(), budget() / 2) * (is_mixed_phase ? kYoungShare : 1);
  situation.most_seconds = budget() / kAim * (is_mixed_phase ? 0.8 : 1);
  situation.shares_pause = is_mixed_phase;
  situation.may_promote_in_place = options_.promotion_in_place && options_.generations;
  situation.minor_cycles_pay = wants_probation();
  policy::YoungSize size = policies_.young_sizing->choose(situation);
  size.promotes_in_place =
      !options_.generations || (size.promotes_in_place && options_.promotion_in_place);
  if (is_hurried_) {
    size.promotes_in_place = true;
    size.eden_bytes = real(generations_.eden().region_bytes()) + real(room()) * kHurriedEden;
  }
  return size;
}

std::size_t Pacing::room_for_stacks() const {
  return static_cast<std::size_t>(std::ranges::min(stack_work_) * WriteBarrier::kStackSlotsPerSlot *
                                  kRoomPerStackSlot);
}

// The measured cost is far lower while there is nothing to look for.
double Pacing::seconds_to_scan_region() const {
  return real(options_.region_size) *
         std::max(costs_.per_byte_in_place.cautious(), policy::kScanningByte);
}

bool Pacing::has_time_to_scan(const PauseRecord& record, std::size_t regions) const {
  const double seconds = real(regions) * seconds_to_scan_region();
  return seconds < budget() / 10 ||
         in_seconds(Clock::now() - record.start) + seconds < 1.5 * budget();
}

double Pacing::stack_seconds() const {
  return std::ranges::min(stack_work_) * std::min(costs_.per_slot.mean(), policy::kScatteredSlot);
}

// Stacks that every pause reads whole may break the goal by themselves. A pause then copies for
// longer too, so that their total cost grows with the allocation and not with its square.
double Pacing::budget() const {
  const double aim = in_seconds(options_.pause_goal) * kAim;
  return stack_seconds() > aim ? kPausePerStacks * stack_seconds() : aim;
}

}  // namespace tessera::internals::regional
