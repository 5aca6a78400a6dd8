#include "apps/srg/passes.hpp"

#include <atomic>

#include "harness/run/trial.hpp"

namespace numagauge::srg {
namespace {

class GrowthPasses : public Passes {
 public:
  GrowthPasses(const Stage& stage, Problem& problem, const Blocks& blocks, const Method& method)
      : Passes(stage),
        problem_(problem),
        growth_(stage.team, stage.data, blocks, problem.test, method, problem.start.seed) {}

  void pass() override {
    const Item seed_block = growth_.begin_pass();
    stage().scheduler.grow(
        seed_block, [this](Worker& worker, Units block) { growth_.run(worker, block.begin); });
  }

  void verify(Trial& trial) override {
    std::atomic<std::uint64_t> voxels{0};
    for_own_units([&](std::size_t unit, int /*cluster*/) {
      voxels += growth_.check(unit, problem_.reference.value());
    });
    trial.report(metric::kVoxels, static_cast<double>(voxels));
    problem_.output.write_once([this](const std::string& path) { write_output(path); });
  }

 private:
  void write_output(const std::string& path) const {
    const Volume& volume = problem_.scan->volume();
    write_mask(path, volume, [&](std::size_t y, std::size_t z, std::uint8_t* row) {
      growth_.read_row(y, z, volume.shape.size[kX], row);
    });
  }

  Problem& problem_;
  Growth growth_;
};

}  // namespace

void Problem::prepare() {
  scan->prepare();
  if (!reference) reference = flood_fill(*scan, start, test.criterion);
}

std::unique_ptr<Passes> start_passes(const Stage& stage, Problem& problem, const Blocks& blocks,
                                     const Method& method) {
  return std::make_unique<GrowthPasses>(stage, problem, blocks, method);
}

}  // namespace numagauge::srg
