// The table of live memory and handles, and the arena that they come from.
#include <sys/mman.h>
#include <unistd.h>

#include "model.h"

using namespace stand_in;

static List<Resource> live;
static List<Resource> freed_device_memory;

// Mapped before `main`, so that forked processes share it and an IPC handle gives the exporter's very bytes.
constexpr size_t kArenaBytes = size_t{64} << 20;
static char* const arena =
    static_cast<char*>(mmap(nullptr, kArenaBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

static char* fresh_pages(size_t bytes) {
  if (arena == MAP_FAILED) give_up("cannot map the arena");
  if (bytes > kArenaBytes) return nullptr;
  // The arena's first word counts the bytes in use. A spare page in front of each allocation keeps that word apart.
  size_t page = sysconf(_SC_PAGESIZE);
  size_t taken = page + (bytes + page - 1) / page * page;
  size_t offset = __atomic_fetch_add(reinterpret_cast<size_t*>(arena), taken, __ATOMIC_SEQ_CST);
  return offset + taken > kArenaBytes ? nullptr : arena + offset + page;
}

// As on the GPU, a stale pointer comes to name the next allocation of its size.
static char* reused_pages(size_t bytes) {
  for (Resource& freed : freed_device_memory) {
    if (freed.bytes != bytes) continue;
    char* base = freed.base;
    freed_device_memory.remove(&freed);
    return base;
  }
  return nullptr;
}

char* stand_in::allocate(size_t bytes, Kind kind) {
  char* base = kind == kDevice ? reused_pages(bytes) : nullptr;
  if (!base) base = fresh_pages(bytes);
  if (base) adopt(base, bytes, kind);
  return base;
}

void stand_in::adopt(void* base, size_t bytes, Kind kind) {
  live.add({static_cast<char*>(base), bytes, kind, current_device});
  set_accessible(kDevice | kImported, false);
}

Resource* stand_in::holding(const void* pointer, size_t bytes, int kinds) {
  const char* start = static_cast<const char*>(pointer);
  for (Resource& resource : live) {
    bool covers = start >= resource.base && start + bytes <= resource.base + resource.bytes;
    if ((resource.kind & kinds) && covers) return &resource;
  }
  return nullptr;
}

cudaError_t stand_in::release(void* pointer, int kinds, cudaError_t otherwise) {
  Resource* resource = holding(pointer, 1, kinds);
  if (!resource || resource->base != pointer) return otherwise;
  if (resource->kind == kDevice) freed_device_memory.add(*resource);
  live.remove(resource);
  return cudaSuccess;
}

void stand_in::set_accessible(int kinds, bool accessible) {
  int protection = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
  for (Resource& resource : live) {
    if ((resource.kind & kinds) && mprotect(resource.base, resource.bytes, protection) != 0) give_up("mprotect failed");
  }
}
