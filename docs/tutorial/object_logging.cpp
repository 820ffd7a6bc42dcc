// Object logging, a write barrier. The first store to an old object after a pause logs all of its
// slots. Compared with field logging, the program takes the slow path less often, and the next
// pause visits slots that have not changed.

#include <tessera/barriers/field_log/field_logging.hpp>
#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/options/barrier_kind.hpp>

namespace object_logging {

using namespace tessera;

class ObjectLogging final : public CoarseBarrier {
 public:
  explicit ObjectLogging(const BarrierSetup& setup) : CoarseBarrier{setup} {}

  void before_store(ThreadLog& log, Ref& slot, Ref /*value*/) override {
    const Address object = object_of(slot);
    if (object == 0 || !is_logged_whole(load_header(object).layout()))
      return FieldLogging::log_slot(log, slot);
    for_each_slot(object, load_header(object), [&](Address each) {
      if (LogBits::is_unlogged(slot_at(each))) FieldLogging::log_slot(log, slot_at(each));
    });
  }

 private:
  // An array may be of any length, and a barrier cannot poll. Logging the weak slot of a Reference
  // would hand its target to marking, and keep it alive.
  static bool is_logged_whole(const Layout& layout) {
    return !layout.is_array() && layout.role < Role::soft;
  }
};

const Extension<BarrierKind> kBarrier{
    {"object", "logs all of an old object at its first store", create_barrier<ObjectLogging>}};

}  // namespace object_logging
