#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cudacheck::fuzzing::python(bytes));
