#include <NvInfer.h>

void by_class(std::unique_ptr<nvinfer1::IExecutionContext>& context, void** bindings) {
  context->execute(1, bindings);  // expect: unchecked-call
  bool ok = context->executeV2(bindings);  // expect: unread-status
  (void)context->executeV2(bindings);
}

void by_name(nvinfer1::ICudaEngine* engine, Queue* queue, cudaStream_t stream) {
  auto* context = engine->createExecutionContext();
  context->enqueueV3(stream);  // expect: unchecked-call
  assert(context->enqueueV3(stream));  // expect: call-in-assert
  queue->enqueue(stream);
}

bool returned(nvinfer1::IExecutionContext& context, cudaStream_t stream) {
  bool ok = context.enqueueV3(stream);
  return ok && context.enqueueV3(stream);
}

// `true` is success, so the check after the launch is on the usual path.
void true_is_success(nvinfer1::IExecutionContext& context, cudaStream_t stream) {
  prepare<<<1, 1, 0, stream>>>();
  if (!context.enqueueV3(stream)) return;
  if (cudaGetLastError() != cudaSuccess) abort();
}
