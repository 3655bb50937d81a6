#pragma once
#define VERIFY_CALLS 1
