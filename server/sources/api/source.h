#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "server/sources/api/object_reader.h"
#include "server/sources/api/standing.h"
#include "server/sources/config/configuration.h"

namespace gslb::api {

// Takes a catalog from one set of objects to the next. It is pure, and for one turn only: throw it
// away, and nothing has happened.
class Source {
 public:
  // `settings` must outlive it. `now` is by the wall clock.
  Source(const config::Settings& settings, std::shared_ptr<const query::Catalog> catalog,
         Standing standing, Time now);

  // Takes in what has been committed, and the steps of ramps that are due. What does not fit these
  // files is held back, with a warning, and keeps nothing else out.
  void follow(const store::ObjectSet& committed, Diagnostics& diagnostics);

  // After the first follow(): serves again the versions that an earlier process served in place of
  // those that it held back.
  void recall(const HeldObjects& earlier);

  // For a catalog that a reload has just made: puts back what it lacks, and reads again what may
  // now mean something else. Each object that was served and no longer can be is an error.
  void refit(const config::Configuration& previous, const config::Configuration& loaded,
             Diagnostics& diagnostics);

  // Makes the write wholly or not at all. Whoever commits its revision gives that an id and a node.
  Outcome decide(const Write& write, const store::StoredObjects& stored);

  [[nodiscard]] const std::shared_ptr<const query::Catalog>& catalog() const { return catalog_; }
  [[nodiscard]] const Standing& standing() const { return standing_; }

 private:
  // The edit that leads to what is committed.
  [[nodiscard]] Edit edit_to(const store::ObjectKey& key) const;
  [[nodiscard]] bool has_ours(const store::ObjectKey& key) const;
  [[nodiscard]] Status check_owner(const store::ObjectKey& key) const;
  bool apply(std::span<const ReadEdit> edits, model::ChangeSet changes, Diagnostics& diagnostics);

  Status count_new_probes(const model::Model& next);

  void hold_back(const store::ObjectKey& key, std::shared_ptr<const store::Object> served);
  // Each of these edits is of an object that is held back, and stays so unless it fits.
  void admit(std::span<const Edit> edits);
  bool admit_together(std::span<const ReadEdit> edits);
  void admit_held_back();

  [[nodiscard]] std::optional<Outcome> replay(const Write& write,
                                              const store::StoredObjects& stored) const;
  std::optional<Refusal> guard_held_back(const Write& write, std::span<const Edit> edits,
                                         Diagnostics& diagnostics) const;
  std::optional<Refusal> make(const Write& write, std::span<const Edit> edits,
                              Diagnostics& diagnostics);
  [[nodiscard]] store::Revision revision_of(const Write& write, std::span<const Edit> edits) const;

  std::shared_ptr<const query::Catalog> catalog_;
  Standing standing_;
  Time now_;
  bool is_in_fleet_;
  ObjectReader reader_;
  std::map<std::string, store::Revision> retried_;  // Of this turn.
};

}  // namespace gslb::api
