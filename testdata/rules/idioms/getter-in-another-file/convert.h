#pragma once
typedef void (*convert_t)(float*);
convert_t converter_for(int type);
