#include "tools/importer/output.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/some_of.h"
#include "tools/importer/printout.h"

namespace gslb::importer {
namespace {

namespace fs = std::filesystem;

// Each shows up to Diagnostics::kMaxKept errors.
constexpr int kMaxChecks = 50;

Status create_file(const fs::path& path, std::string_view text) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) return system_failure("cannot create " + path.string());
  const Status written = write_all(file, text);
  if (written) return {};
  std::remove(path.c_str());
  return failure("{}: {}", path.string(), written.error().message);
}

// All or nothing.
Status create_files(const fs::path& folder, const std::vector<PrintedFile>& files) {
  std::error_code error;
  fs::create_directories(folder / kZoneFolder, error);
  if (error) return failure("cannot create {}: {}", folder.string(), error.message());
  for (size_t next = 0; next < files.size(); ++next) {
    Status created = create_file(folder / files[next].path, files[next].text.str());
    if (created) continue;
    for (size_t made = 0; made < next; ++made) fs::remove(folder / files[made].path, error);
    fs::remove(folder / kZoneFolder, error);
    return created;
  }
  return {};
}

// What `check` says of the files, placed in the input wherever a line came from there.
Result<std::vector<Diagnostic>> try_out(const std::vector<PrintedFile>& files, const Check& check) {
  std::error_code ignored;
  std::string folder = fs::temp_directory_path(ignored) / "gslbctl-import-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return system_failure("cannot create " + folder);
  const Status created = create_files(folder, files);
  Diagnostics diagnostics;
  if (created) check(fs::path(folder) / kConfigFile, diagnostics);
  fs::remove_all(folder, ignored);
  if (!created) return created.error();

  folder += '/';
  std::vector<Diagnostic> found = diagnostics.entries();
  for (Diagnostic& each : found) {
    for (size_t at = 0; (at = each.message.find(folder)) != std::string::npos;) {
      each.message.erase(at, folder.size());
    }
    const auto file = std::ranges::find_if(
        files, [&](const PrintedFile& one) { return each.where.file == folder + one.path; });
    if (file == files.end()) continue;
    each.where = each.where.line > 0 ? file->text.source_of(each.where.line) : file->source;
  }
  return found;
}

void note_inherited_health(const Description& description, Findings& findings) {
  std::set<std::string_view> probed;
  for (const Service& service : description.services) {
    if (service.tree->is_probed()) probed.insert(service.name);
  }
  for (const Service& service : description.services) {
    for_each_leaf(*service.tree, [&](const Node& leaf) {
      if (!probed.contains(leaf.cname)) return;
      findings.note(leaf.where, "gslbd steers {} too, so this CNAME is down while that name is",
                    leaf.cname);
    });
  }
}

}  // namespace

Status check_vacant(const std::string& folder) {
  for (const std::string_view name : {kConfigFile, kZoneFolder}) {
    const fs::path path = fs::path(folder) / name;
    std::error_code found_out_on_writing;
    if (!fs::exists(fs::symlink_status(path, found_out_on_writing))) continue;
    return failure("{} exists, and is never overwritten; give --output another folder",
                   path.string());
  }
  return {};
}

Status write_output(Description& description, const std::string& folder, const Check& check,
                    Findings& findings) {
  // Leaving one thing out may cause the next error, so the first are the likeliest cause.
  std::vector<std::string> errors;
  const auto give_up = [&] {
    return failure("gslbd would refuse the result: {}",
                   errors.size() == 1 ? errors.front()
                                      : fmt::format("{}; it first refused {}", errors.back(),
                                                    some_of({errors.begin(), errors.end() - 1})));
  };
  for (int round = 0; round < kMaxChecks && !description.zones.empty(); ++round) {
    const std::vector<PrintedFile> files = print(description, findings);
    const auto found = try_out(files, check);
    if (!found) return found.error();

    std::vector<SourceLocation> refused;
    for (const Diagnostic& each : *found) {
      if (each.severity != Severity::kError) continue;
      errors.push_back(each.to_string());
      if (each.where.file.empty()) return give_up();
      findings.loss(each.where, "left out, with any name that needs it, since gslbd refuses it: {}",
                    each.message);
      refused.push_back(each.where);
    }
    if (refused.empty()) {
      for (const Diagnostic& each : *found) {
        findings.note(each.where, "gslbd warns: {}", each.message);
      }
      note_inherited_health(description, findings);
      return create_files(folder, files);
    }
    description.leave_out(refused);
  }
  return errors.empty() ? Error{"there is no zone to import"} : give_up();
}

}  // namespace gslb::importer
