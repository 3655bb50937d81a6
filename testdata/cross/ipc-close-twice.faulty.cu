// A mapping of another process's memory is closed twice.
#include "support/exporter.h"

static void disconnect(void* mapping) {
  cudaIpcCloseMemHandle(mapping);  // expect: unchecked-cleanup
}

int main() {
  Exporter exporter = start_exporter();
  void* mapping = nullptr;
  int seen = 0;
  MUST(cudaIpcOpenMemHandle(&mapping, exporter.handle, cudaIpcMemLazyEnablePeerAccess));
  MUST(cudaMemcpy(&seen, mapping, sizeof seen, cudaMemcpyDeviceToHost));
  record_result(seen, kExportedValue);
  disconnect(mapping);
  disconnect(mapping);  // cudacheck: ignore[double-free] makes the release fail
  stop_exporter(exporter);
  return run_later_code();
}
