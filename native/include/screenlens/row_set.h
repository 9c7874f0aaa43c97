// A bitset over the rows of a vector index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace screenlens {

class RowSet {
 public:
  using Word = uint16_t;
  static constexpr size_t kRowsPerWord = 16;

  // The number of rows, including those that are not members.
  size_t row_count() const { return row_count_; }
  // The number of members.
  size_t size() const { return size_; }
  // Row r is bit r % kRowsPerWord of word r / kRowsPerWord. Bits from row_count() on are zero.
  const std::vector<Word>& words() const { return words_; }

  bool contains(size_t row) const {
    return row < row_count_ && words_[row / kRowsPerWord] & get_bit_mask(row);
  }

  // Appends `count` rows, all of them members.
  void append(size_t count) {
    words_.resize((row_count_ + count + kRowsPerWord - 1) / kRowsPerWord);
    for (size_t row = row_count_; row < row_count_ + count; ++row) {
      words_[row / kRowsPerWord] |= get_bit_mask(row);
    }
    row_count_ += count;
    size_ += count;
  }

  // Removes `row`, which must be a member.
  void erase(size_t row) {
    words_[row / kRowsPerWord] ^= get_bit_mask(row);
    --size_;
  }

  // Returns the members whose entry in `flags`, (row_count()), is non-zero.
  RowSet filter(const uint8_t* flags) const {
    RowSet filtered = *this;
    const size_t full_word_count = row_count_ / kRowsPerWord;
    for (size_t word = 0; word < full_word_count; ++word) {
      const uint8_t* word_flags = flags + word * kRowsPerWord;
      filtered.words_[word] &=
          Word(pack_eight_flags(word_flags) | pack_eight_flags(word_flags + 8) << 8);
    }
    for (size_t row = full_word_count * kRowsPerWord; row < row_count_; ++row) {
      if (!flags[row]) filtered.words_.back() &= Word(~get_bit_mask(row));
    }
    filtered.update_size();
    return filtered;
  }

 private:
  static Word get_bit_mask(size_t row) { return Word(1u << row % kRowsPerWord); }

  // Packs eight bytes into eight bits. The addition carries into the high bit of each non-zero
  // byte, and the multiplication gathers those bits.
  static unsigned pack_eight_flags(const uint8_t* flags) {
    constexpr uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
    uint64_t bytes;
    std::memcpy(&bytes, flags, sizeof bytes);
    const uint64_t high_bits = (((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits;
    return unsigned(high_bits * 0x0002040810204081 >> 56);
  }

  // Recomputes `size_` with a population count that vectorises: baseline x86-64 has no POPCNT.
  void update_size() {
    uint32_t member_count = 0;
    for (Word sums : words_) {
      sums = Word(sums - (sums >> 1 & 0x5555));
      sums = Word((sums & 0x3333) + (sums >> 2 & 0x3333));
      sums = Word((sums + (sums >> 4)) & 0x0f0f);
      member_count += Word(sums * 0x0101) >> 8;
    }
    size_ = member_count;
  }

  size_t row_count_ = 0, size_ = 0;
  std::vector<Word> words_;
};

}  // namespace screenlens
