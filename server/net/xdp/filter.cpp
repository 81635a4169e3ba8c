#include "server/net/xdp/filter.h"

#include <bpf/bpf.h>
#include <linux/if_ether.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "server/net/xdp/frame.h"

namespace gslb::net {
namespace {

// In network byte order.
struct DestinationKey {
  std::array<uint8_t, 16> address;
  uint16_t port;
  uint16_t ether_type;
};

// The filter is forty instructions. Writing them out spares the build a second compiler.
class Assembler {
 public:
  enum class Label { kIpv6, kLookUp, kPass };

  void move(int to, int from) { emit(BPF_ALU64 | BPF_MOV | BPF_X, to, from); }
  void set(int to, int32_t value) { emit(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value); }
  // NOLINTNEXTLINE(misc-redundant-expression): BPF_ADD and BPF_K are both zero.
  void add(int to, int32_t value) { emit(BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, value); }
  void load(int size, int to, int base, int at) { emit(BPF_LDX | BPF_MEM | size, to, base, at); }
  void store(int size, int base, int at, int from) {
    emit(BPF_STX | BPF_MEM | size, base, from, at);
  }
  void set_to_map(int to, const FileDescriptor& map) {
    emit(BPF_LD | BPF_IMM | BPF_DW, to, BPF_PSEUDO_MAP_FD, 0, map.get());
    emit(0);
  }
  void call(bpf_func_id helper) { emit(BPF_JMP | BPF_CALL, 0, 0, 0, helper); }
  void leave() { emit(BPF_JMP | BPF_EXIT); }

  // Jumps go forwards only.
  void jump(Label target) { jump_if(0, BPF_JA, 0, target); }
  void jump_if(int left, int test, int32_t value, Label target) {
    jumps_.emplace(target, code_.size());
    emit(BPF_JMP | test | BPF_K, left, 0, 0, value);
  }
  void jump_if_registers(int left, int test, int right, Label target) {
    jumps_.emplace(target, code_.size());
    emit(BPF_JMP | test | BPF_X, left, right);
  }
  void here(Label label) {
    for (const auto& [target, from] : jumps_) {
      if (target == label) code_[from].off = static_cast<int16_t>(code_.size() - from - 1);
    }
  }

  [[nodiscard]] const std::vector<bpf_insn>& code() const { return code_; }

 private:
  void emit(int opcode, int destination = 0, int source = 0, int offset = 0, int32_t value = 0) {
    code_.push_back({static_cast<uint8_t>(opcode), static_cast<uint8_t>(destination),
                     static_cast<uint8_t>(source), static_cast<int16_t>(offset), value});
  }

  std::vector<bpf_insn> code_;
  std::multimap<Label, size_t> jumps_;
};

using enum Assembler::Label;

constexpr int kFrameRegister = BPF_REG_2;
constexpr int kFrameEndRegister = BPF_REG_3;
constexpr int kScratchRegister = BPF_REG_4;
constexpr int kContextRegister = BPF_REG_6;
constexpr int kStackRegister = BPF_REG_10;
constexpr int kKeyOnStack = -24;

// Passes the frame if the address of its byte `offset` stands to its end as `test` says.
void pass_by_length(Assembler& code, int offset, int test) {
  code.move(kScratchRegister, kFrameRegister);
  code.add(kScratchRegister, offset);
  code.jump_if_registers(kScratchRegister, test, kFrameEndRegister, kPass);
}

void pass_by_field(Assembler& code, int size, int offset, int test, int32_t value) {
  code.load(size, kScratchRegister, kFrameRegister, offset);
  code.jump_if(kScratchRegister, test, value, kPass);
}

void copy_to_key(Assembler& code, int size, int frame_offset, int key_offset) {
  code.load(size, kScratchRegister, kFrameRegister, frame_offset);
  code.store(size, kStackRegister, kKeyOnStack + key_offset, kScratchRegister);
}

void make_key_or_pass(Assembler& code, const FrameLayout& layout) {
  pass_by_length(code, layout.payload(), BPF_JGT);
  pass_by_field(code, BPF_H, kEtherTypeOffset, BPF_JNE, htons(layout.ether_type));
  pass_by_field(code, BPF_B, layout.protocol, BPF_JNE, IPPROTO_UDP);
  for (int at = 0; at < layout.address_size(); at += 4) {
    copy_to_key(code, BPF_W, layout.destination + at, at);
  }
  copy_to_key(code, BPF_H, layout.udp + 2, offsetof(DestinationKey, port));
  copy_to_key(code, BPF_H, kEtherTypeOffset, offsetof(DestinationKey, ether_type));
}

std::vector<bpf_insn> filter_program(const FileDescriptor& destinations,
                                     const FileDescriptor& sockets) {
  Assembler code;
  code.move(kContextRegister, BPF_REG_1);
  code.load(BPF_W, kFrameRegister, kContextRegister, offsetof(xdp_md, data));
  code.load(BPF_W, kFrameEndRegister, kContextRegister, offsetof(xdp_md, data_end));
  code.set(kScratchRegister, 0);
  code.store(BPF_DW, kStackRegister, kKeyOnStack, kScratchRegister);
  code.store(BPF_DW, kStackRegister, kKeyOnStack + 8, kScratchRegister);
  pass_by_length(code, ETH_FRAME_LEN, BPF_JLT);  // A jumbo frame would not fit our buffers.
  pass_by_length(code, ETH_HLEN, BPF_JGT);
  code.load(BPF_H, kScratchRegister, kFrameRegister, kEtherTypeOffset);
  code.jump_if(kScratchRegister, BPF_JNE, htons(kIpv4Frame.ether_type), kIpv6);

  make_key_or_pass(code, kIpv4Frame);
  pass_by_field(code, BPF_B, kIpHeaderOffset, BPF_JNE, 0x45);                // Options.
  pass_by_field(code, BPF_H, kIpHeaderOffset + 6, BPF_JSET, htons(0x3fff));  // A fragment.
  code.jump(kLookUp);

  code.here(kIpv6);
  make_key_or_pass(code, kIpv6Frame);

  code.here(kLookUp);
  code.set_to_map(BPF_REG_1, destinations);
  code.move(BPF_REG_2, kStackRegister);
  code.add(BPF_REG_2, kKeyOnStack);
  code.call(BPF_FUNC_map_lookup_elem);
  code.jump_if(BPF_REG_0, BPF_JEQ, 0, kPass);
  code.set_to_map(BPF_REG_1, sockets);
  code.load(BPF_W, BPF_REG_2, kContextRegister, offsetof(xdp_md, rx_queue_index));
  code.set(BPF_REG_3, XDP_PASS);  // For a queue that has no socket.
  code.call(BPF_FUNC_redirect_map);
  code.leave();

  code.here(kPass);
  code.set(BPF_REG_0, XDP_PASS);
  code.leave();
  return code.code();
}

DestinationKey key_of(const SocketAddress& destination) {
  const FrameLayout& layout = destination.ip.is_v4() ? kIpv4Frame : kIpv6Frame;
  DestinationKey key{{}, htons(destination.port), htons(layout.ether_type)};
  std::ranges::copy(destination.ip.bytes(), key.address.begin());
  return key;
}

template <typename Key>
Result<FileDescriptor> make_map(bpf_map_type type,
                                const std::vector<std::pair<Key, int>>& entries) {
  FileDescriptor map(
      bpf_map_create(type, "gslbd", sizeof(Key), sizeof(int), entries.size(), nullptr));
  const auto insert = [&map](const std::pair<Key, int>& entry) {
    return bpf_map_update_elem(map.get(), &entry.first, &entry.second, BPF_ANY) == 0;
  };
  if (!map || !std::ranges::all_of(entries, insert)) {
    return system_failure("cannot make a BPF map, which takes CAP_BPF");
  }
  return map;
}

}  // namespace

Result<FileDescriptor> attach_filter(unsigned interface,
                                     std::span<const SocketAddress> destinations,
                                     std::span<const int> sockets) {
  std::vector<std::pair<DestinationKey, int>> taken;
  for (const SocketAddress& destination : destinations) taken.emplace_back(key_of(destination), 1);
  std::vector<std::pair<uint32_t, int>> by_queue;
  for (const int socket : sockets) by_queue.emplace_back(by_queue.size(), socket);
  const auto destination_map = make_map(BPF_MAP_TYPE_HASH, taken);
  if (!destination_map) return destination_map.error();
  const auto socket_map = make_map(BPF_MAP_TYPE_XSKMAP, by_queue);
  if (!socket_map) return socket_map.error();

  const std::vector<bpf_insn> code = filter_program(*destination_map, *socket_map);
  const FileDescriptor program(
      bpf_prog_load(BPF_PROG_TYPE_XDP, "gslbd", "", code.data(), code.size(), nullptr));
  if (!program) {
    return system_failure(
        "cannot load the filter, which takes CAP_BPF, CAP_NET_ADMIN and CAP_PERFMON");
  }
  FileDescriptor link(bpf_link_create(program.get(), interface, BPF_XDP, nullptr));
  if (link) return link;
  if (errno == EBUSY || errno == EEXIST) return Error{"it already has another XDP program"};
  return system_failure(
      "cannot attach the filter, which takes Linux 5.9 and an MTU that the "
      "driver allows with XDP");
}

}  // namespace gslb::net
