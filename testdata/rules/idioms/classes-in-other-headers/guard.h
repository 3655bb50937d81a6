#pragma once
struct ClearsOnExit { ~ClearsOnExit(); };
