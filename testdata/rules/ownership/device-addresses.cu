// The host may compute a device address, but not follow it.
#include <cuda_runtime.h>
#include <cstdlib>
#include <cstring>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

struct Grid { int count; float cells[64]; float* extra; };
__global__ void scale(float* cells);

size_t arithmetic(const float* host, size_t count) {
  float* device = nullptr;
  MUST(cudaMalloc(&device, 2 * count * sizeof(*device)));
  float* upper = &device[count];
  MUST(cudaMemcpy(upper, host, count * sizeof(device[0]), cudaMemcpyHostToDevice));
  MUST(cudaMemcpy(&(device[1]), &*upper, sizeof(float), cudaMemcpyDeviceToDevice));
  scale<<<1, 32>>>(device + count / 2);
  MUST(cudaGetLastError());
  size_t distance = upper - device;
  MUST(cudaFree(device));
  return distance;
}

// An array member is an address within the struct, so nothing is read.
void members_by_address(const float* host, int count) {
  Grid* grid = nullptr;
  MUST(cudaMalloc(&grid, sizeof(Grid)));
  MUST(cudaMemcpy(&grid->count, &count, sizeof count, cudaMemcpyHostToDevice));
  MUST(cudaMemcpy(grid->cells, host, sizeof grid->cells, cudaMemcpyHostToDevice));
  scale<<<1, 32>>>(grid->cells + 32);
  MUST(cudaGetLastError());
  MUST(cudaFree(grid));
}

void rows_of_an_array() {
  float (*rows)[64] = nullptr;
  MUST(cudaMalloc(&rows, 8 * sizeof *rows));
  MUST(cudaMemset(rows[3], 0, sizeof *rows));
  MUST(cudaFree(rows));
}

// The table is on the host; only its elements point to the device.
void table_of_device_pointers(float** table, float** device_table, int count) {
  for (int i = 0; i < count; ++i) MUST(cudaMalloc(&table[i], 256));
  MUST(cudaMemset(table[0], 0, 256));
  MUST(cudaMemcpy(device_table, table, count * sizeof(float*), cudaMemcpyHostToDevice));
}

void pointer_itself_is_copied(Grid* device_grid, void* arguments) {
  float* extra = nullptr;
  MUST(cudaMalloc(&extra, 256));
  std::memcpy(arguments, &extra, sizeof extra);
  MUST(cudaMemcpy(&device_grid->extra, &extra, sizeof extra, cudaMemcpyHostToDevice));
}

void managed_goes_either_way(float* device, size_t bytes) {
  float* shared = nullptr;
  MUST(cudaMallocManaged(&shared, bytes));
  shared[0] = 1;
  MUST(cudaMemcpy(device, shared, bytes, cudaMemcpyHostToDevice));
  MUST(cudaMemcpy(shared, device, bytes, cudaMemcpyDeviceToDevice));
  MUST(cudaFree(shared));
}

template <class Body>
__global__ void for_each(Body body) { body(threadIdx.x); }

void device_lambda(size_t bytes) {
  float* device = nullptr;
  MUST(cudaMalloc(&device, bytes));
  for_each<<<1, 32>>>([=] __device__(int i) { device[i] = 0; });
  MUST(cudaGetLastError());
  MUST(cudaFree(device));
}

void scalar_member_is_written(int count) {
  Grid* grid = nullptr;
  MUST(cudaMalloc(&grid, sizeof(Grid)));
  grid->count = count;  // expect: wrong-memory-space
  MUST(cudaFree(grid));
}

void cleared_by_the_host(size_t bytes) {
  float* device = nullptr;
  MUST(cudaMalloc(&device, bytes));
  std::memset(device, 0, bytes);  // expect: wrong-memory-space
  MUST(cudaFree(device));
}

void operands_are_swapped() {
  float host[64];
  float* device = nullptr;
  MUST(cudaMalloc(&device, sizeof host));
  MUST(cudaMemcpy(device, host, sizeof host, cudaMemcpyDeviceToHost));  // expect: wrong-memory-space
  MUST(cudaFree(device));
}
