#pragma once

#include <tessera/experiments/lab/sweep/sweep_folder.hpp>
#include <tessera/experiments/report/page/page.hpp>

namespace tessera::experiments {

Page sweep_page(const SweepFolder& folder);

}  // namespace tessera::experiments
