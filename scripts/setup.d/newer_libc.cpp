// Debian 14's Skia calls three functions that Debian 12's C and C++ libraries lack.
// Each is bound to the older symbol by name: newer headers would redirect it to itself.
#include <cstdarg>
#include <cstddef>
#include <cstring>
#include <vector>

extern "C" {
int older_vsscanf(const char*, const char*, va_list) __asm__("vsscanf");
unsigned long long older_strtoull(const char*, char**, int) __asm__("strtoull");

__attribute__((weak)) int __isoc23_sscanf(const char* text, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int matched = older_vsscanf(text, format, arguments);
    va_end(arguments);
    return matched;
}

__attribute__((weak)) unsigned long long __isoc23_strtoull(const char* text, char** end, int base) {
    return older_strtoull(text, end, base);
}

// std::string::_M_replace_cold: an in-place replacement whose source overlaps the string.
__attribute__((weak)) void
_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm(
    void*, char* at, size_t old_length, const char* source, size_t new_length, size_t tail_length) {
    const std::vector<char> aside(source, source + new_length);
    std::memmove(at + new_length, at + old_length, tail_length);
    std::memcpy(at, aside.data(), new_length);
}
}
