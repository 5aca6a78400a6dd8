// The formats behind image.hpp. Readers throw InputError with the bare cause.
#pragma once

#include <cstdio>

#include "apps/io/image.hpp"
#include "base/error.hpp"

namespace numagauge::codecs {

// Checks a header's claim against the limit.
Image allocate(const ImageShape& shape, Bytes limit);
[[noreturn]] void corrupt(std::string_view format, std::string_view detail);

Image read_png(std::FILE* file, Bytes limit);
Image read_jpeg(std::FILE* file, Bytes limit);
Image read_pnm(std::FILE* file, Bytes limit);
Image read_tiff(std::FILE* file, Bytes limit);

// False if a write failed.
bool write_png(std::FILE* file, const ImageShape& shape, const RowSource& rows);
bool write_pnm(std::FILE* file, const ImageShape& shape, const RowSource& rows);
bool write_tiff(std::FILE* file, const ImageShape& shape, const RowSource& rows);

}  // namespace numagauge::codecs
