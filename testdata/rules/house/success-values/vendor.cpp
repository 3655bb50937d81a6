void dropped() {
  vendor_ready(); // expect: unchecked-call
}

void closed() {
  Session session;
  if (!vendor_open(&session)) return;
  vendor_close(session);
}

void left_open() {
  Session session;
  if (vendor_open(&session) != 1) return; // expect: missing-free
}

void left_open_after_check() {
  Session session;
  VENDOR_CHECK(vendor_open(&session)); // expect: missing-free
}
