// What may run inside a capture or a callback, and who closes a pair.
#include <cuda.h>
#include <cuda_runtime.h>
#include <cstdlib>
#include <thread>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

static void reserve(void** scratch, size_t bytes) { MUST(cudaMalloc(scratch, bytes)); }

void relaxed(cudaStream_t stream, cudaStream_t other, void** scratch, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  reserve(scratch, 64);
  MUST(cudaStreamSynchronize(other));
  MUST(cudaStreamEndCapture(stream, graph));
}

void relaxed_but_waits_for_all(cudaStream_t stream, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  MUST(cudaDeviceSynchronize());  // expect: call-during-capture
  MUST(cudaStreamEndCapture(stream, graph));
}

void thread_local_mode(cudaStream_t stream, void** scratch, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  reserve(scratch, 64);  // expect: call-during-capture
  MUST(cudaStreamEndCapture(stream, graph));
}

void mode_is_exchanged(cudaStream_t stream, void** scratch, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  MUST(cudaThreadExchangeStreamCaptureMode(&mode));
  reserve(scratch, 64);
  MUST(cudaThreadExchangeStreamCaptureMode(&mode));
  MUST(cudaStreamEndCapture(stream, graph));
}

static void settle_unless_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus capture;
  MUST(cudaStreamIsCapturing(stream, &capture));
  if (capture == cudaStreamCaptureStatusNone) MUST(cudaStreamSynchronize(stream));
}

void stream_ordered(cudaStream_t stream, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  void* scratch = nullptr;
  MUST(cudaMallocAsync(&scratch, 64, stream));
  MUST(cudaMemsetAsync(scratch, 0, 64, stream));
  MUST(cudaFreeAsync(scratch, stream));
  settle_unless_capturing(stream);
  MUST(cudaStreamEndCapture(stream, graph));
}

void captured_on_request(cudaStream_t stream, void* data, cudaGraph_t* graph, bool use_graph) {
  if (use_graph) MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMemsetAsync(data, 0, 64, stream));
  if (!use_graph) {
    MUST(cudaStreamSynchronize(stream));
    return;
  }
  MUST(cudaStreamEndCapture(stream, graph));
}

static void abandon(cudaStream_t stream) {
  cudaGraph_t graph;
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphDestroy(graph));
}

bool ended_by_a_helper(cudaStream_t stream, size_t bytes, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (bytes == 0) {
    abandon(stream);
    MUST(cudaStreamSynchronize(stream));
    return false;
  }
  MUST(cudaStreamEndCapture(stream, graph));
  return true;
}

void context_stays_pushed(CUcontext context, CUdeviceptr block) {
  MUST(cuCtxPushCurrent(context));
  if (!block) return;  // expect: unbalanced-pair
  MUST(cuMemFree(block));
  MUST(cuCtxPopCurrent(&context));
}

static void release_staging(void* staging) { MUST(cudaFreeHost(staging)); }

static void CUDART_CB release_on_a_thread(void* staging) {
  std::thread([staging] { release_staging(staging); }).detach();
}

static void CUDART_CB release_at_once(cudaStream_t, cudaError_t, void* staging) {
  MUST(cudaFreeHost(staging));  // expect: call-in-callback
}

void release_later(cudaStream_t stream, void* first, void* second) {
  MUST(cudaLaunchHostFunc(stream, release_on_a_thread, first));
  MUST(cudaStreamAddCallback(stream, release_at_once, second, 0));
}
