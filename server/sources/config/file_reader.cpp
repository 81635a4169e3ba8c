#include "server/sources/config/file_reader.h"

#include "server/sources/config/yaml_tree.h"

namespace gslb::config {
namespace {

std::optional<FileStamp> if_settled(const Result<FileStamp>& stamp, Time now) {
  return stamp && stamp->is_settled(now) ? std::optional(*stamp) : std::nullopt;
}

}  // namespace

void FileReader::read(const std::string& path, SourceFile::Kind kind, Diagnostics& diagnostics,
                      const YamlReader& reader) {
  const std::string key = file_key(path);
  SourceFile& file = seen.by_key[key] = {kind, path};
  if (const auto stand_in = stand_ins.find(key); stand_in != stand_ins.end()) {
    file.text = stand_in->second.text;
  } else {
    file.stamp = if_settled(stamp_file(path), wall_now());
    Result<std::string> text = read_file(path, kMaxYamlBytes);
    if (!text) return diagnostics.error({}, text.error().message);
    file.text = std::make_shared<const std::string>(*std::move(text));
  }
  file.digest = digest_text(*file.text);
  file.size = file.text->size();
  read_yaml(*file.text, path, diagnostics, [&](const YamlValue& root) {
    // By now it is parsed, so it can be let go before the reader builds anything.
    if (kind == SourceFile::Kind::kIncluded && !guards) file.text = nullptr;
    root.on_file_path([this](const std::string& named) { note_input(named); });
    reader(root);
  });
}

void FileReader::note_guards(const std::optional<GuardSettings>& written) {
  guards = written;
  if (guards) return;
  for (auto& [key, file] : seen.by_key) file.text = nullptr;
}

Result<RegularFile> open_zone_file(const std::string& path, size_t max_bytes,
                                   const FilesByKey& stand_ins, Time now, FilesByKey& read) {
  std::string key = file_key(path);
  const auto stand_in = stand_ins.find(key);
  SourceFile file{SourceFile::Kind::kZone, path};
  if (stand_in != stand_ins.end()) file.copy = stand_in->second.copy;

  Result<RegularFile> opened = open_regular_file(file.copy.empty() ? path : file.copy, max_bytes);
  if (!opened) {
    read.emplace(std::move(key), std::move(file));
    return opened;
  }
  // The stamp is of the very file that is read, even if its path is being pointed at another.
  if (file.copy.empty()) file.stamp = if_settled(stamp_file(opened->descriptor), now);
  Result<std::string> digest = digest_file(*opened);
  if (!digest) return digest.error();
  if (!file.copy.empty() && *digest != stand_in->second.digest) {
    return failure("its copy {} is damaged", file.copy);
  }
  file.digest = *std::move(digest);
  file.size = opened->size;
  read.emplace(std::move(key), std::move(file));
  return opened;
}

}  // namespace gslb::config
