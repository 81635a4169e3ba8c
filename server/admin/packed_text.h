#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gslb::admin {

// A long text that is compressed as it is written, and unpacked a piece at a time as it is read.
// The status and the metrics repeat themselves so much that this holds them in about a twentieth.
class PackedText {
 public:
  class Reader {
   public:
    explicit Reader(std::shared_ptr<const PackedText> text) : text_(std::move(text)) {}

    // Returns how much of `into` it filled, which is nothing only at the end.
    size_t read(std::span<char> into);
    [[nodiscard]] const PackedText& text() const { return *text_; }

   private:
    std::shared_ptr<const PackedText> text_;
    size_t next_piece_ = 0;
    std::string piece_;
    size_t taken_ = 0;  // Of `piece_`.
  };

  PackedText() = default;
  explicit PackedText(std::string_view text) { append(text); }

  void append(std::string_view text);
  void append(const PackedText& other);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t bytes_held() const { return packed_.size() + tail_.capacity(); }
  [[nodiscard]] std::string unpacked() const;

 private:
  static constexpr size_t kPieceSize = size_t{64} << 10;

  void pack_tail();
  // The piece after the last is the tail.
  [[nodiscard]] std::string piece(size_t index) const;

  std::string packed_;        // One block, so that a large one goes back to the system when freed.
  std::vector<size_t> ends_;  // Of each piece in `packed_`.
  std::string tail_;          // What is not yet packed.
  size_t size_ = 0;
};

}  // namespace gslb::admin
