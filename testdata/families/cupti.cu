#include <cupti.h>

void finish(CUpti_SubscriberHandle subscriber) {
  cuptiActivityFlushAll(0);  // expect: unchecked-call
  cuptiUnsubscribe(subscriber);  // expect: unchecked-cleanup
}
