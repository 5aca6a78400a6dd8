// The formats behind image.hpp. Readers throw InputError with the bare cause.
#pragma once

#include <cstdio>

#include "apps/io/image.hpp"
#include "base/error.hpp"

namespace numagauge::codecs {

// Memory for the image that a header claims, unless it has no pixels or takes more than the limit.
Image allocate(const ImageShape& shape, Bytes limit);
[[noreturn]] void refuse_as_corrupt(std::string_view format, std::string_view detail);

// The caller keeps the file, which must be at the start of the image.
Image read_png(std::FILE* file, Bytes limit);
Image read_jpeg(std::FILE* file, Bytes limit);
Image read_pnm(std::FILE* file, Bytes limit);
Image read_tiff(std::FILE* file, Bytes limit);

// These return false if a write failed, and leave its cause in errno.
bool write_png(std::FILE* file, const ImageShape& shape, const RowSource& rows);
bool write_pnm(std::FILE* file, const ImageShape& shape, const RowSource& rows);
bool write_tiff(std::FILE* file, const ImageShape& shape, const RowSource& rows);

}  // namespace numagauge::codecs
