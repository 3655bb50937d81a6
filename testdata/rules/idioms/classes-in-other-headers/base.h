#pragma once
namespace core {
template <class T> struct Base { virtual ~Base() noexcept(false); };
}
