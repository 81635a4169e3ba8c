#include "tests/probes/prober_fixture.h"

#include "tests/support/must.h"

namespace gslb::test {

std::unique_ptr<MockRegion> start_mock(const std::string& ip, const std::optional<MockTls>& tls) {
  return must(MockRegion::start({must(IpAddress::parse(ip)), 0}, tls));
}

probes::Check check_of(const SocketAddress& destination) {
  return {.probe = {.request = {.host = "app.example.com"}, .timing = {.timeout = kPatience}},
          .destination = {destination.ip.to_string(), destination.port}};
}

void ProberTest::restart_prober(size_t concurrency) {
  const auto on_results = [this](const std::vector<probes::ProbeResult>& results) {
    const std::lock_guard lock(mutex_);
    ++batches_;
    for (const probes::ProbeResult& result : results) results_.emplace(result.id, result);
  };
  const auto on_load = [this](const std::string& region, const Result<probes::LoadReport>& report) {
    const std::lock_guard lock(mutex_);
    loads_[region].push_back(report ? fmt::format("{:g}", report->utilization)
                                    : report.error().message);
  };
  prober_ =
      std::make_unique<probes::Prober>(probes::Prober::Callbacks{on_results, on_load}, concurrency);
}

probes::CheckId ProberTest::submit(const probes::Check& check, uint32_t group) {
  prober_->submit({{++last_id_, std::make_shared<probes::Check>(check), group}});
  return last_id_;
}

size_t ProberTest::batch_count() const {
  const std::lock_guard lock(mutex_);
  return batches_;
}

size_t ProberTest::result_count(probes::CheckId id) const {
  const std::lock_guard lock(mutex_);
  return results_.count(id);
}

probes::ProbeResult ProberTest::await_result(probes::CheckId id) const {
  if (!wait_until([&] { return result_count(id) > 0; })) return {.cause = "no result"};
  const std::lock_guard lock(mutex_);
  return results_.find(id)->second;
}

std::string ProberTest::probe(const probes::Check& check) {
  const probes::ProbeResult result = await_result(submit(check));
  if (result.verdict == probes::Verdict::kPassed) return "passed" + result.cause;
  return (result.verdict == probes::Verdict::kFailed ? "failed: " : "inconclusive: ") +
         result.cause;
}

size_t ProberTest::load_count(const std::string& region) const {
  const std::lock_guard lock(mutex_);
  return loads_.contains(region) ? loads_.at(region).size() : 0;
}

std::string ProberTest::next_load(const std::string& region) {
  const size_t index = loads_taken_[region]++;
  if (!wait_until([&] { return load_count(region) > index; })) return "no report";
  const std::lock_guard lock(mutex_);
  return loads_[region][index];
}

}  // namespace gslb::test
