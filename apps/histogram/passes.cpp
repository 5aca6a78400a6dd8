#include "apps/histogram/passes.hpp"

#include "base/stop.hpp"
#include "placement/channels/channels.hpp"

namespace numagauge::histogram {
namespace {

constexpr std::size_t kPicture = 0;

void add_counts(Counts& sum, const Counts& more) {
  for (std::size_t channel = 0; channel < kMostChannels; ++channel) {
    for (std::size_t bin = 0; bin < kBins; ++bin) sum[channel][bin] += more[channel][bin];
  }
}

class HistogramPasses : public Passes {
 public:
  HistogramPasses(const Stage& stage, const Problem& problem)
      : Passes(stage),
        problem_(problem),
        memory_(make_scratchpads(stage.team.mapping(), stage.team.seats(), sizeof(ThreadState))) {
    for (const Buffer& buffer : memory_)
      new (buffer.data()) ThreadState{.tally = Tally(problem.picture->shape())};
  }

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units rows) { count(worker, rows); });
    const std::vector<Part>& parts = stage().data.partition().parts;
    stage().team.run([&](std::size_t thread) {
      for (const Part& part : parts) {
        if (part.threads.begin == thread) merge_cluster(part.threads);
      }
    });
    histogram_ = {};
    for (const Part& part : parts) add_counts(histogram_, state(part.threads.begin).of_cluster);
  }

  void verify(Trial& /*trial*/) override {
    if (histogram_ != problem_.reference)
      throw WrongOutput("the histogram differs from the serial count");
  }

 private:
  // It lies on its thread's bank, and needs no destructor.
  struct ThreadState {
    Tally tally;
    Counts of_thread = {};
    Counts of_cluster = {};  // only a cluster's first thread uses it
  };

  ThreadState& state(std::size_t thread) const {
    return *reinterpret_cast<ThreadState*>(memory_[thread].data());
  }

  void count(const Worker& worker, Units rows) const {
    ThreadState& own = state(worker.thread);
    for (std::size_t y = rows.begin; y < rows.end; ++y)
      own.tally.count_row(stage().data.unit(kPicture, y, worker.cluster));
    own.tally.move_into(own.of_thread);
  }

  void merge_cluster(Units threads) const {
    Counts& sum = state(threads.begin).of_cluster;
    sum = {};
    for (std::size_t thread = threads.begin; thread < threads.end; ++thread) {
      add_counts(sum, state(thread).of_thread);
      state(thread).of_thread = {};
    }
  }

  const Problem& problem_;
  std::vector<Buffer> memory_;
  Counts histogram_{};
};

template <typename Sample>
Counts count_serially(const Picture& picture) {
  constexpr int kBitsBelowUpperByte = 8 * (sizeof(Sample) - 1);
  const ImageShape shape = picture.shape();
  Counts counts{};
  std::vector<Sample> row(shape.row_samples());
  for (std::size_t y = 0; y < shape.height; ++y) {
    check_stop();
    picture.copy_row(y, reinterpret_cast<std::byte*>(row.data()));
    for (std::size_t pixel = 0; pixel < row.size(); pixel += shape.channels) {
      for (std::size_t channel = 0; channel < shape.channels; ++channel)
        ++counts[channel][row[pixel + channel] >> kBitsBelowUpperByte];
    }
  }
  return counts;
}

}  // namespace

void Problem::prepare() {
  if (reference) return;
  reference = picture->shape().sample_bytes == 1 ? count_serially<std::uint8_t>(*picture)
                                                 : count_serially<std::uint16_t>(*picture);
}

std::unique_ptr<Passes> start_passes(const Stage& stage, const Problem& problem) {
  return std::make_unique<HistogramPasses>(stage, problem);
}

}  // namespace numagauge::histogram
