#pragma once

// All that `using namespace tessera` brings into a program. The rest stays in `tessera::internals`,
// so that a program may have a Shape, a Region or a World of its own. heap.hpp includes this last.

namespace tessera {

// Heaps and threads.
using internals::add_external_memory;
using internals::apply_environment;
using internals::apply_flags;
using internals::Collection;
using internals::ConfigurationError;
using internals::Heap;
using internals::HeapOptions;
using internals::kNoPauseGoal;
using internals::MemoryUse;
using internals::Mutator;
using internals::OutOfMemory;
using internals::RegionCounts;
using internals::RegionKind;
using internals::remove_external_memory;
using internals::WorkerLimit;

// Types and handles.
using internals::Array;
using internals::Callback;
using internals::Field;
using internals::Fields;
using internals::Global;
using internals::HostRoots;
using internals::intern;
using internals::Local;
using internals::new_string;
using internals::Object;
using internals::Pin;
using internals::Ptr;
using internals::Ref;
using internals::ReferenceArray;
using internals::RootKind;
using internals::RootVisitor;
using internals::String;
using internals::to_string;

// References, finalizers and monitors.
using internals::enter_monitor;
using internals::Ephemeron;
using internals::exit_monitor;
using internals::FinalizerCounts;
using internals::identity_hash;
using internals::notify_all;
using internals::notify_one;
using internals::Phantom;
using internals::Reference;
using internals::ReferenceQueue;
using internals::register_cleanup;
using internals::Soft;
using internals::Synchronized;
using internals::wait_for_finalizers;
using internals::wait_for_reference;
using internals::wait_on_monitor;
using internals::Weak;
using internals::WeakHandle;

// Classes.
using internals::bootstrap_loader;
using internals::Class;
using internals::class_of;
using internals::ClassCounts;
using internals::ClassDefinition;
using internals::define_class;
using internals::find_class;
using internals::Instance;
using internals::Loader;
using internals::new_instance;
using internals::new_instance_array;
using internals::new_loader;
using internals::number_field;
using internals::NumberField;
using internals::reference_field;
using internals::ReferenceField;
using internals::resolve_constant;
using internals::static_number;
using internals::static_reference;

// Inspection.
using internals::dump_heap;
using internals::HistogramRow;
using internals::live_histogram;
using internals::PathStep;
using internals::RootPath;
using internals::Strength;
using internals::why_alive;

// Measuring, and steering in tests.
using internals::Cause;
using internals::Census;
using internals::ClassRecord;
using internals::Clock;
using internals::CyclePoint;
using internals::CycleRecord;
using internals::Duration;
using internals::EvacuationPoint;
using internals::EvacuationRecord;
using internals::FinalizerEvent;
using internals::FinalizerRecord;
using internals::Listener;
using internals::MarkRecord;
using internals::OutOfMemoryRecord;
using internals::PauseKind;
using internals::PauseRecord;
using internals::PhaseRecord;
using internals::record_request;
using internals::Recorder;
using internals::Request;
using internals::RequestBatch;
using internals::StallKind;
using internals::StallRecord;
using internals::StragglerRecord;
using internals::TestControls;
using internals::WorkerRecord;

}  // namespace tessera
