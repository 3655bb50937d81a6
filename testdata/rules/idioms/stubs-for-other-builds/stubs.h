#pragma once
#define MUST(call)
