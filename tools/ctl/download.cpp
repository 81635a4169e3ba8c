#include "tools/ctl/download.h"

#include <curl/curl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cstdio>

#include "base/owner.h"
#include "base/program.h"

namespace gslb::ctl {
namespace {

class ProgressBar {
 public:
  explicit ProgressBar(size_t max_bytes) : max_bytes_(static_cast<curl_off_t>(max_bytes)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (!drawn_.empty()) std::fputs("\n", stderr);
  }

  // Anything but zero ends the transfer.
  static int on_progress(void* self, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
    auto& bar = *static_cast<ProgressBar*>(self);
    if (bar.visible_ && done > 0) bar.draw(static_cast<double>(done), static_cast<double>(total));
    return std::max(total, done) > bar.max_bytes_ ? 1 : 0;
  }

 private:
  void draw(double done, double total) {
    constexpr int kWidth = 40;
    std::string line = fmt::format("{:.1f} MB", done / 1e6);
    if (total >= done) {
      const std::string filled(static_cast<size_t>(done / total * kWidth), '#');
      line = fmt::format("[{:<{}}] {:3.0f}%  {}", filled, kWidth, done / total * 100, line);
    }
    if (line != drawn_) std::fputs(("\r" + line).c_str(), stderr);
    drawn_ = std::move(line);
  }

  curl_off_t max_bytes_;
  bool visible_ = isatty(STDERR_FILENO) == 1;
  std::string drawn_;
};

// Returns whether the server has the file.
Result<bool> transfer_to(std::FILE* file, const std::string& url, size_t max_bytes) {
  const Owner<CURL, curl_easy_cleanup> easy(curl_easy_init());
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(easy.get(), option, value);
  };
  ProgressBar progress(max_bytes);
  std::array<char, CURL_ERROR_SIZE> detail{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_REDIR_PROTOCOLS_STR, url.starts_with("https:") ? "https" : "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_USERAGENT, fmt::format("gslbctl/{}", version()).c_str());
  set(CURLOPT_CONNECTTIMEOUT, 30L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 60L);
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEDATA, file);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, ProgressBar::on_progress);
  set(CURLOPT_XFERINFODATA, &progress);

  const CURLcode result = curl_easy_perform(easy.get());
  long status = 0;
  curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &status);
  if (result == CURLE_OK || status == 404) return result == CURLE_OK;
  if (result == CURLE_ABORTED_BY_CALLBACK)
    return failure("it is over the limit of {} bytes", max_bytes);
  return Error{detail[0] != 0 ? detail.data() : curl_easy_strerror(result)};
}

// What is not gzip is read as it is.
Result<std::string> unpack(std::FILE* file, size_t max_bytes) {
  if (std::fflush(file) != 0 || lseek(fileno(file), 0, SEEK_SET) != 0) {
    return system_failure("cannot keep it");
  }
  const Owner<gzFile_s, gzclose> packed(gzdopen(dup(fileno(file)), "rb"));
  std::string content;
  std::array<char, 65536> block;
  for (int count = 0; (count = gzread(packed.get(), block.data(), block.size())) > 0;) {
    if (content.size() + count > max_bytes)
      return failure("it unpacks to over {} bytes", max_bytes);
    content.append(block.data(), count);
  }
  int error = Z_OK;
  gzerror(packed.get(), &error);
  if (error != Z_OK) return failure("its gzip data is damaged or cut short");
  return content;
}

}  // namespace

Result<std::optional<std::string>> download(const std::string& url, size_t max_bytes) {
  const Owner<std::FILE, std::fclose> file(std::tmpfile());
  if (!file) return system_failure("cannot make a temporary file");
  const auto found = transfer_to(file.get(), url, max_bytes);
  if (found && !*found) return std::optional<std::string>();
  auto content = found ? unpack(file.get(), max_bytes) : found.error();
  if (!content) return failure("cannot download {}: {}", url, content.error().message);
  return std::optional(*std::move(content));
}

}  // namespace gslb::ctl
