#include "server/admin/packed_text.h"

#include <zlib.h>

#include <new>

#include "base/check.h"

namespace gslb::admin {
namespace {

void expect_zlib_ok(int result) {
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  CHECK(result == Z_OK);
}

}  // namespace

void PackedText::append(std::string_view text) {
  size_ += text.size();
  while (tail_.size() + text.size() > kPieceSize) {
    const size_t room = kPieceSize - tail_.size();
    tail_ += text.substr(0, room);
    text.remove_prefix(room);
    pack_tail();
  }
  tail_ += text;
}

void PackedText::append(const PackedText& other) {
  if (!other.ends_.empty() && !tail_.empty()) pack_tail();
  for (const size_t end : other.ends_) ends_.push_back(packed_.size() + end);
  packed_ += other.packed_;
  size_ += other.size_ - other.tail_.size();
  append(other.tail_);
}

void PackedText::pack_tail() {
  const size_t start = packed_.size();
  uLongf size = compressBound(tail_.size());
  packed_.resize(start + size);
  expect_zlib_ok(compress2(reinterpret_cast<Bytef*>(&packed_[start]), &size,
                           reinterpret_cast<const Bytef*>(tail_.data()), tail_.size(),
                           Z_BEST_SPEED));
  packed_.resize(start + size);
  ends_.push_back(packed_.size());
  tail_.clear();
}

std::string PackedText::piece(size_t index) const {
  if (index == ends_.size()) return tail_;
  const size_t start = index == 0 ? 0 : ends_[index - 1];
  std::string text(kPieceSize, '\0');
  uLongf size = text.size();
  expect_zlib_ok(uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                            reinterpret_cast<const Bytef*>(&packed_[start]), ends_[index] - start));
  text.resize(size);
  return text;
}

std::string PackedText::unpacked() const {
  std::string whole;
  for (size_t index = 0; index <= ends_.size(); ++index) whole += piece(index);
  return whole;
}

size_t PackedText::Reader::read(std::span<char> into) {
  if (taken_ == piece_.size() && next_piece_ <= text_->ends_.size()) {
    piece_ = text_->piece(next_piece_++);
    taken_ = 0;
  }
  const size_t count = piece_.copy(into.data(), into.size(), taken_);
  taken_ += count;
  return count;
}

}  // namespace gslb::admin
