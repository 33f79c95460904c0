#include "develop/check/pinned_block.hpp"

#include <atomic>

namespace fl {
namespace {

struct Block {
  const Gpu* gpu = nullptr;
  uint8_t* data = nullptr;
  Block* next = nullptr;
  std::atomic<bool> in_use = true;
};

/// The list only grows, so it needs no mutex, which a forked child might inherit locked.
std::atomic<Block*> newest_block = nullptr;

Block* take_block(Gpu& gpu) {
  for (Block* block = newest_block; block; block = block->next) {
    if (block->gpu == &gpu && !block->in_use.exchange(true)) return block;
  }
  auto block = std::make_unique<Block>();
  block->gpu = &gpu;
  block->data = static_cast<uint8_t*>(gpu.allocate(Memory::pinned, pinned_block_bytes));
  while (!newest_block.compare_exchange_weak(block->next, block.get())) {
  }
  return block.release();
}

}  // namespace

std::shared_ptr<uint8_t> borrow_pinned_block(Gpu& gpu) {
  Block* const block = take_block(gpu);
  return {block->data, [block](uint8_t*) { block->in_use = false; }};
}

}  // namespace fl
