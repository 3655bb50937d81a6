// A second process that shares one int of device memory. It must be forked before CUDA starts.
#pragma once
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

const int kExportedValue = 2144;

struct Exporter {
  pid_t process;
  int channel;
  cudaIpcMemHandle_t handle;
};

static void export_until_closed(int channel) {
  void* cell = nullptr;
  cudaIpcMemHandle_t handle;
  MUST(cudaMalloc(&cell, sizeof(int)));
  MUST(cudaMemcpy(cell, &kExportedValue, sizeof(int), cudaMemcpyHostToDevice));
  MUST(cudaDeviceSynchronize());
  MUST(cudaIpcGetMemHandle(&handle, cell));
  char end;
  if (write(channel, &handle, sizeof handle) != sizeof handle || read(channel, &end, 1) != 0) exit(3);
  MUST(cudaFree(cell));
}

static Exporter start_exporter() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) exit(3);
  Exporter exporter = {fork(), ends[0], {}};
  if (exporter.process == 0) {
    close(ends[0]);
    export_until_closed(ends[1]);
    exit(0);
  }
  close(ends[1]);
  if (recv(exporter.channel, &exporter.handle, sizeof exporter.handle, MSG_WAITALL) != sizeof exporter.handle) exit(3);
  return exporter;
}

static void stop_exporter(const Exporter& exporter) {
  int status = 0;
  close(exporter.channel);
  if (waitpid(exporter.process, &status, 0) != exporter.process || status != 0) exit(3);
}
